"""--memory-limit holds however many rows a run patches, and does not change the rows.

With -s it prints its figures. MWHIST_LONG_PAGE sets the number of rows.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import made_events, recording
from support.compare import assert_same_rows
from support.naive_model import PARTS
from support.warehouse import PROGRAM, Warehouse

MEGABYTE = 1 << 20
LIMIT = 256 * MEGABYTE
# Held all at once, patches to this many rows take half as much again as the limit.
REVISIONS = int(os.environ.get("MWHIST_LONG_PAGE", "400000"))
PAUSE = timedelta(seconds=timedelta(days=365) // REVISIONS // timedelta(seconds=1))
FIRST_EDIT = made_events.utc("2025-01-01")
NOON = made_events.utc("2026-03-01T12:00:00")

# A child's peak memory starts from its parent's, so a small process stands between.
METER = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
read = open("/proc/self/io").read().split()[1]
print(usage.ru_maxrss * 1024, read, usage.ru_utime + usage.ru_stime)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass
class Usage:
    peak_bytes: float
    bytes_read: float
    cpu_seconds: float


def measure(warehouse, limit, *args):
    command = [PROGRAM, *warehouse.arguments(), "--threads=2", f"--memory-limit={limit}B", *args]
    done = subprocess.run(
        [sys.executable, "-S", "-c", METER, *map(str, command)],
        cwd=warehouse.folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return Usage(*map(float, done.stdout.split()))


def run_within_limit(warehouse, *args):
    usage = measure(warehouse, LIMIT, *args)
    print(f"{args[0]}: {usage.peak_bytes / MEGABYTE:.0f} MB, {usage.cpu_seconds:.1f} CPU seconds")
    assert usage.peak_bytes <= 1.2 * LIMIT


def reconcile_one_page(warehouse, revisions):
    """Gives it a baseline whose only page was edited steadily for a year, always to new content."""
    ids = range(1, revisions + 1)
    constants = {
        "wiki_db": "alphawiki",
        "event_entity": "revision",
        "event_type": "create",
        "event_user_text_historical": "Alice",
        "page_id": 1,
        "page_title_historical": "Sandbox",
    }
    start, pause = int(FIRST_EDIT.timestamp()), PAUSE.seconds
    columns = {name: pa.repeat(value, revisions) for name, value in constants.items()} | {
        "event_timestamp": pa.array([start + pause * id for id in ids], pa.timestamp("s")),
        "revision_id": ids,
        "revision_parent_id": range(revisions),
        "revision_text_sha1": [f"hash{id}" for id in ids],
    }
    pq.write_table(pa.table(columns), warehouse.folder / "snapshot.parquet")
    warehouse.reconcile("2026-02", "snapshot.parquet", "--assume-complete")


@pytest.fixture(scope="module")
def long_page_and_copy(tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("long-page"))
    reconcile_one_page(warehouse, REVISIONS)
    return warehouse, shutil.copytree(warehouse.path, warehouse.folder / "copy")


@pytest.fixture
def long_page(long_page_and_copy):
    """Iceberg's paths are absolute, so the copy is put back in the same place."""
    warehouse, copy = long_page_and_copy
    shutil.rmtree(warehouse.path)
    shutil.copytree(copy, warehouse.path)
    return warehouse


def page_event(kind, time, revision, performer=made_events.ALICE):
    page = {"page_id": 1, "page_title": "Sandbox", "namespace_id": 0}
    revision = {"rev_dt": made_events.spell(time)} | revision
    meta = made_events.meta(max(time, NOON), f"{kind}-{revision['rev_id']}")
    return made_events.page_change(meta, "alphawiki", kind, time, page, revision, performer)


def write(warehouse, *events):
    return recording.write_events(warehouse.folder / "events.json", events)


def write_tags(warehouse, revisions):
    row = {"wiki_id": "alphawiki", "page_id": 1, "revision_id": -1, "event_timestamp": FIRST_EDIT}
    line = json.dumps(made_events.tagging(row, ["mw-reverted"], "2026-03-01T12:00:00"))
    before, after = line.split(": -1,")
    file = warehouse.folder / "tags.json"
    with file.open("w") as out:
        out.writelines(f"{before}: {id},{after}\n" for id in range(1, revisions + 1))
    return file


def count(warehouse, condition):
    return warehouse.sql(f"SELECT count(*) AS n FROM history WHERE {condition}")[0]["n"]


def test_suppressing_a_long_page_and_reading_it(long_page):
    flags = {"rev_id": REVISIONS} | made_events.visibility_flags(PARTS)
    run_within_limit(long_page, "ingest", write(long_page, page_event("delete", NOON, flags, None)))
    assert count(long_page, "page_is_deleted AND len(revision_deleted_parts) = 3") == REVISIONS

    run_within_limit(long_page, "changes", "--since=2026-03-01", "--json")
    run_within_limit(long_page, "export", "public.parquet")
    exported = pq.read_table(long_page.folder / "public.parquet")
    assert exported["page_title_historical"].null_count == len(exported) == REVISIONS + 1


def test_exporting_a_long_page_whose_authors_are_hidden(long_page):
    """Once the page is restored, each revision still hides its author from the rows near it."""
    flags = {"rev_id": REVISIONS} | made_events.visibility_flags(PARTS)
    suppression = page_event("delete", NOON, flags, None)
    restoration = page_event("undelete", NOON + timedelta(hours=1), {"rev_id": REVISIONS})
    run_within_limit(long_page, "ingest", write(long_page, suppression, restoration))
    run_within_limit(long_page, "export", "public.parquet")
    exported = pq.read_table(long_page.folder / "public.parquet")
    assert exported["event_user_text_historical"].drop_null().to_pylist() == ["Alice"]
    assert exported["page_title_historical"].null_count == 0


@pytest.mark.parametrize("after", [REVISIONS + 1, REVISIONS - 10], ids=["appended", "late"])
def test_reverting_a_long_page(long_page, after):
    time = FIRST_EDIT + after * PAUSE + timedelta(seconds=1)
    revert = {"rev_id": REVISIONS + 1, "rev_parent_id": REVISIONS, "rev_sha1": "hash1"}
    run_within_limit(long_page, "ingest", write(long_page, page_event("edit", time, revert)))
    reverted = count(long_page, f"revision_first_identity_reverting_revision_id = {REVISIONS + 1}")
    assert reverted == min(after, REVISIONS) - 1


@pytest.mark.more
def test_restoring_a_long_page_into_another(long_page):
    deletion = page_event("delete", NOON, {"rev_id": REVISIONS})
    restoration = page_event("undelete", NOON + timedelta(hours=1), {"rev_id": REVISIONS})
    restoration["page"]["page_id"] = 2
    run_within_limit(long_page, "ingest", write(long_page, deletion, restoration))
    assert count(long_page, "revision_id > 0 AND page_id = 2 AND NOT page_is_deleted") == REVISIONS
    long_page.run("check")


def test_tagging_old_rows_and_replaying_that(long_page):
    run_within_limit(long_page, "ingest", write_tags(long_page, REVISIONS))
    assert count(long_page, "revision_tags = ['mw-reverted']") == REVISIONS
    run_within_limit(
        long_page, "reconcile", "snapshot.parquet", "--snapshot=2026-02", "--assume-complete"
    )
    assert count(long_page, "revision_tags = ['mw-reverted']") == REVISIONS
    long_page.run("check")


def test_a_snapshot_whose_one_month_fills_the_limit_several_times(warehouse):
    size = (f"--rows={3 * REVISIONS}", "--wikis=1", "--months=1", "--days=0")
    snapshot = warehouse.json("simulate", "sim", *size)["snapshot"]
    run_within_limit(warehouse, "reconcile", snapshot["path"], "--snapshot=2025-12")
    assert count(warehouse, "true") == snapshot["rows"]


def test_spilled_input_is_read_a_fixed_number_of_times(tmp_path):
    def bytes_read(tags):
        warehouse = Warehouse(tmp_path / str(tags))
        return measure(warehouse, MEGABYTE, "ingest", write_tags(warehouse, tags)).bytes_read

    fixed = bytes_read(1)
    assert bytes_read(80_000) - fixed < 5 * (bytes_read(20_000) - fixed)


def test_a_day_in_many_steps_gives_the_same_rows(tmp_path):
    Warehouse(tmp_path).run("simulate", "sim", "--rows=20000", "--days=1")
    tables = []
    for limit in ("4GB", "1MB"):
        warehouse = Warehouse(tmp_path / limit)
        warehouse.reconcile("2025-12", tmp_path / "sim/history/snapshot=2025-12")
        warehouse.run("ingest", tmp_path / "sim/events", f"--memory-limit={limit}")
        tables.append(warehouse.rows())
    assert_same_rows(*tables)
