"""Runs that are killed, interrupted, or share the table with other writers."""

import fcntl
import random
import signal
import time
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.types import StringType

from support import recording
from support.compare import RUN_COLUMNS, assert_same_rows
from support.following import eventually
from support.made_events import utc
from support.stepping import SteppedRun, catalog_locked, staged, stepping
from support.warehouse import TABLE, Warehouse, finish

INGEST = ("ingest", recording.EVENTS, "--namespaces", recording.NAMESPACES, "--no-gate")
RECONCILE = ("reconcile", recording.history("2026-02"), "--snapshot", "2026-02")
FIRST_DAYS = ("--from", "2026-03-01", "--to", "2026-03-04")


def assert_as_if_undisturbed(warehouse, march, added=()):
    expected = [*march.rows(), *added]
    assert_same_rows(warehouse.rows(), expected, RUN_COLUMNS)
    assert list(warehouse.table().refs()) == ["main"]


@pytest.mark.parametrize(
    "how",
    [
        signal.SIGKILL,
        pytest.param(signal.SIGINT, marks=pytest.mark.more),
        pytest.param(signal.SIGTERM, marks=pytest.mark.more),
    ],
)
def test_a_stopped_run_leaves_the_old_table_or_the_new(tmp_path, march, how):
    moments = random.Random(how)
    twin, warehouse = Warehouse(tmp_path / "twin"), Warehouse(tmp_path / "stopped")
    for each in (twin, warehouse):
        each.reconcile("2026-01")
    for job in (INGEST, RECONCILE):
        old_head = warehouse.head()
        twin.run(*job)
        with stepping(warehouse, *job) as run:
            run.process.send_signal(how)
            run.finish(code=-how if how == signal.SIGKILL else 130)
        assert warehouse.head() == old_head
        # Ever later signals cover a run's whole life, however fast the machine is just then.
        delay = 0.005
        while warehouse.head() == old_head:
            process = warehouse.start(*job)
            time.sleep(delay)
            process.send_signal(how)
            finish(process, code=(0, 130, -how))
            delay *= moments.uniform(1.05, 1.3 if how == signal.SIGKILL else 2)
            if warehouse.head() == old_head:
                warehouse.run("check")
        assert_same_rows(warehouse.rows(), twin.rows())
        warehouse.run(*job)
    assert_as_if_undisturbed(warehouse, march)
    warehouse.run("check")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_run_that_waits_for_input_stops_cleanly(february, how):
    head = february.head()
    process = february.start("ingest", "-", "--threads", 1)
    # More than a pipe holds, so the run is reading by the time this returns.
    process.stdin.write("\n" * (1 << 20))
    process.stdin.flush()
    process.send_signal(how)
    assert "interrupted" in finish(process, code=130).stderr
    assert february.head() == head


def test_a_range_of_days_killed_again_and_again_gets_through(february, march):
    all_days = ("wait", "--day", "2026-03-01", "--days", 10, "--timeout", 0)
    for day in range(1, 10):
        with stepping(february, *INGEST, *recording.MARCH) as run:
            run.step_past_publication()
            if day % 3 == 1:
                run.step()
            elif day % 3 == 2:
                run.step_until_staged()
            run.kill()
        assert february.json("status")["complete_days"][-1]["to"] == f"2026-03-{day:02}"
        assert len(staged(february)) == (day % 3 == 2)
    february.run(*all_days, code=75)
    february.run(*INGEST, *recording.MARCH)
    assert_same_rows(february.rows(), march.rows())
    february.run(*all_days)


def test_runs_started_together_succeed_or_say_not_yet(february, march):
    jobs = [(*INGEST, "--day", f"2026-03-{day:02}") for day in range(1, 11)] + [RECONCILE]
    # The first to take the slot cannot commit until the others, but for a patient reconcile, end.
    with catalog_locked(february, "IMMEDIATE"):
        processes = [february.start(*job) for job in jobs]
        eventually(lambda: sum(process.poll() is None for process in processes) <= 2)
    results = [finish(process, code=(0, 75)) for process in processes]
    assert sum("has another writer" in result.stderr for result in results) >= len(jobs) - 2
    assert any(result.returncode == 0 for result in results)
    for job, result in zip(jobs, results, strict=True):
        if result.returncode == 75:
            february.run(*job)
    assert_as_if_undisturbed(february, march)


def await_opening(process, file):
    descriptors = Path(f"/proc/{process.pid}/fd")
    eventually(lambda: file.resolve() in map(Path.resolve, descriptors.iterdir()), seconds=200)


def test_patient_runs_take_turns_even_to_create_the_table(warehouse, march):
    dumps = [recording.dumps("2026-02") / wiki for wiki in recording.WIKIS]
    reconciles = [("reconcile", path, "--snapshot", "2026-02") for path in dumps]
    ingests = [(*INGEST, *FIRST_DAYS), (*INGEST, "--from", "2026-03-03", "--to", "2026-03-10")]
    slot = warehouse.path / ".locks" / f"{TABLE}.lock"
    slot.parent.mkdir(parents=True)
    for jobs in (reconciles, ingests):
        head = warehouse.head()
        # Held until all wait for it, so that they meet.
        with slot.open("a") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            processes = [warehouse.start(*job, "--lock-timeout", 400) for job in jobs]
            for process in processes:
                await_opening(process, slot)
            assert warehouse.head() == head
        for process in processes:
            finish(process)
    assert_as_if_undisturbed(warehouse, march)


def append_row(warehouse, revision_id):
    """Commits a revision of another wiki through PyIceberg, and returns its row."""
    table = warehouse.table()
    row = dict.fromkeys(table.schema().as_arrow().names) | {
        "source": "events",
        "wiki_id": "otherwiki",
        "event_entity": "revision",
        "event_type": "create",
        "event_timestamp": utc("2026-03-02"),
        "page_id": 1,
        "revision_id": revision_id,
    }
    file = warehouse.folder / f"{uuid.uuid4()}.parquet"
    pq.write_table(pa.Table.from_pylist([row], table.schema().as_arrow()), file)
    table.add_files([str(file)], check_duplicate_files=False)
    return row


def test_another_engines_commits_during_a_run_are_kept(february, march):
    with stepping(february, *INGEST, *recording.MARCH) as run:
        added = [append_row(february, 1)]
        run.step_past_publication()
        run.step_until_staged()
        added.append(append_row(february, 2))
        result = run.finish()
    assert result.stderr.count("another engine committed during the run") == 2
    assert_as_if_undisturbed(february, march, added)


@pytest.mark.parametrize(("retries", "attempts"), [(None, 10), (1, 2)])
def test_a_run_gives_way_to_an_engine_that_keeps_committing(february, march, retries, attempts):
    if retries:
        with february.table().transaction() as change:
            change.set_properties({"commit.retry.num-retries": str(retries)})
    added = []
    with stepping(february, *INGEST, *recording.MARCH) as run:
        for attempt in range(attempts):
            run.step_until(lambda: not staged(february))
            run.step_until_staged()
            added.append(append_row(february, attempt + 1))
        assert "other engines keep committing" in run.finish(code=75).stderr
    assert_same_rows(february.rows(row_filter="source = 'events'"), added)
    february.run(*INGEST, *recording.MARCH)
    assert_as_if_undisturbed(february, march, added)


def require_column(table):
    change = table.update_schema(allow_incompatible_changes=True)
    change.add_column("note", StringType(), required=True).commit()


def drop_added_column(table):
    table.update_schema().delete_column("note").commit()


def rename_column(table):
    table.update_schema().rename_column("revision_tags", "labels").commit()


def rename_column_back(table):
    table.update_schema().rename_column("labels", "revision_tags").commit()


def partition_by_wiki(table):
    table.update_spec().add_identity("wiki_id").commit()


def partition_by_month_alone(table):
    table.update_spec().remove_field("wiki_id").commit()


@pytest.mark.parametrize(
    ("change", "undo", "name", "advance"),
    [
        (require_column, drop_added_column, "note", SteppedRun.step_past_publication),
        (rename_column, rename_column_back, "labels", None),
        (partition_by_wiki, partition_by_month_alone, "wiki_id", None),
        (partition_by_wiki, partition_by_month_alone, "wiki_id", SteppedRun.step_until_staged),
    ],
)
def test_a_change_of_layout_is_refused_until_undone(february, march, change, undo, name, advance):
    if advance:
        with stepping(february, *INGEST, *recording.MARCH) as run:
            advance(run)
            change(february.table())
            head = february.head()
            assert name in run.finish(code=1).stderr
    else:
        february.run(*INGEST, *FIRST_DAYS)
        change(february.table())
        head = february.head()
    for job in (INGEST, RECONCILE):
        assert name in february.run(*job, code=1).stderr
    assert february.head() == head

    undo(february.table())
    february.run(*INGEST, *recording.MARCH)
    assert_as_if_undisturbed(february, march)
