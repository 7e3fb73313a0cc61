"""The learned encoder: a small 8-bit convolutional network over the field, run by onnxruntime."""

import json
import os
from typing import Any

import numpy as np

from inkbus.models.arrays import Bytes, Floats
from inkbus.models.features.field import SHAPE
from inkbus.models.jit import kernel

# It reads this when it is imported, and otherwise reports to its makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime


@kernel
def _mean(code: Bytes, out: Bytes) -> None:
    cells = code.reshape(-1, code.shape[-1])
    total = np.full(len(out), np.float32(len(cells) / 2))
    for cell in range(len(cells)):
        for d in range(len(out)):
            total[d] += np.float32(cells[cell, d])
    for d in range(len(out)):
        out[d] = np.int32(total[d] / np.float32(len(cells)))


class Encoder:
    def __init__(self, onnx: bytes) -> None:
        self.onnx = onnx
        settings = onnxruntime.SessionOptions()
        # More threads would spin between strokes, and gain nothing on a network this small.
        settings.intra_op_num_threads = 1
        settings.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(onnx, settings, ["CPUExecutionProvider"])
            code = self._run(np.zeros(SHAPE, np.uint8))
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise ValueError(f"not an inkbus encoder: {error}") from None
        if code.dtype != np.uint8 or code.ndim != 4:
            raise ValueError("not an inkbus encoder: its code is not a map of bytes")
        self.width: int = code.shape[-1]

    def __reduce__(self) -> tuple[type["Encoder"], tuple[bytes]]:
        """A session cannot be sent to a cluster's workers, so each makes its own."""
        return Encoder, (self.onnx,)

    def __call__(self, field: Bytes, out: Bytes) -> None:
        """Write the field's code, `width` bytes, to `out`."""
        _mean(self._run(field), out)

    def encode_all(self, fields: Bytes, out: Bytes) -> None:
        """Write each field's code to the end of its row of `out`."""
        for i in range(len(fields)):
            self(fields[i], out[i, -self.width :])

    def head(self, labels: tuple[str, ...]) -> Floats | None:
        """The classifier it was learned with, if for just these labels: (classes, width + 1 for a bias)."""
        if json.loads(self._session.get_modelmeta().custom_metadata_map.get("labels", "[]")) != list(labels):
            return None
        return np.asarray(
            self._session.run(("head",), {"field": np.zeros((1, *SHAPE), np.uint8)})[0], np.float32
        )

    def _run(self, field: Bytes) -> Any:
        return self._session.run(("code",), {"field": field[None]})[0]
