"""Any history, over a bad network and through crashes, ends as its ink would from scratch."""

import random
import signal
import threading
from collections import Counter
from contextlib import contextmanager

import numpy as np
import pytest
import zmq

from inkbus.clients import Client, link
from inkbus.models.recognition.canvas import MODES
from tests.support.daemon import QuickDaemon
from tests.support.drawings import HOUSE, guesses, objects_of, random_stroke


@contextmanager
def bad_network(front, back, seed):
    """Loses, repeats and delays messages both ways. Gives how often it did each."""
    rng, stop, faults = random.Random(seed), threading.Event(), Counter()

    def relay():
        context = zmq.Context.instance()
        with context.socket(zmq.DEALER) as pen, context.socket(zmq.DEALER) as daemon:
            pen.linger = daemon.linger = 0
            pen.bind(front)
            daemon.connect(back)
            late = {pen: [], daemon: []}
            while not stop.is_set():
                for source in zmq.select([pen, daemon], [], [], 0.02)[0]:
                    frame, sink = source.recv(), daemon if source is pen else pen
                    fault = rng.choices(["none", "lost", "repeated", "late"], [7, 1, 1, 1])[0]
                    faults[fault] += 1
                    frames = {"none": [frame], "repeated": [frame, frame]}.get(fault, [])
                    if fault == "late":
                        late[sink].append(frame)
                    elif late[sink] and rng.random() < 0.2:
                        frames.append(late[sink].pop(0))
                    for each in frames:
                        if sink.poll(0, zmq.POLLOUT):
                            sink.send(each)

    thread = threading.Thread(target=relay)
    thread.start()
    try:
        yield faults
    finally:
        stop.set()
        thread.join()


class Paper:
    """What should be on the canvas: each step of history is the whole set of visible strokes."""

    def __init__(self):
        self.points, self.states, self.at = {}, [frozenset()], 0

    @property
    def visible(self):
        return self.states[self.at]

    def step(self, visible):
        self.states, self.at = [*self.states[: self.at + 1], visible], self.at + 1

    def ink(self):
        return {stroke: self.points[stroke] for stroke in self.visible}


def act(canvas, paper, rng):
    action = rng.choice(
        ["draw", "palm", "erase", "undo", "redo", "clear"], p=[0.4, 0.05, 0.13, 0.22, 0.18, 0.02]
    )
    if action == "draw" or (action == "palm" and paper.at == len(paper.states) - 1):
        points = random_stroke(rng)
        chunks = np.array_split(points, min(len(points), rng.integers(1, 5)))
        for chunk in chunks:
            canvas.add_stroke(chunk, done=action == "draw" and chunk is chunks[-1], wait=False)
        if action == "palm":
            canvas.cancel(wait=False)
        else:
            paper.points[canvas.last_stroke] = points
            paper.step(paper.visible | {canvas.last_stroke})
    elif action == "erase" and paper.visible:
        stroke = int(rng.choice(sorted(paper.visible)))
        canvas.erase(stroke, wait=False)
        paper.step(paper.visible - {stroke})
    elif action == "undo":
        canvas.undo(wait=False)
        paper.at = max(0, paper.at - 1)
    elif action == "redo":
        canvas.redo(wait=False)
        paper.at = min(len(paper.states) - 1, paper.at + 1)
    elif action == "clear":
        canvas.clear(wait=False)
        paper.__init__()


@pytest.mark.parametrize(("seed", "mode"), list(enumerate(MODES)))
def test_any_history_through_faults_equals_its_ink_from_scratch(model, monkeypatch, seed, mode):
    monkeypatch.setattr(link, "FIRST_RETRY", 0.02)
    monkeypatch.setattr(link, "LAST_RETRY", 0.1)
    rng, options = np.random.default_rng(seed), model.options(mode=mode)
    model.recognize(HOUSE, options)  # So that the daemon finds the kernels compiled.
    with QuickDaemon() as daemon:
        front = f"ipc://{daemon.folder}/front"
        with bad_network(front, daemon.listen, seed) as faults, Client(front, timeout=60) as client:
            for run in range(12):
                canvas, paper = client.open(f"run-{run % 2}", mode=mode), Paper()
                for step in range(40):
                    act(canvas, paper, rng)
                    if run % 6 == 1 and step == 25:
                        daemon.stop(signal.SIGKILL)
                        act(canvas, paper, rng)
                        daemon.start()
                    if step == 39 or rng.random() < 0.4:
                        result, fresh = canvas.result(), model.canvas()
                        fresh.sync(paper.ink())
                        expected = fresh.recognize(options)
                        assert guesses(result) == guesses(expected)
                        assert mode == "object" or objects_of(result) == objects_of(expected)
    assert min(faults[fault] for fault in ("lost", "repeated", "late")) > 50
