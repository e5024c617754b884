"""Running a program and timing it."""

import json
import os
import statistics
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow


class BenchError(Exception):
    """A program failed, or gave the wrong rows."""


@dataclass
class Figure:
    seconds: float
    cpu_seconds: float | None = None
    peak_bytes: int | None = None
    all_seconds: list[float] = field(default_factory=list)
    # What the program printed, and what was seen of its result.
    details: dict[str, Any] = field(default_factory=dict)


def own_environment() -> dict[str, str]:
    """The user's own settings must not point a benchmark at their catalog."""
    return {k: v for k, v in os.environ.items() if not k.startswith("MWHIST_")}


def forget_own_peak() -> None:
    """A child's peak memory starts at its parent's."""
    pyarrow.default_memory_pool().release_unused()
    Path("/proc/self/clear_refs").write_text("5")


def run(*command: object) -> Figure:
    """Runs a program that prints one JSON object, an array of rows, or nothing."""
    arguments = [str(argument) for argument in command]
    environment = own_environment()
    forget_own_peak()
    start = time.perf_counter()
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, env=environment, cwd="/") as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise BenchError(f"exit code {process.returncode} from: {' '.join(arguments)}")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    printed = json.loads(output or "{}")
    details = ({"rows": printed} if isinstance(printed, list) else printed) | {
        "disk_bytes": usage.ru_inblock * 512
    }
    return Figure(seconds, cpu_seconds, usage.ru_maxrss * 1024, [seconds], details)


def median(runs: list[Figure]) -> Figure:
    """The median times, the highest memory and the last run's details."""
    seconds = [one.seconds for one in runs]
    return Figure(
        statistics.median(seconds),
        statistics.median(one.cpu_seconds or 0 for one in runs),
        max(one.peak_bytes or 0 for one in runs),
        seconds,
        runs[-1].details,
    )


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in files_in(folder))


def settle(*folders: Path) -> None:
    """Ends earlier writes, and brings the folders into the page cache."""
    os.sync()
    with Path(os.devnull).open("wb") as sink:
        for path in (path for folder in folders for path in files_in(folder)):
            with path.open("rb") as file:
                while os.sendfile(sink.fileno(), file.fileno(), None, 1 << 30):
                    pass


def evict(folder: Path) -> None:
    """Drops the folder's files from the page cache."""
    os.sync()
    for path in files_in(folder):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
