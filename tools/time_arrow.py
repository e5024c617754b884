"""time_arrow.py WAREHOUSE: times a table's way into Arrow, beside `export` of the same rows."""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import mwhist

PROGRAM = Path(__file__).resolve().parents[1] / "build/release/mwhist"
ROUNDS = 5


def main(warehouse: str, file: Path) -> None:
    history = mwhist.open(warehouse, program=PROGRAM, progress=False)
    ways: dict[str, Callable[[], int]] = {
        "export": lambda: history.export(file)["rows"],
        "sql FROM publishable": lambda: len(history.sql("FROM publishable")),
        "export --unmasked": lambda: history.export(file, unmasked=True)["rows"],
        "sql FROM history": lambda: len(history.sql("FROM history")),
        "the same in batches": lambda: sum(map(len, history.sql("FROM history", batch_size=65536))),
    }
    rows = history.status()["rows"]
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(ROUNDS):
        for name, way in ways.items():
            start = time.perf_counter()
            if way() != rows:
                raise SystemExit(f"{name} gave another number of rows than {rows}")
            seconds[name].append(time.perf_counter() - start)
    for name, times in seconds.items():
        print(f"{name}: {rows:,} rows in {statistics.median(times):.2f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder) / "rows.parquet")
