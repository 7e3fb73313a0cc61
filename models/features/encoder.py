"""The learned encoder: a small 8-bit convolutional network over the field, kept as ONNX."""

import json
import os
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from inkbus.models.arrays import Bytes, Floats
from inkbus.models.features.convolution import Convolutions, encode, mean, read_convolutions
from inkbus.models.features.field import SHAPE
from inkbus.models.matching.simd import HAS_BYTE_PRODUCTS


class Encoder:
    def __init__(self, onnx: bytes) -> None:
        self.onnx = onnx
        self._convolutions: Convolutions | None = None
        """None where onnxruntime is the faster, or where the graph is more than our kernel can do."""
        if HAS_BYTE_PRODUCTS:
            with suppress(LookupError, TypeError, ValueError, DecodeError):
                self._convolutions = read_convolutions(onnx)
        self.width = self._measure() if self._convolutions is None else self._convolutions.width

    def __reduce__(self) -> tuple[type["Encoder"], tuple[bytes]]:
        """A session cannot be sent to a cluster's workers, so each makes its own."""
        return Encoder, (self.onnx,)

    def __call__(self, field: Bytes, out: Bytes) -> None:
        """Write the field's code, `width` bytes, to `out`."""
        self.encode_all(field[None], out[None])

    def encode_all(self, fields: Bytes, out: Bytes) -> None:
        """Write each field's code to the end of its row of `out`."""
        if self._convolutions is not None:
            encode(np.ascontiguousarray(fields), out, *self._convolutions)
            return
        for field, row in zip(fields, out, strict=True):
            last = self._run(field)
            mean(last.reshape(-1), last.size // self.width, row[-self.width :])

    def head(self, labels: tuple[str, ...]) -> Floats | None:
        """The classifier it was learned with, if for just these labels: (classes, width + 1 for a bias)."""
        if json.loads(self._session.get_modelmeta().custom_metadata_map.get("labels", "[]")) != list(labels):
            return None
        return np.asarray(
            self._session.run(("head",), {"field": np.zeros((1, *SHAPE), np.uint8)})[0], np.float32
        )

    @cached_property
    def _session(self) -> Any:
        # It reads this when it is imported, and otherwise reports to its makers.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        # More threads would spin between strokes, and gain nothing on a network this small.
        settings.intra_op_num_threads = 1
        settings.log_severity_level = 4
        return onnxruntime.InferenceSession(self.onnx, settings, ["CPUExecutionProvider"])

    def _measure(self) -> int:
        try:
            code = self._run(np.zeros(SHAPE, np.uint8))
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise ValueError(f"not an inkbus encoder: {error}") from None
        if code.dtype != np.uint8 or code.ndim != 4:
            raise ValueError("not an inkbus encoder: its code is not a map of bytes")
        return int(code.shape[-1])

    def _run(self, field: Bytes) -> Any:
        return self._session.run(("code",), {"field": field[None]})[0]
