"""One command, run for a person who watches: with progress, warnings and Ctrl-C."""

import json
import select
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator, Sequence
from tempfile import TemporaryFile
from typing import IO, Any

from mwhist.program import error_for, not_installed

# It starts each line of JSON that `--log-json` puts on standard error.
RECORD_SEPARATOR = "\x1e"
TICK_SECONDS = 0.5


class MwhistWarning(UserWarning):
    """The program has gone on, but found something that you should know."""


class ProgressLine:
    """One line on standard error, which a terminal and a notebook both draw over after a CR."""

    def __init__(self, command: str, is_shown: bool | None) -> None:
        is_watched = "ipykernel" in sys.modules or sys.stderr.isatty()
        self.is_shown = is_watched if is_shown is None else is_shown
        self.stage = command
        self.start = time.monotonic()
        self.width = 0

    def update(self, stage: str, done: int, total: int) -> None:
        amount = f" {min(100, 100 * done // total)}%" if total else f" {done:,}" if done else ""
        self.stage = stage + amount
        self.draw()

    def draw(self) -> None:
        if self.is_shown:
            text = f"{self.stage} ({time.monotonic() - self.start:.0f} s)"
            print(f"\r{text:{self.width}}", end="", file=sys.stderr, flush=True)
            self.width = len(text)

    def erase(self) -> None:
        if self.width:
            print(f"\r{'':{self.width}}\r", end="", file=sys.stderr, flush=True)
            self.width = 0


def lines_of(pipe: IO[bytes]) -> Iterator[str | None]:
    """Gives None for each tick in which nothing came. The pipe must have no buffer."""
    rest = b""
    while True:
        if not select.select([pipe], [], [], TICK_SECONDS)[0]:
            yield None
        elif piece := pipe.read(1 << 16):
            *lines, rest = (rest + piece).split(b"\n")
            yield from (line.decode(errors="replace") for line in lines)
        else:
            return


def run(command: Sequence[str], stdin: str, output: IO[bytes], progress: ProgressLine) -> None:
    """Leaves what the command printed in `output`. Whatever ends this call stops the command."""
    with TemporaryFile() as source:
        source.write(stdin.encode())
        source.seek(0)
        try:
            process = subprocess.Popen(
                command, bufsize=0, stdin=source, stdout=output, stderr=subprocess.PIPE
            )
        except FileNotFoundError:
            raise not_installed(command[0]) from None
    assert process.stderr is not None
    error = ""
    said: list[str] = []
    try:
        for line in lines_of(process.stderr):
            if line is None:
                progress.draw()
            elif not line.startswith(RECORD_SEPARATOR):
                said.append(line)
            else:
                record: dict[str, Any] = json.loads(line[1:])
                error = record.get("error", error)
                if "stage" in record:
                    progress.update(**record)
                elif "warning" in record:
                    progress.erase()
                    warnings.warn(record["warning"], MwhistWarning, stacklevel=4)
        process.wait()
    finally:
        stop(process)
        progress.erase()
    if process.returncode != 0:
        # Wrong options are refused in plain text, before the log starts.
        raise error_for(process.returncode, error or "\n".join(said).removeprefix("error: "))
    for line in said:
        print(line, file=sys.stderr)


def stop(process: subprocess.Popen[bytes]) -> None:
    """Lets it clean up. A second Ctrl-C kills it, which is safe too."""
    try:
        process.terminate()
        process.communicate()
    finally:
        process.kill()
        process.wait()
