"""Measure mwhist beside a floor and beside Spark. The method is in docs/performance.md."""

import argparse
import fcntl
import json
import os
import re
import shutil
import sys
import time
from dataclasses import asdict
from pathlib import Path

from bench import ROOT, report
from bench.cases import CASES, QUICK_CASES, Figures
from bench.lab import FULL, QUICK, TOY, Lab, say
from bench.measure import BenchError, Figure

PLOT = "performance.svg"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"default: all, of {', '.join(CASES)}"
    )
    parser.add_argument("--toy", action="store_true", help="tiny sizes, to see that it all works")
    parser.add_argument(
        "--quick",
        action="store_true",
        help="the main ratios only, in five minutes, and apart from the saved results",
    )
    parser.add_argument(
        "--work-dir", type=Path, help="keeps inputs, tables and results (default: under build/)"
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--prepare", action="store_true", help="only make inputs and base tables")
    action.add_argument("--resume", action="store_true", help="skip the cases that have results")
    action.add_argument(
        "--update-docs", action="store_true", help="only copy the saved results into docs/"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - CASES.keys():
        parser.error(f"no case is called {min(unknown)}; choose from {', '.join(CASES)}")
    if arguments.quick and (arguments.prepare or arguments.resume or arguments.update_docs):
        parser.error("--quick keeps no results; leave out --prepare, --resume and --update-docs")
    return arguments


def describe_machine(cores: int) -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    memory = report.in_bytes(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    return f"Measured on {cores} cores of an {processor}, with {memory} of memory."


class Results:
    """Unless quick, kept in results.json, and shown in results.md and the plot."""

    def __init__(self, lab: Lab, is_quick: bool) -> None:
        self.lab, self.is_quick = lab, is_quick
        self.path = lab.folder / "results.json"
        saved = json.loads(self.path.read_text()) if self.path.exists() and not is_quick else {}
        self.machine: str = saved.get("machine") or describe_machine(lab.cores)
        self.cases: dict[str, Figures] = {
            case: {name: Figure(**figure) for name, figure in figures.items()}
            for case, figures in saved.get("cases", {}).items()
        }

    def figures(self) -> Figures:
        return {name: f for case in CASES for name, f in self.cases.get(case, {}).items()}

    def sections(self) -> dict[str, str]:
        return report.sections(self.lab.scale, self.figures(), self.machine)

    def save(self) -> None:
        if self.is_quick:
            return
        content = {"machine": self.machine, "scale": self.lab.scale, "cases": self.cases}
        self.path.write_text(json.dumps(content, indent=1, default=asdict) + "\n")
        self.path.with_suffix(".md").write_text("\n".join(self.sections().values()))
        report.plot(self.lab.scale, self.figures(), self.lab.folder / PLOT)

    def update_docs(self) -> None:
        page = ROOT / "docs/performance.md"
        text = page.read_text()
        for name, section in self.sections().items():
            start, end = f"<!-- bench: {name} -->\n", "<!-- bench: end -->"
            before, rest = text.split(start)
            text = before + start + section + rest[rest.index(end) :]
        page.write_text(text)
        shutil.copy(self.lab.folder / PLOT, page.with_name(PLOT))


def measure(results: Results, names: list[str]) -> bool:
    """Goes on after a case that fails. Returns whether none did."""
    for name in names:
        start = time.perf_counter()
        results.cases.pop(name, None)
        try:
            results.cases[name] = CASES[name](results.lab)
            times = ", ".join(f"{n} {f.seconds:.2f} s" for n, f in results.cases[name].items())
            say(f"{times} (the case took {time.perf_counter() - start:.0f} s)")
        except BenchError as error:
            say(f"{name} failed: {error}")
        results.save()
    return all(name in results.cases for name in names)


def wait_for_turn(folder: Path) -> None:
    """Holds the folder until this process ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        say(f"waiting for another benchmark that is using {folder}")
        fcntl.flock(descriptor, fcntl.LOCK_EX)


def main() -> int:
    arguments = parse_arguments()
    folder = (arguments.work_dir or ROOT / "build/bench") / ("toy" if arguments.toy else "full")
    folder.mkdir(parents=True, exist_ok=True)
    wait_for_turn(folder)
    lab = Lab(folder.resolve(), TOY if arguments.toy else QUICK if arguments.quick else FULL)
    results = Results(lab, arguments.quick)
    try:
        if arguments.prepare:
            lab.prepare()
            return 0
        if arguments.update_docs:
            if missing := [name for name in CASES if name not in results.cases]:
                raise BenchError(
                    f"{folder} has no results of {', '.join(missing)}; run `./dev bench --resume`"
                )
            results.update_docs()
            return 0
        chosen = arguments.cases or (QUICK_CASES if arguments.quick else CASES)
        names = [name for name in CASES if name in chosen]
        if arguments.resume:
            names = [name for name in names if name not in results.cases]
        passed = measure(results, names)
        print("\n".join(filter(None, results.sections().values())))
        return 0 if passed else 1
    except BenchError as error:
        say(str(error))
        return 1
    finally:
        lab.spark.stop()


if __name__ == "__main__":
    sys.exit(main())
