"""Run clang-tidy on each unit that the build compiles, skipping those unchanged since they passed.

With files named, only on the units that include them.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build/release"
PASSED = ROOT / "build/tidy-passed"
# The environment's file stands for the versions of clang-tidy and of the libraries' headers.
SETTINGS = [ROOT / ".clang-tidy", ROOT / "environment.yml", ROOT / "recipe/variants.yaml"]
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


def own_files(unit: Path) -> set[Path]:
    """The files of ours that the unit is made of, however indirectly. None, of generated code."""
    found, waiting = {unit}, [unit]
    while waiting:
        file = waiting.pop()
        for name in INCLUDE.findall(file.read_text()):
            for folder in (file.parent, ROOT, ROOT / "src", ROOT / "tests"):
                if (header := (folder / name).resolve()).is_file() and header not in found:
                    found.add(header)
                    waiting.append(header)
    return {file for file in found if not file.is_relative_to(BUILD)}


def passes(unit: Path, command: str) -> bool:
    digest = hashlib.sha256(command.encode())
    for file in SETTINGS + sorted(own_files(unit)):
        digest.update(file.read_bytes())
    mark = PASSED / digest.hexdigest()
    if mark.exists():
        return True
    tidy = ["clang-tidy", "--quiet", "-p", str(BUILD), str(unit)]
    run = subprocess.run(tidy, capture_output=True, text=True, check=False)
    if run.returncode == 0:
        mark.touch()
    else:
        print(run.stdout + run.stderr, end="", flush=True)
    return run.returncode == 0


def main() -> int:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    named = {Path(name).resolve() for name in sys.argv[1:]}
    units = [unit for unit in commands if own_files(unit) & (named or own_files(unit))]
    sources = {file for folder in ("src", "tests/unit") for file in (ROOT / folder).rglob("*.cc")}
    if not named and (unseen := sources.difference(*map(own_files, units))):
        print(f"clang-tidy: no unit includes {min(unseen)}")
        return 1
    PASSED.mkdir(exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: passes(unit, commands[unit]), units))
    print(f"clang-tidy: {sum(results)} of {len(results)} units pass")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
