import numpy as np
import pytest

from inkbus.cli.samples import SAMPLES
from inkbus.models.grouping.links import Linker
from inkbus.models.grouping.page import Page
from inkbus.models.grouping.pairs import pair_up
from inkbus.models.grouping.sieve import log_odds_of
from inkbus.models.grouping.training.made_scenes import SceneMaker, Slot
from inkbus.models.ink import Drawing
from tests.support.scenes import ROW

torch = pytest.importorskip("torch", reason="learning to group needs the `encoder` extra")

from inkbus.models.grouping.training import fitting, links, sieve  # noqa: E402

EARSHOT = 0.3


@pytest.fixture(scope="module")
def pages():
    drawings = [Drawing(list(map(np.array, ink)), name, None, "", 1) for name, ink in SAMPLES.items()]
    labels = "house", "person", "road", "plate", "unheard of"
    layout = [Slot(label, np.array([[0.0, 0], [90, 90]]) + 80 * i, 4) for i, label in enumerate(labels)]
    maker, rng = SceneMaker(drawings, drawings, [layout]), np.random.default_rng(0)
    return [links.LabelledPage(*maker(rng)[:2]) for _ in range(150)]


def test_the_linker_computes_what_the_network_learned(pages):
    network, page = (
        links.LinkNetwork(next(links._batches(pages, EARSHOT))),
        Page.empty().changed(dict(enumerate(ROW))),
    )
    pairs = pair_up(page.measures, np.arange(len(ROW)), EARSHOT)
    with torch.no_grad():
        odds, states = network(*map(torch.from_numpy, (page.measures.forms, *pairs[:3])))
    found, present = Linker(fitting.weights_of(network), EARSHOT)(page), pairs.neighbours >= 0
    assert (present & ~pairs.audible).any()
    assert found.odds[present] == pytest.approx(odds.numpy()[present], abs=1e-4)
    assert found.states == pytest.approx(states.numpy(), abs=1e-4)


def test_a_short_training_tells_whole_objects_from_other_candidates(pages):
    labelled = list(
        sieve.labelled_candidates(pages, links.train_links(pages, 25, 0, earshot=EARSHOT), EARSHOT)
    )
    weights = sieve.train_sieve([(each.features, each.whole) for each in labelled[:100]], 200, 0)
    odds = np.concatenate([log_odds_of(weights, each.features) for each in labelled[100:]])
    whole = np.concatenate([each.whole for each in labelled[100:]])
    assert (odds[whole, None] > odds[~whole]).mean() > 0.9
