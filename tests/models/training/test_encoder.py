import numpy as np
import pytest

from inkbus.cli.samples import SAMPLES
from inkbus.models import TrainingError
from inkbus.models.features.encoder import Encoder
from inkbus.models.training import batches
from inkbus.models.training.corpus import read_corpus
from tests.support.drawings import write_set

torch = pytest.importorskip("torch", reason="learning an encoder needs the `encoder` extra")

from inkbus.models.training import encoder, muon, network  # noqa: E402

LABELS = tuple(sorted(SAMPLES))


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(encoder, "SIZE", 8)
    monkeypatch.setattr(encoder, "BATCHES_PER_STEP", 2)
    monkeypatch.setattr(batches, "SIZE", 8)
    monkeypatch.setattr(batches, "SCRIBBLE_POOL", 30)
    monkeypatch.setattr(encoder, "CHECKPOINT_STEPS", 2)
    return read_corpus([write_set(tmp_path / "a.ndjson", SAMPLES, 8)], 8)[0]


def test_a_resumed_run_is_the_same_run(corpus, tmp_path):
    schedule, steps = batches.Schedule(epochs=2), []

    def interrupt(_task, step, _total):
        steps.append(step)
        if len(steps) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        encoder.learn_encoder(corpus, LABELS, schedule, tmp_path / "cut", interrupt)
    resumed = encoder.learn_encoder(corpus, LABELS, schedule, tmp_path / "cut", interrupt)
    assert steps == [1, 2, 3, 3, 4, 5]
    assert resumed == encoder.learn_encoder(corpus, LABELS, schedule, tmp_path / "whole")
    with pytest.raises(TrainingError, match="another seed"):
        encoder.learn_encoder(corpus, LABELS, batches.Schedule(2, seed=1), tmp_path / "cut")


def test_the_8_bit_export_computes_what_pytorch_does(corpus):
    torch.manual_seed(0)
    net, fields = network.Network(11), torch.from_numpy(corpus.fields(np.arange(40)))
    with torch.no_grad():
        for _ in range(20):
            net(fields)
        exported = Encoder(network.export(net, LABELS, [fields]))
        expected = net.body(network._scaled(fields)).mean((2, 3)).numpy()
        logits = net(fields).numpy()
    codes = np.empty(expected.shape, np.uint8)
    for field, code in zip(fields.numpy(), codes, strict=True):
        exported(field, code)
    assert np.corrcoef(codes.ravel(), expected.ravel())[0, 1] > 0.99
    head = exported.head(LABELS)
    np.testing.assert_allclose(codes @ head[:, :-1].T + head[:, -1], logits, atol=0.06)
    assert exported.head(LABELS[::-1]) is None


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_a_step_is_the_nearest_orthogonal_matrix(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    torch.testing.assert_close(muon.orthogonal(matrix), left @ right, atol=1e-3, rtol=0)
