"""The encoder as PyTorch learns it, and its export as an 8-bit ONNX graph."""

import json
from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from inkbus.models.features.field import BINS, SHAPE

LAYERS = ((4, 2, 1, 32), (3, 2, 1, 80), (3, 1, 1, 96), (3, 2, 1, 192), (3, 1, 0, 384), (1, 1, 0, 768))
"""Kernel size, stride, padding and channels of each convolution."""
INPUT_SCALE = 1 / 128
WEIGHT_LEVELS = 63
"""Seven bits: on x86 without VNNI, onnxruntime adds pairs of products in 16 bits; eight would overflow."""


class Layer(nn.Module):
    def __init__(self, inputs: int, size: int, stride: int, padding: int, outputs: int) -> None:
        super().__init__()
        self.size, self.stride, self.padding = size, stride, padding
        fan_in = size * size * inputs
        # A matrix, which is what the Muon optimiser takes.
        self.weight = nn.Parameter(torch.randn(outputs, fan_in) / fan_in**0.5)
        self.norm = nn.BatchNorm2d(outputs)

    def kernel(self) -> Tensor:
        return self.weight.view(len(self.weight), self.size, self.size, -1).permute(0, 3, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        if self.stride > 1 or self.padding:
            x = functional.conv2d(x, self.kernel(), None, self.stride, self.padding)
        else:  # The last layers, on whose small maps a matrix product learns twice as fast.
            cells, side = x.permute(0, 2, 3, 1), x.shape[-1] - self.size + 1
            shifts = product(range(self.size), repeat=2)
            patches = torch.cat([cells[:, i : i + side, j : j + side] for i, j in shifts], dim=3)
            x = functional.linear(patches, self.weight).permute(0, 3, 1, 2)
        return functional.relu(self.norm(x))


class Network(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        widths = [BINS, *(channels for *_, channels in LAYERS)]
        self.layers = [Layer(inputs, *layer) for inputs, layer in zip(widths, LAYERS, strict=False)]
        self.body = nn.Sequential(*self.layers)
        self.head = nn.Linear(widths[-1], outputs)

    def forward(self, fields: Tensor) -> Tensor:
        code = self.body(_scaled(fields)).permute(0, 2, 3, 1).mean((1, 2))
        scores: Tensor = self.head(functional.dropout(code, 0.1, self.training))
        return scores


def _scaled(fields: Tensor) -> Tensor:
    return (fields * INPUT_SCALE).permute(0, 3, 1, 2)


@torch.no_grad()
def export(network: Network, labels: tuple[str, ...], batches: Iterable[Tensor]) -> bytes:
    """Each layer's range is measured on `batches` of fields. The head is stored, and never run."""
    network.eval()
    peaks = []
    for fields in batches:
        x = _scaled(fields)
        peaks.append([float((x := layer(x)).max()) for layer in network.layers])
    scales = [INPUT_SCALE, *(np.median(peaks, axis=0) / 255)]

    constants: dict[str, Any] = {"zero": np.uint8(0), "scale0": np.float32(INPUT_SCALE)}
    nodes = [helper.make_node("Transpose", ["field"], ["x0"], perm=[0, 3, 1, 2])]
    for i, layer in enumerate(network.layers):
        norm = {name: value.numpy() for name, value in layer.norm.state_dict().items()}
        gain = norm["weight"] / np.sqrt(norm["running_var"] + layer.norm.eps)
        kernel = layer.kernel().numpy() * gain[:, None, None, None]
        bias = norm["bias"] - norm["running_mean"] * gain
        step = np.maximum(np.abs(kernel).max((1, 2, 3)) / WEIGHT_LEVELS, 1e-7)
        own = {
            f"kernel{i}": np.rint(kernel / step[:, None, None, None]).astype(np.int8),
            f"step{i}": step.astype(np.float32),
            f"centre{i}": np.zeros(len(step), np.int8),
            f"scale{i + 1}": np.float32(scales[i + 1]),
        }
        constants |= own | {f"bias{i}": np.rint(bias / (step * scales[i])).astype(np.int32)}
        # Unsigned outputs clip at zero, which is the ReLU.
        inputs = [f"x{i}", f"scale{i}", "zero", *own, "zero", f"bias{i}"]
        shape = {"strides": [layer.stride] * 2, "pads": [layer.padding] * 4}
        nodes.append(helper.make_node("QLinearConv", inputs, [f"x{i + 1}"], None, None, None, None, **shape))
    nodes.append(helper.make_node("Transpose", [f"x{len(LAYERS)}"], ["code"], perm=[0, 2, 3, 1]))
    head = torch.column_stack([network.head.weight * scales[-1], network.head.bias])[: 2 * len(labels) + 1]
    constants["head"] = head.half().numpy()
    graph = helper.make_graph(
        nodes,
        "encoder",
        [helper.make_tensor_value_info("field", TensorProto.UINT8, [1, *SHAPE])],
        [
            helper.make_tensor_value_info("code", TensorProto.UINT8, [1, *x.shape[2:], x.shape[1]]),
            helper.make_tensor_value_info("head", TensorProto.FLOAT16, list(head.shape)),
        ],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, {"labels": json.dumps(labels)})
    onnx.checker.check_model(model)
    return bytes(model.SerializeToString())
