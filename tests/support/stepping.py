"""Pausing the real program at exact points of a run, however fast or busy the machine is."""

import fcntl
import os
import signal
import sqlite3
import time
from contextlib import closing, contextmanager

from support.warehouse import finish


class SteppedRun:
    """Pauses just after it creates each file in the table's metadata folder.

    A run first creates manifests there, then the version that adds its branch, and last the version
    that publishes it. So a paused run holds the writer slot, but no lock on the catalog.
    """

    def __init__(self, warehouse, process, folder):
        self.warehouse = warehouse
        self.process = process
        self.folder = folder

    def await_pause(self):
        deadline = time.monotonic() + 300
        any_news = os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT
        while not (news := os.waitid(os.P_PID, self.process.pid, any_news)):
            assert time.monotonic() < deadline, "the run never reached its next step"
            time.sleep(0.002)
        assert news.si_code == os.CLD_STOPPED, f"the run ended: {self.process.communicate()}"

    def step(self):
        self.process.send_signal(signal.SIGCONT)
        self.await_pause()

    def step_until(self, holds):
        while not holds():
            self.step()

    def step_until_staged(self):
        """Until all that is left of a run is the commit that publishes it."""
        self.step_until(lambda: staged(self.warehouse))

    def step_past_publication(self):
        """Until the first pause of the run after one that is published."""
        head = self.warehouse.head()
        self.step_until(lambda: self.warehouse.head() != head)

    def finish(self, code=0):
        """Lets it run to its end."""
        fcntl.fcntl(self.folder, fcntl.F_NOTIFY, 0)
        self.process.send_signal(signal.SIGCONT)
        return finish(self.process, code)

    def kill(self):
        self.process.kill()
        finish(self.process, -signal.SIGKILL)


def staged(warehouse):
    """The snapshots that wait on runs' branches."""
    table = warehouse.table()
    return [table.snapshot_by_name(name) for name in table.refs() if name.startswith("mwhist-run-")]


@contextmanager
def catalog_locked(warehouse, mode):
    """IMMEDIATE makes commits wait, and EXCLUSIVE reads too."""
    with closing(sqlite3.connect(warehouse.path / "catalog.db")) as catalog:
        catalog.execute(f"BEGIN {mode}")
        yield


@contextmanager
def stepping(warehouse, *args):
    """Starts the program on a table that exists, and yields it at its first pause."""
    location = warehouse.table().location().removeprefix("file://")
    folder = os.open(f"{location}/metadata", os.O_RDONLY)
    # The lock keeps it from starting before the folder is watched.
    with catalog_locked(warehouse, "EXCLUSIVE"):
        process = warehouse.start(*args)
        # The kernel itself sends the signal, within the system call that creates the file.
        fcntl.fcntl(folder, fcntl.F_SETSIG, signal.SIGSTOP)
        fcntl.fcntl(folder, fcntl.F_SETOWN, process.pid)
        fcntl.fcntl(folder, fcntl.F_NOTIFY, fcntl.DN_CREATE | fcntl.DN_MULTISHOT)
    with process:
        try:
            run = SteppedRun(warehouse, process, folder)
            run.await_pause()
            yield run
        finally:
            os.close(folder)
            process.kill()
