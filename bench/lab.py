"""The work folder: simulated inputs and base tables, each made on first use and kept."""

import itertools
import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bench import PROGRAMS
from bench.measure import Figure, evict, median, run, settle
from bench.spark import Spark
from bench.warehouse import Warehouse, remove

MONTH = "2025-12"
FIRST_DAY, DAY_30 = "2026-01-01", "2026-01-30"
LOCAL = "--profile=wikimedia-local"
# This part of a day touches the large table as thinly as a full day does one that much larger.
THIN_DAY = 0.01


@dataclass(frozen=True)
class Scale:
    # Rows of the three tables.
    small: int = 3_000_000
    medium: int = 10_000_000
    large: int = 100_000_000
    has_large: bool = True
    wikis: int = 900
    months: int = 300
    day_scale: float = 1
    # Files of about this size make well over 5,000 of the medium table.
    small_file_size: str = "160KB"
    batch_events: int = 2_000
    dump_rows: int = 2_000_000
    compaction_rows: int = 6_000_000
    compaction_files: int = 2_280
    follow_seconds: int = 60
    soak_batches: int = 5_000
    soak_batch_events: int = 100
    crawl_revisions: int = 100_000
    xml_small: int = 1_000_000
    xml_large: int = 10_000_000
    repeats: int = 3
    enough_seconds: int = 30  # A case is not repeated once its runs have taken this long.
    tight_memory: str = "1GB"
    spark_memory: str = "8g"
    java_options: str = "-XX:+UseParallelGC -Xms8g"


FULL = Scale()
QUICK = replace(FULL, has_large=False, dump_rows=500_000, enough_seconds=15)
TOY = Scale(
    small=10_000,
    medium=20_000,
    large=100_000,
    wikis=10,
    months=24,
    day_scale=0.004,
    small_file_size="30KB",
    batch_events=100,
    dump_rows=10_000,
    compaction_rows=10_000,
    compaction_files=20,
    follow_seconds=2,
    soak_batches=30,
    soak_batch_events=20,
    crawl_revisions=5_000,
    xml_small=5_000,
    xml_large=20_000,
    repeats=1,
    spark_memory="2g",
    java_options="-XX:+UseSerialGC -XX:TieredStopAtLevel=1",
)


def say(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


class Lab:
    def __init__(self, folder: Path, scale: Scale) -> None:
        self.folder = folder
        self.scale = scale
        self.cores = len(os.sched_getaffinity(0))
        self.scratch = folder / "scratch"
        self.spark = Spark(
            self.cores, scale.spark_memory, scale.java_options, self.scratch / "spark"
        )

    def mwhist(self, warehouse: Warehouse, *arguments: object) -> Figure:
        places = ("--warehouse", warehouse.path, "--scratch-dir", self.scratch)
        return run(PROGRAMS / "mwhist", "--json", *places, *arguments)

    def input(self, name: str, make: Callable[[Path], object]) -> Path:
        folder, unfinished = self.folder / "inputs" / name, self.folder / "inputs/unfinished"
        if not folder.exists():
            say(f"making the input {name}")
            remove(unfinished)
            make(unfinished)
            unfinished.rename(folder)
        return folder

    def _simulate(self, name: str, rows: int, *options: object) -> Path:
        world = ("--rows", rows, "--wikis", self.scale.wikis, "--months", self.scale.months)
        command = (PROGRAMS / "mwhist", "--json", "simulate", "--snapshot", MONTH, *world)
        return self.input(name, lambda folder: run(*command, *options, folder))

    def snapshot(self, rows: int, months: int | None = None) -> Path:
        months = months or self.scale.months
        made = self._simulate(f"snapshot-{rows}-{months}", rows, "--days", 0, "--months", months)
        return made / f"history/snapshot={MONTH}"

    def namespaces(self) -> Path:
        return self.snapshot(self.scale.small).parents[1] / "namespaces.csv"

    def dumps(self) -> Path:
        options = ("--days", 0, "--snapshot-format", "dumps")
        return (
            self._simulate(f"dumps-{self.scale.dump_rows}", self.scale.dump_rows, *options)
            / "dumps"
            / MONTH
        )

    def _events(self, name: str, rows: int, days: int, scale: float, *options: object) -> Path:
        size = ("--days", days, "--day-scale", scale * self.scale.day_scale)
        return self._simulate(name, rows, "--snapshot-format", "none", *size, *options) / "events"

    def day(self, rows: int, *options: str) -> Path:
        """A full day is large and quick to make again, so days with other options are deleted."""
        name = "".join([f"day-{rows}", *options])
        for other in self.folder.glob("inputs/day-*"):
            if re.sub(r"\d+", str(rows), other.name) != name:
                remove(other)
        return self._events(name, rows, 1, 1, *options) / FIRST_DAY

    def hive_day(self) -> Path:
        return self._events("hive-day", self.scale.medium, 1, 1, "--event-format=parquet")

    def thin_day(self, rows: int, *options: str) -> Path:
        name = "".join([f"thin-day-{rows}", *options])
        return self._events(name, rows, 1, THIN_DAY, *options) / FIRST_DAY

    def light_days(self) -> Path:
        return self._events("light-days", self.scale.medium, 30, 0.1)

    def batch(self) -> Path:
        """The start of the large table's day, half edits and half tags."""

        def cut(folder: Path) -> None:
            folder.mkdir(parents=True)
            for stream in ("mediawiki.page_change.v1", "mediawiki.revision-tags-change"):
                with (day / stream / "00.jsonl").open("rb") as lines:
                    head = itertools.islice(lines, self.scale.batch_events // 2)
                    (folder / f"{stream}.jsonl").write_bytes(b"".join(head))

        day = self.day(self.scale.large)
        return self.input("batch", cut)

    def warehouse(self, name: str) -> Warehouse:
        return Warehouse(self.folder / "tables" / name)

    def _table(self, name: str, make: Callable[[Warehouse], object]) -> Warehouse:
        warehouse = self.warehouse(name)
        if not warehouse.saved.exists():
            say(f"making the table {name}")
            warehouse.clear()
            make(warehouse)
            warehouse.save()
        return warehouse

    def reconcile(self, warehouse: Warehouse, snapshot: Path, *options: object) -> Figure:
        warehouse.clear()
        return self.mwhist(warehouse, "reconcile", snapshot, "--snapshot", MONTH, *options)

    def ingest(self, warehouse: Warehouse, events: Path, *options: object) -> Figure:
        return self.mwhist(warehouse, "ingest", events, "--namespaces", self.namespaces(), *options)

    def spark_reconcile(self, warehouse: Warehouse, snapshot: Path) -> Figure:
        warehouse.clear()
        scripts = ("projection", "reconcile")
        return self.spark.run(warehouse.path, *scripts, snapshot=snapshot, end=FIRST_DAY)

    def table(self, rows: int) -> Warehouse:
        return self._table(f"mwhist-{rows}", lambda new: self.reconcile(new, self.snapshot(rows)))

    def local_table(self, rows: int) -> Warehouse:
        """With a real wiki's locality. Its snapshot serves nothing else, and is not kept."""

        def make(new: Warehouse) -> None:
            made = self._simulate("local-snapshot", rows, "--days", 0, LOCAL)
            self.reconcile(new, made / f"history/snapshot={MONTH}")
            remove(made)

        return self._table(f"local-{rows}", make)

    def table_of_one_month(self) -> Warehouse:
        """Its files are as large as those of all Wikimedia would be."""
        snapshot = self.snapshot(self.scale.compaction_rows, months=1)
        return self._table("one-month", lambda new: self.reconcile(new, snapshot))

    def table_of_short_history(self) -> Warehouse:
        """The medium table's rows, in months that are as large as the large table's."""
        scale = self.scale
        months = max(1, round(scale.months * scale.medium / scale.large))
        return self._table(
            "short-history", lambda new: self.reconcile(new, self.snapshot(scale.medium, months))
        )

    def spark_table(self, rows: int) -> Warehouse:
        snapshot = self.snapshot(rows)
        return self._table(f"spark-{rows}", lambda new: self.spark_reconcile(new, snapshot))

    def table_of_many_files(self) -> Warehouse:
        options = ("--target-file-size", self.scale.small_file_size)
        snapshot = self.snapshot(self.scale.medium)
        return self._table("many-files", lambda new: self.reconcile(new, snapshot, *options))

    def table_after_29_days(self) -> Warehouse:
        def make(new: Warehouse) -> None:
            self.reconcile(new, self.snapshot(self.scale.medium))
            # The days between the first and the last are not kept, as they are large.
            remove(self.folder / "inputs/light-days")
            days = sorted(self.light_days().iterdir())
            for day in days[:29]:
                self.ingest(new, day, "--day", day.name)
            for day in days[1:29]:
                remove(day)

        return self._table("after-29-days", make)

    def table_to_compact(self) -> Warehouse:
        def make(new: Warehouse) -> None:
            snapshot = self.snapshot(self.scale.compaction_rows, months=1)
            values = {"snapshot": snapshot, "end": FIRST_DAY, "files": self.scale.compaction_files}
            self.spark.run(new.path, "projection", "scatter", **values)

        return self._table("to-compact", make)

    def repeat(self, job: Callable[[], Figure]) -> Figure:
        runs = [job()]
        most, enough = self.scale.repeats, self.scale.enough_seconds
        while len(runs) < most and sum(one.seconds for one in runs) < enough:
            runs.append(job())
        return median(runs)

    def in_turns(self, jobs: Mapping[str, Callable[[], Figure]]) -> dict[str, Figure]:
        """For jobs that are compared, so that a slow minute of the machine hits them alike."""
        rounds = [{name: job() for name, job in jobs.items()} for _ in range(self.scale.repeats)]
        return {name: median([one[name] for one in rounds]) for name in jobs}

    def afresh(self, warehouse: Warehouse, *inputs: Path, cold: bool = False) -> None:
        """Puts the table back as saved, in the page cache or else `cold`, and caches the inputs."""
        warehouse.restore()
        if cold:
            evict(warehouse.path)
        else:
            settle(warehouse.path)
        settle(*inputs)

    def repeat_on(self, warehouse: Warehouse, job: Callable[[], Figure], *inputs: Path) -> Figure:
        """Runs the job several times, each on the table as saved."""

        def on_saved() -> Figure:
            self.afresh(warehouse, *inputs)
            return job()

        return self.repeat(on_saved)

    def prepare(self) -> None:
        """Makes all that is slow to make and whose making is no figure."""
        for rows in (self.scale.small, self.scale.medium, self.scale.large):
            self.snapshot(rows)
        self.dumps()
        self.hive_day()
        self.spark_table(self.scale.small)
        self.table_to_compact()
        self.spark.stop()
        self.table(self.scale.small)
        self.table_after_29_days()
        self.table_of_many_files()
        self.table_of_one_month()
        self.table_of_short_history()
        for rows in (self.scale.medium, self.scale.large):
            self.local_table(rows)
        self.batch()
