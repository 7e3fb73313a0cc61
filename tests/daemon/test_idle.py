import os
import time

from inkbus.daemon.search import idle


def policy():
    return os.sched_getscheduler(0)


def test_work_gives_way_to_all_else_until_it_has_had_to_wait(monkeypatch):
    monkeypatch.setattr(idle, "_PATIENCE_SECONDS", 60)
    spare, ours = idle.IdleTime(), policy()
    assert spare.run(policy) == os.SCHED_IDLE
    monkeypatch.setattr(idle, "_PATIENCE_SECONDS", 0.01)
    spare.run(lambda: time.sleep(0.2))
    assert spare.run(policy) == ours == policy()
