"""The program, run as a child process."""

import json
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

WRONG_USAGE, BAD_INPUT, NOT_YET = 2, 65, 75

# The wheel brings the program. Installed alone, this package looks for one on the PATH.
_BUNDLED = Path(__file__).absolute().parent / "prefix/bin/mwhist"
DEFAULT_PROGRAM = str(_BUNDLED) if _BUNDLED.exists() else "mwhist"


class MwhistError(Exception):
    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message, exit_code)
        self.message, self.exit_code = message, exit_code

    def __str__(self) -> str:
        return self.message

    @property
    def is_permanent(self) -> bool:
        """Whether the same command is bound to fail again."""
        return self.exit_code in (WRONG_USAGE, BAD_INPUT)


class NotYetError(MwhistError):
    """The gate, another writer, or a wait that timed out."""


def error_for(exit_code: int, message: str) -> MwhistError:
    kind = NotYetError if exit_code == NOT_YET else MwhistError
    return kind(message or f"exit code {exit_code}", exit_code)


def not_installed(program: str) -> MwhistError:
    return MwhistError(
        f"there is no program `{program}`; install mwhist's wheel, which has it, or put it on the "
        "PATH",
        127,
    )


@dataclass(frozen=True)
class Program:
    """`options` are those of every command, such as {"warehouse": "/srv/warehouse"}.

    Credentials come from the environment, as they do for the program itself.
    """

    path: str = DEFAULT_PROGRAM
    options: Mapping[str, object] = field(default_factory=dict)

    def with_options(self, **options: object) -> "Program":
        return replace(self, options={**self.options, **options})

    def run(
        self,
        *arguments: str,
        log: Callable[[str], object] = print,
        started: Callable[[subprocess.Popen[str]], object] = lambda process: None,
    ) -> dict[str, Any]:
        """Returns the command's JSON result. Each line of its standard error goes to `log`."""
        options = [f"--{name.replace('_', '-')}={value}" for name, value in self.options.items()]
        command = [self.path, "--json", *options, *arguments]
        with (
            TemporaryFile() as output,
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            ) as process,
        ):
            last_line = ""
            try:
                started(process)
                for last_line in process.stderr or ():
                    log(last_line.rstrip())
                code = process.wait()
            finally:
                process.terminate()
            output.seek(0)
            result: dict[str, Any] = json.loads(output.read() or "{}")
        if code != 0:
            raise error_for(code, result.get("error") or last_line.strip())
        return result
