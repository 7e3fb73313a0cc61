"""From a drawing's scores to the answer that the options ask for."""

from collections.abc import Callable

from inkbus.models.arrays import Floats, Indices
from inkbus.models.matching.confidence import SURE, SURE_AMONG_ALL, softmax
from inkbus.models.matching.ranking import highest
from inkbus.models.matching.svm import Verdict
from inkbus.models.recognition.recogniser import Recogniser, Scores
from inkbus.models.recognition.results import Guess, Options, Recognition, Target


def decide(recogniser: Recogniser, scores: Scores, options: Options, is_dot: bool) -> Recognition:
    if options.choice is not None:
        return options.choice.decide(scores, is_dot)
    own = scores.logits if options.allowed is None else among(recogniser, scores, options.allowed)
    doubtful = scores.verdict.scribble or is_dot
    return answer(recogniser.labels, scores.logits, own, options, doubtful, recogniser.percentiles)


def among(recogniser: Recogniser, scores: Scores, allowed: Indices) -> Floats:
    """Logits for the allowed labels, which have a shortlist of their own."""
    verdict = scores.verdict
    return recogniser.ranking(
        scores.graph, Verdict(verdict.scores[allowed], verdict.classes[allowed], verdict.scribble)
    )


def answer(
    labels: tuple[str, ...],
    logits: Floats,
    own: Floats,
    options: Options,
    doubtful: bool,
    percentile: Callable[[Floats, int], float],
) -> Recognition:
    """`logits` are those of all labels, and `own` those of the allowed ones."""
    among_all, best = softmax(logits), highest(own, options.top)
    if options.allowed is None:
        numbers, shares = best.tolist(), among_all[best].tolist()
    else:
        numbers, shares = options.allowed[best].tolist(), softmax(own)[best].tolist()
    guesses = [Guess(labels[number], share) for number, share in zip(numbers, shares, strict=True)]
    sure = bool(shares[0] >= SURE and among_all[numbers[0]] >= SURE_AMONG_ALL and not doubtful)
    if options.target is None:
        return Recognition(guesses, sure)
    label = options.target
    rank = 1 + int((logits > logits[label]).sum())
    target = Target(labels[label], rank, float(among_all[label]), percentile(logits, label))
    return Recognition(guesses, sure, target)
