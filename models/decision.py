"""From a drawing's scores to the answer that the options ask for."""

from inkbus.models.matching.confidence import SURE, SURE_AMONG_ALL, softmax
from inkbus.models.matching.ranking import highest
from inkbus.models.matching.svm import Verdict
from inkbus.models.recogniser import Recogniser, Scores
from inkbus.models.results import Guess, Options, Recognition, Target


def decide(recogniser: Recogniser, scores: Scores, options: Options, is_dot: bool) -> Recognition:
    graph, verdict, logits = scores.graph, scores.verdict, scores.logits
    among_all = softmax(logits)
    allowed = options.allowed
    if allowed is None:
        numbers = highest(logits, options.top)
        shares = among_all[numbers].tolist()
    else:
        # The allowed labels have a shortlist of their own.
        own = recogniser.ranking(
            graph, Verdict(verdict.scores[allowed], verdict.classes[allowed], verdict.scribble)
        )
        best = highest(own, options.top)
        numbers, shares = allowed[best], softmax(own)[best].tolist()
    guesses = [
        Guess(recogniser.labels[number], share)
        for number, share in zip(numbers.tolist(), shares, strict=True)
    ]
    sure = shares[0] >= SURE and among_all[numbers[0]] >= SURE_AMONG_ALL and not (verdict.scribble or is_dot)
    if options.target is None:
        return Recognition(guesses, bool(sure))
    label = options.target
    rank = 1 + int((logits > logits[label]).sum())
    target = Target(
        recogniser.labels[label], rank, float(among_all[label]), recogniser.percentiles(logits, label)
    )
    return Recognition(guesses, bool(sure), target)
