"""A real Dask scheduler and two worker processes, on loopback."""

import pytest


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """The scheduler's address."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path_factory.mktemp("dask"),
    ) as running:
        yield running.scheduler_address
