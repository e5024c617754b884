import gc
import subprocess

import pytest

pytest.register_assert_rewrite("support")

from support import recording  # noqa: E402
from support.spark import Spark  # noqa: E402
from support.warehouse import Warehouse  # noqa: E402

# Tests hold tables as many small objects, which the collector would otherwise keep walking.
gc.set_threshold(200_000)


@pytest.fixture
def warehouse(tmp_path):
    """A warehouse that does not exist yet."""
    return Warehouse(tmp_path)


@pytest.fixture
def february(warehouse):
    """A warehouse with the recording's 2026-02 snapshot as its baseline, and no events."""
    warehouse.reconcile("2026-02")
    return warehouse


@pytest.fixture(scope="session")
def march(tmp_path_factory):
    """The 2026-02 baseline and March's ten days, one run a day. Shared: only read it."""
    warehouse = Warehouse(tmp_path_factory.mktemp("march"))
    warehouse.reconcile("2026-02")
    warehouse.ingest(*recording.MARCH)
    read, rows = warehouse.rows, warehouse.rows()
    warehouse.rows = lambda **scan: read(**scan) if scan else list(map(dict, rows))
    return warehouse


@pytest.fixture(scope="session")
def spark():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([recording.ROOT / "dev", "spark"], **pipes) as process:
        yield Spark(process)
