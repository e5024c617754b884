"""`python -m mwhist`, and the wheel's `mwhist` command: this process becomes the program."""

import os
import signal
import sys

from mwhist.program import DEFAULT_PROGRAM, not_installed


def main() -> None:
    # Python ignores it, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvp(DEFAULT_PROGRAM, ["mwhist", *sys.argv[1:]])
    except FileNotFoundError:
        sys.exit(f"error: {not_installed(DEFAULT_PROGRAM)}")


if __name__ == "__main__":
    main()
