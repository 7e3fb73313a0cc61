"""The default mode: the canvas shows one subject, perhaps with some clutter round it."""

from collections import deque
from collections.abc import Generator

from inkbus.models.features.joining import rejoined
from inkbus.models.features.live import LiveField
from inkbus.models.features.subject import find_subject
from inkbus.models.matching.confidence import SURE
from inkbus.models.recognition.jobs import Job, Steps
from inkbus.models.recognition.results import Recognition
from inkbus.models.recognition.scoring import Query, Scores

REMEMBERED_STATES = 5
"""Ink states whose scores are kept, for undo, redo and a change of options."""
SECOND_LOOK, PER_ZOOM = 0.5, 1.5
"""A second look's probability counts `SECOND_LOOK * zoom ** PER_ZOOM` times against the first's, and at
most in full: the more the clutter shrank the subject, the less likely it is a part of it. Mere dots
beside it are most likely a palm's."""

_Looks = dict[int, Scores]
"""One state's scores, by the hash of what the recogniser saw."""


class ObjectMode:
    def __init__(self) -> None:
        self._field = LiveField()
        self._known: deque[_Looks] = deque(maxlen=REMEMBERED_STATES)

    def recognize(self, job: Job) -> Steps:
        """It looks at the whole drawing, and then perhaps at the subject alone."""
        live, given, looks = self._field, list(job.strokes.values()), _Looks()
        whole = Query(live.follow(job.strokes, job.changed), given, live.is_dot, True, job.options)
        job.work.rebuilt = live.rebuilt
        if (strokes := rejoined(given)) is not given:
            whole = Query.of(strokes, options=job.options)
        answer = yield from self._look(job, whole, looks)
        if _is_open(answer, job) and (subject := find_subject(strokes)):
            weight = 1.0 if subject.lost_only_dots else min(1.0, SECOND_LOOK * subject.zoom**PER_ZOOM)
            if weight > _belief(answer):
                second = yield from self._look(job, Query.of(subject.strokes, options=job.options), looks)
                answer = second if weight * _belief(second) > _belief(answer) else answer
        if not job.work.cached:
            if live.lengthened and self._known:
                self._known.popleft()  # That state was in mid-stroke, and will not return.
            self._known.appendleft(looks)
        return answer

    def _look(
        self, job: Job, query: Query, looks: _Looks
    ) -> Generator[list[Query], list[Scores], Recognition]:
        key = hash(job.scorer.recogniser.view(query.field, query.strokes).tobytes())
        for known in looks, *self._known:
            if scores := known.get(key):
                break
        else:
            [scores] = yield [query]
        looks[key] = scores
        return job.scorer.decide(scores, job.options)


def _is_open(answer: Recognition, job: Job) -> bool:
    """A sure answer stands where people were told what to draw, or taught it. A symbol may have a box."""
    if not answer.sure:
        return bool(answer.labels)
    is_unasked = job.scorer.select(job.options).prior is not None
    return is_unasked and not job.scorer.is_taught(answer.labels[0].label)


def _belief(answer: Recognition) -> float:
    """Under a short list of labels, a high probability alone says little."""
    return answer.labels[0].probability if answer.sure else min(answer.labels[0].probability, SURE)
