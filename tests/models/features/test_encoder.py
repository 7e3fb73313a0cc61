import numpy as np
import pytest

from inkbus.models.features.encoder import Encoder
from inkbus.models.features.field import BINS, SHAPE, drawn
from inkbus.models.matching.simd import HAS_BYTE_PRODUCTS
from tests.support.drawings import random_drawing

FIELDS = np.array([drawn(random_drawing(np.random.default_rng(seed))) for seed in range(19)])


def assert_gives_onnxruntimes_codes(encoder):
    found = np.full((len(FIELDS), 3 + encoder.width), 7, np.uint8)
    encoder.encode_all(FIELDS, found)
    expected = np.floor([encoder._run(field).mean((0, 1, 2)) + 0.5 for field in FIELDS])
    assert len(np.unique(expected, axis=0)) > 10
    np.testing.assert_array_equal(found, np.pad(expected, ((0, 0), (3, 0)), constant_values=7))


def made_encoder(layers, zero):
    """With random weights. `layers` are window size, stride, padding and channels."""
    onnx, rng = pytest.importorskip("onnx"), np.random.default_rng(0)
    make, inputs = onnx.helper, BINS
    constants = {"zero": np.uint8(zero), "one": np.float32(1)}
    nodes = [make.make_node("Transpose", ["field"], ["x0"], perm=[0, 3, 1, 2])]
    for i, (size, stride, padding, channels) in enumerate(layers):
        own = {
            f"kernel{i}": rng.integers(-63, 64, (channels, inputs, size, size), np.int8),
            f"step{i}": rng.uniform(0.02, 0.06, channels).astype(np.float32) / size / inputs**0.5,
            f"centre{i}": np.zeros(channels, np.int8),
        }
        constants |= own | {f"bias{i}": rng.integers(-999, 999, channels, np.int32)}
        names, inputs = [f"x{i}", "one", "zero", *own, "one", "zero", f"bias{i}"], channels
        nodes.append(
            make.make_node("QLinearConv", names, [f"x{i + 1}"], strides=[stride] * 2, pads=[padding] * 4)
        )
    nodes.append(make.make_node("Transpose", [f"x{len(layers)}"], ["code"], perm=[0, 2, 3, 1]))
    graph = make.make_graph(
        nodes,
        "encoder",
        [make.make_tensor_value_info("field", onnx.TensorProto.UINT8, [1, *SHAPE])],
        [make.make_tensor_value_info("code", onnx.TensorProto.UINT8, None)],
        [onnx.numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = make.make_model(graph, opset_imports=[make.make_opsetid("", 17)], ir_version=9)
    return Encoder(model.SerializeToString())


def test_the_default_encoder_runs_in_the_kernel_where_that_is_faster(model):
    encoder = model.recogniser.vectoriser.encoder
    assert (encoder._convolutions is not None) == HAS_BYTE_PRODUCTS
    assert_gives_onnxruntimes_codes(encoder)


@pytest.mark.parametrize("zero", [0, 9])
def test_any_widths_run_in_the_kernel_and_other_graphs_in_onnxruntime(zero):
    encoder = made_encoder([(4, 2, 1, 21), (3, 3, 2, 50), (5, 1, 0, 112), (1, 1, 0, 7)], zero)
    assert (encoder._convolutions is not None) == (HAS_BYTE_PRODUCTS and zero == 0)
    assert_gives_onnxruntimes_codes(encoder)
