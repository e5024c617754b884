"""The table is a function of the baselines, the events and the readings, whatever the runs were.

To try more seeds than CI does: SEEDS=100:600 ./dev test e2e-more -- -k invariant
"""

import os
import random
import shutil
from collections import defaultdict
from functools import reduce

import pytest

from support import awkward_history, awkward_readings, made_events, naive_model, readings, recording
from support.compare import RUN_COLUMNS, assert_same_rows, surplus
from support.naive_model import Baseline, delivered, month_end
from support.state import assert_same_state
from support.warehouse import Warehouse

SEEDS = [
    pytest.param(seed, marks=[pytest.mark.more] if seed >= 4 else [])
    for seed in range(*map(int, os.environ.get("SEEDS", "0:12").split(":")))
]
CREATION_COLUMNS = [
    "user_creation_timestamp",
    *(f"user_is_created_by_{whom}" for whom in ("self", "system", "peer")),
]


class Schedule:
    """Puts a warehouse through random runs, and holds it to the model after each."""

    memory_limits = ("256MB", "4GB")

    def __init__(self, warehouse, seed, events, snapshots, *reconcile_options, readings=()):
        self.reconcile_options = reconcile_options
        self.warehouse = warehouse
        self.random = random.Random(seed)
        self.events = events
        self.snapshots = snapshots
        self.readings = readings
        self.seen = {}
        self.seen_readings = {}
        self.baselines = {}
        self.namespaces = {}
        self.rows = []
        self.highest_stamp = None
        self.log = []

    def play(self, batches):
        months = list(self.snapshots)
        steps = [(self.ingest, batch) for batch in self.split(self.events, batches, delivered)]
        if self.readings:
            some = self.split(self.readings, batches, lambda reading: reading.read_at)
            steps += [(self.read, batch) for batch in some] + [(self.read_again,)]
        steps += [(self.ingest_day,), (self.ingest_day,), (self.ingest_again,)]
        steps += [(self.give_namespaces, is_right) for is_right in (True, False)]
        steps += [(self.delete_index,)] * self.random.randint(0, 2)
        steps += [(self.reconcile, m) for m in months for _ in range(self.random.randint(0, 2))]
        self.random.shuffle(steps)
        if self.random.random() < 0.7:
            self.reconcile(months[0])
        for step, *arguments in steps:
            step(*arguments)
        self.check_state()

    def split(self, events, count, delivered):
        """Batches in order of delivery or in none, which overlap."""
        events = self.random.sample(events, len(events))
        if self.random.random() < 0.3:
            events.sort(key=delivered)
        size = len(events) // count + 1
        batches = [events[at : at + size] for at in range(0, len(events), size)]
        return [batch + self.random.choices(events, k=size // 10) for batch in batches]

    def limits(self):
        threads, memory = self.random.choice([1, 2, 5]), self.random.choice(self.memory_limits)
        return "--threads", threads, "--memory-limit", memory

    def run(self, *args):
        args += self.limits()
        self.log.append(" ".join(str(getattr(arg, "name", arg)) for arg in args))
        self.warehouse.run(*args)

    def new_file(self, suffix):
        return self.warehouse.folder / f"input-{len(self.log)}.{suffix}"

    def ingest(self, events, day=None, options=()):
        file = recording.write_events(self.new_file("jsonl"), events)
        days = ["--day", day] if day else []
        self.run("ingest", file, "--no-gate", *days, *options)
        self.seen |= {id(e): e for e in events if day in (None, delivered(e).date())}
        before = self.rows
        self.check()
        self.check_stamps(before)

    def ingest_day(self):
        self.ingest(self.events, delivered(self.random.choice(self.events)).date())

    def ingest_again(self):
        if self.seen:
            head = self.warehouse.head()
            self.ingest(list(self.seen.values()))
            assert self.warehouse.head() == head, "a rerun that changed nothing added a snapshot"

    def read(self, batch):
        self.log.append(f"({len(batch)} readings)")
        readings.load(self.warehouse, batch, *self.limits())
        self.seen_readings |= {id(reading): reading for reading in batch}
        before = self.rows
        self.check()
        self.check_stamps(before)

    def read_again(self):
        if self.seen_readings:
            head = self.warehouse.head()
            self.read(list(self.seen_readings.values()))
            assert self.warehouse.head() == head, "a rerun that changed nothing added a snapshot"

    def give_namespaces(self, is_right):
        self.namespaces = {
            key: is_content == is_right
            for key, is_content in recording.content_namespaces().items()
            if is_right or key[1] != 2
        }
        file = self.namespace_file = self.new_file("csv")
        lines = [f"{wiki},{number},{value}" for (wiki, number), value in self.namespaces.items()]
        file.write_text("\n".join(["dbname,namespace,namespace_is_content", *lines]))
        self.ingest(self.random.sample(self.events, 1), options=["--namespaces", file])

    def delete_index(self):
        self.log.append("(the index is deleted)")
        shutil.rmtree(self.warehouse.path / "index", ignore_errors=True)

    def reconcile(self, month):
        wikis = sorted({row["wiki_id"] for row in self.snapshots[month]})
        if self.random.random() < 0.4:
            wikis = [self.random.choice(wikis)]
        wikis = [w for w in wikis if w not in self.baselines or self.baselines[w].month <= month]
        if not wikis:
            return
        rows = [row for row in self.snapshots[month] if row["wiki_id"] in wikis]
        file = awkward_history.write_wide_table(self.new_file("parquet"), rows)
        self.run("reconcile", file, "--snapshot", month, *self.reconcile_options)
        rows = [row for row in rows if row["event_timestamp"] < month_end(month)]
        for wiki in wikis:
            self.baselines[wiki] = Baseline(month, [row for row in rows if row["wiki_id"] == wiki])
        self.check()

    def check(self):
        self.rows = self.warehouse.rows()
        expected = naive_model.expected_table(
            self.baselines, self.seen.values(), self.namespaces, self.seen_readings.values()
        )
        assert_same_rows(self.rows, expected, RUN_COLUMNS, f"After {self.log}")

    def check_state(self):
        """It is that of a table which got the same input at once, its baselines first."""
        timely = Warehouse(self.warehouse.folder / "timely")
        for wiki, baseline in self.baselines.items():
            rows = [row for row in self.snapshots[baseline.month] if row["wiki_id"] == wiki]
            file = awkward_history.write_wide_table(timely.folder / "wide.parquet", rows)
            timely.reconcile(baseline.month, file, *self.reconcile_options)
        events = recording.write_events(timely.folder / "events.jsonl", self.seen.values())
        timely.run("ingest", events, "--no-gate", "--namespaces", self.namespace_file)
        if self.seen_readings:
            readings.load(timely, list(self.seen_readings.values()))
        disputed = self.disputed_pages()

        def is_moot(row, column):
            """The exceptions that docs/state.md gives."""
            wiki = row["wiki_id"]
            if (wiki, row.get("page_id")) in disputed:
                return column not in ("wiki_id", "page_id")
            if column == "page_namespace_is_content":
                return (wiki, row["page_namespace"]) not in self.namespaces
            # Awkward accounts are created several times over.
            return column in CREATION_COLUMNS and bool(self.readings)

        assert_same_state(self.warehouse, timely, (), f"After {self.log}", is_moot)

    def disputed_pages(self):
        """Those that one reading or event gives a live revision, and another does not."""
        pages = defaultdict(set)
        for row in (reading.row for reading in self.readings):
            if row["revision_id"] and not row["revision_is_deleted_by_page_deletion"]:
                pages[row["wiki_id"], row["revision_id"]].add((row["wiki_id"], row["page_id"]))
        for event in (event for event in self.events if "page_change_kind" in event):
            wiki = event["wiki_id"]
            pages[wiki, event["revision"]["rev_id"]].add((wiki, event["page"]["page_id"]))
        return set().union(*(found for found in pages.values() if len(found) > 1 and self.readings))

    def check_stamps(self, before):
        """A reader who keeps a watermark sees every changed row."""
        stamps = [row["row_update_dt"] for row in before]
        self.highest_stamp = max(filter(None, [*stamps, self.highest_stamp]), default=None)
        written = surplus(self.rows, before, ignore=["control_map"])
        if self.highest_stamp:
            assert all(row["row_update_dt"] >= self.highest_stamp for row in written)
        self.check_only_changes_are_stamped(written, before)

    def check_only_changes_are_stamped(self, written, before):
        changed = surplus(self.rows, before, ignore=RUN_COLUMNS)
        assert_same_rows(written, changed, RUN_COLUMNS, "Stamped, but not changed.")


class ScheduleInSmallSteps(Schedule):
    """At such limits the input, the patches and each page's history all spill."""

    memory_limits = ("4KB", "128KB")

    def check_only_changes_are_stamped(self, written, before):
        """One step may change a row, and a later one change it back."""


@pytest.mark.parametrize("seed", SEEDS)
def test_awkward_histories(warehouse, seed):
    history = awkward_history.AwkwardHistory(seed)
    # Its snapshots drop revisions at random.
    schedule = Schedule(warehouse, seed, history.events, history.snapshots, "--assume-complete")
    schedule.play(batches=4)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_awkward_histories_in_steps_of_a_few_rows(warehouse, seed):
    history = awkward_history.AwkwardHistory(seed)
    ScheduleInSmallSteps(
        warehouse, seed, history.events, history.snapshots, "--assume-complete"
    ).play(batches=4)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_awkward_histories_with_readings(warehouse, seed):
    history = awkward_history.AwkwardHistory(seed)
    read = awkward_readings.readings_of(history)
    kind = ScheduleInSmallSteps if seed % 6 == 4 else Schedule
    kind(
        warehouse, seed, history.events, history.snapshots, "--assume-complete", readings=read
    ).play(batches=3)
    warehouse.run("check")


@pytest.mark.parametrize("seed", SEEDS[:: len(SEEDS) // 2 + 1])
def test_recording(warehouse, seed):
    snapshots = {month: recording.projected(month) for month in recording.MONTHS[:2]}
    Schedule(warehouse, seed, recording.events(), snapshots).play(batches=3)


@pytest.mark.parametrize("month", recording.MONTHS[:2])
def test_recording_day_by_day(warehouse, month):
    warehouse.reconcile(month)
    warehouse.ingest("--from", month_end(month).date(), "--to", "2026-03-10", "--no-gate")
    baselines = {
        wiki: Baseline(month, [row for row in recording.projected(month) if row["wiki_id"] == wiki])
        for wiki in recording.WIKIS
    }
    expected = naive_model.expected_table(
        baselines, recording.events(), recording.content_namespaces()
    )
    assert_same_rows(warehouse.rows(), expected, RUN_COLUMNS)


@pytest.mark.parametrize("field", ["rev_size", "is_minor_edit", "rev_sha1"])
def test_of_copies_that_tie_the_content_decides(tmp_path, field):
    copies = [made_events.edit(1, "2026-03-01T10:00:00") for _ in range(3)]
    values = {"rev_size": [5, 6, 7], "is_minor_edit": [True, False, True], "rev_sha1": "abc"}
    for copy, value in zip(copies, values[field], strict=True):
        copy["revision"][field] = value
    tables = []
    for runs in ([copies], [[copy] for copy in copies], [[copy] for copy in copies[::-1]]):
        warehouse = Warehouse(tmp_path / str(len(tables)))
        for events in runs:
            warehouse.ingest(events=recording.write_events(tmp_path / "copies.json", events))
        tables.append(warehouse.rows())
    assert len(tables[0]) == 1
    assert tables[0] == tables[1] == tables[2]


def test_the_baseline_tells_which_namespaces_are_content(february, march):
    assert february.run("ingest", recording.EVENTS, *recording.MARCH).stderr == ""
    assert_same_rows(february.rows(), march.rows())


def test_a_late_namespace_map_repairs_and_stamps_earlier_rows(warehouse):
    result = warehouse.run("ingest", recording.EVENTS, "--day=2026-03-01")
    assert "give a later run --namespaces" in result.stderr
    warehouse.ingest("--day=2026-03-02")
    rows = warehouse.rows(row_filter="event_entity != 'user'")
    assert {row["page_namespace_is_content_historical"] for row in rows} == {True, False}
    assert {row["row_update_dt"] for row in rows} == {made_events.utc("2026-03-03")}
    warehouse.run("check")


def test_all_events_rows_leave_out_the_same_groups(february):
    february.ingest("--day=2026-03-01", "--implicit-groups=*,user,autoconfirmed,temp,sysop")
    february.ingest("--day=2026-03-02")
    rows = february.rows(row_filter="source = 'events'")
    groups = {group for row in rows for group in row["event_user_groups_historical"] or []}
    assert "bot" in groups
    assert "sysop" not in groups
    refusal = february.ingest("--day=2026-03-03", "--implicit-groups=*,user", code=2).stderr
    assert "autoconfirmed,sysop,temp" in refusal


@pytest.mark.parametrize("field", ["dt", "revision.rev_dt", "prior_state.revision.rev_dt"])
def test_a_time_far_past_its_delivery_is_a_reject(warehouse, field):
    events = [made_events.edit(id, "2026-03-01T10:00:00") for id in (1, 2)]
    for event, time in zip(events, ["2026-03-01T10:05:00Z", "2062-03-01T10:00:00Z"], strict=True):
        *path, key = field.split(".")
        reduce(lambda inner, name: inner.setdefault(name, {}), path, event)[key] = time
    file = recording.write_events(warehouse.folder / "events.json", events)
    assert f"`{field}` is 2062" in warehouse.ingest("--max-rejects=1", events=file).stderr
    assert [row["revision_id"] for row in warehouse.rows()] == [1]
