"""Recognitions under way. A canvas prepares a job, `run` scores many at once, and each job's mode decides."""

from collections.abc import Generator, Iterable
from time import perf_counter
from typing import Protocol

from inkbus.models.arrays import Doubles
from inkbus.models.recognition.results import Options, Recognition, Work
from inkbus.models.recognition.scoring import Query, Scorer, Scores

Steps = Generator[list[Query], list[Scores], Recognition]
"""It yields queries and is sent their scores, as often as it needs, and then returns the answer."""


class Mode(Protocol):
    """A way to read a canvas. Each canvas has its own, which may keep what it found for the next job."""

    def recognize(self, job: "Job") -> Steps: ...


class Job:
    """A canvas's ink at one moment, and what is asked of it. It belongs to one thread at a time."""

    def __init__(
        self, mode: Mode, strokes: dict[int, Doubles], changed: set[int], scorer: Scorer, options: Options
    ) -> None:
        self.strokes = strokes
        """By number, in no particular order. Each is (points, 2), without a point repeated."""
        self.changed = changed
        """The strokes that were added, lengthened or erased since the mode's last job."""
        self.scorer = scorer
        self.options = options
        self.work = Work()
        self.outcome: Recognition | Exception | None = None
        """None until it has run."""
        self._mode = mode

    def result(self) -> Recognition:
        """After `run`. Raises what went wrong in this job."""
        if isinstance(self.outcome, Recognition):
            return self.outcome
        raise self.outcome or RuntimeError("the job has not been run")


def run(jobs: Iterable[Job]) -> None:
    """Do the jobs, scoring their queries together. A fault in one job is kept for its `result`."""
    by_scorer: dict[Scorer, list[tuple[Job, Steps, list[Query]]]] = {}
    for job in jobs:
        if job.outcome is None and (queries := _advance(job, steps := job._mode.recognize(job), None)):
            by_scorer.setdefault(job.scorer, []).append((job, steps, queries))
    for scorer, asking in by_scorer.items():
        while asking:
            asking = _answer(scorer, asking)


def _answer(
    scorer: Scorer, asking: list[tuple[Job, Steps, list[Query]]]
) -> list[tuple[Job, Steps, list[Query]]]:
    """Score one round of queries. Returns the jobs that have more."""
    seconds: dict[str, float] = {}
    try:
        scores = scorer.score([query for _, _, queries in asking for query in queries], seconds)
    except Exception as error:
        if len(asking) > 1:
            return [more for each in asking for more in _answer(scorer, [each])]
        asking[0][0].outcome = error
        return []
    again, end = [], 0
    for job, steps, queries in asking:
        start, end, job.work.cached = end, end + len(queries), False
        share, own = len(queries) / len(scores), job.work.seconds
        for stage, taken in seconds.items():
            own[stage] = own.get(stage, 0.0) + share * taken
        if more := _advance(job, steps, scores[start:end]):
            again.append((job, steps, more))
    return again


def _advance(job: Job, steps: Steps, scores: list[Scores] | None) -> list[Query]:
    """Let a mode go on to its next queries, or to its end."""
    start, stage, queries = perf_counter(), "field", []
    try:
        queries = next(steps) if scores is None else steps.send(scores)
        while not queries:
            queries = steps.send([])
    except StopIteration as end:
        job.outcome, stage = end.value, "ranking"
        del job.scorer  # An idle canvas keeps its last job, and must not keep outdated examples with it.
    except Exception as error:
        job.outcome = error
    job.work.seconds[stage] = job.work.seconds.get(stage, 0.0) + perf_counter() - start
    return queries
