"""The peer: ml5.js's DoodleNet, in onnxruntime on one thread, behind a canvas like inkbus's."""

import json
import os
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from PIL import Image, ImageDraw

from inkbus.models.arrays import Doubles, Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

PAGE, FIT, PEN, SIDE = 256, 216, 14, 28


class DoodleNet:
    def __init__(self, folder: Path, round_joins: bool = True) -> None:
        """Round joins are what it expects. Without them it draws faster, and is less often right."""
        self.joint = "curve" if round_joins else None
        self.labels = [name.replace("_", " ") for name in (folder / "class_names.txt").read_text().split()]
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(_graph(folder), settings, ["CPUExecutionProvider"])

    def canvas(self) -> "Canvas":
        return Canvas(self)


class Canvas:
    """Like inkbus, it keeps its picture, and draws it afresh only when the bounding box moves."""

    def __init__(self, net: DoodleNet) -> None:
        self._net = net
        self._strokes: list[Doubles] = []
        self._box = [np.inf, np.inf, -np.inf, -np.inf]
        self._drawn = 0

    def add_stroke(self, points: Doubles) -> None:
        self._strokes.append(points[:, :2])
        xs, ys = points[:, :2].T.tolist()
        left, top, right, bottom = self._box
        box = [min(left, *xs), min(top, *ys), max(right, *xs), max(bottom, *ys)]
        if box != self._box:
            self._box, self._drawn = box, 0

    def recognize(self) -> list[tuple[str, float]]:
        if not self._drawn:
            self._image = Image.new("L", (PAGE, PAGE))
            self._pen = ImageDraw.Draw(self._image)
        left, top, right, bottom = self._box
        scale = FIT / (max(right - left, bottom - top) or 1)
        shift = np.array([PAGE - scale * (left + right), PAGE - scale * (top + bottom)]) / 2
        for stroke in self._strokes[self._drawn :]:
            points = (stroke * scale + shift).tolist()
            self._pen.line(points, 255, PEN, self._net.joint)
        self._drawn = len(self._strokes)
        small = self._image.resize((SIDE, SIDE), Image.Resampling.BOX)
        ink = np.frombuffer(small.tobytes(), np.uint8).reshape(1, 1, SIDE, SIDE) * np.float32(1 / 255)
        shares = self._net.session.run(("shares",), {"x": ink})[0][0]
        return [(self._net.labels[i], shares[i]) for i in shares.argsort()[:-6:-1].tolist()]


def _weights(folder: Path) -> list[Floats]:
    shapes = [
        w["shape"] for w in json.loads((folder / "model.json").read_text())["weightsManifest"][0]["weights"]
    ]
    parts = np.split(np.fromfile(folder / "weights.bin", "<f4"), np.cumsum([np.prod(s) for s in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _graph(folder: Path) -> bytes:
    weights, nodes, constants = _weights(folder), [], []

    def then(operation: str, *parameters: Floats, **attributes: object) -> None:
        names = [f"w{len(constants) + i}" for i in range(len(parameters))]
        constants.extend(map(numpy_helper.from_array, parameters, names))
        source = nodes[-1].output[0] if nodes else "x"
        result = "shares" if operation == "Softmax" else f"x{len(nodes)}"
        nodes.append(helper.make_node(operation, [source, *names], [result], **attributes))

    for layer in range(6):
        then("Conv", weights[2 * layer].transpose(3, 2, 0, 1), weights[2 * layer + 1], pads=[1] * 4)
        then("Relu")
        if layer % 2:
            then("MaxPool", kernel_shape=[2, 2], strides=[2, 2])
    then("Transpose", perm=[0, 2, 3, 1])
    then("Flatten")
    then("Gemm", *weights[12:14])
    then("Tanh")
    then("Gemm", *weights[14:16])
    then("Softmax")
    ends = [("x", [1, 1, SIDE, SIDE]), ("shares", [1, len(weights[-1])])]
    x, shares = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in ends)
    graph = helper.make_graph(nodes, "doodlenet", [x], [shares], constants)
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9
    ).SerializeToString()
