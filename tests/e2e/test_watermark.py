"""`row_update_dt`, and the queries by which consumers read the table incrementally."""

import pytest

from support import recording
from support.made_events import edit, tagging, utc
from support.warehouse import TABLE

SNAPSHOT_STAMP = utc("2026-02-28T23:59:59")


def ingest(warehouse, events, *args):
    warehouse.ingest(*args, events=recording.write_events(warehouse.folder / "e.jsonl", events))


def stamps(warehouse):
    """The stamp of each revision that a daily run wrote."""
    rows = warehouse.rows(row_filter="row_update_dt >= '2026-03-01T00:00:00+00:00'")
    return {row["revision_id"]: row["row_update_dt"] for row in rows}


@pytest.fixture
def old_row():
    return next(row for row in recording.projected("2026-01") if row["revision_id"])


def test_a_day_stamps_the_midnight_that_ends_it(february, old_row):
    events = [
        edit(9001, "2026-03-01T00:00:00"),
        edit(9002, "2026-03-01T23:59:59", delivered="2026-03-01T23:59:59.999999"),
        edit(9003, "2026-03-01T23:59:59", delivered="2026-03-02T00:00:00"),
        tagging(old_row, ["new"], "2026-03-03T10:00:00"),
    ]
    ingest(february, events, "--from", "2026-03-01", "--to", "2026-03-03")
    assert stamps(february) == {
        9001: utc("2026-03-02"),
        9002: utc("2026-03-02"),
        9003: utc("2026-03-03"),
        old_row["revision_id"]: utc("2026-03-04"),
    }


def test_a_backfill_takes_the_highest_stamp(february):
    events = [edit(9001, "2026-03-01T10:00:00"), edit(9005, "2026-03-05T10:00:00")]
    ingest(february, events, "--day", "2026-03-05")
    ingest(february, events, "--day", "2026-03-01")
    assert stamps(february) == {9001: utc("2026-03-06"), 9005: utc("2026-03-06")}


def test_a_run_without_days_stamps_its_latest_delivery(february):
    latest = "2026-03-04T10:00:00.250"
    ingest(february, [edit(9001, "2026-03-01"), edit(9002, "2026-03-04", delivered=latest)])
    ingest(february, [edit(9003, "2026-03-02")])
    assert stamps(february) == dict.fromkeys([9001, 9002, 9003], utc(latest))


def test_a_patch_that_changes_nothing_stamps_nothing(february, old_row):
    ingest(february, [tagging(old_row, ["new"], "2026-03-01T10:00:00")], "--day", "2026-03-01")
    ingest(february, [tagging(old_row, ["new"], "2026-03-02T10:00:00")], "--day", "2026-03-02")
    assert stamps(february) == {old_row["revision_id"]: utc("2026-03-02")}


def test_rerunning_old_days_adds_no_snapshot(february):
    february.ingest(*recording.MARCH)
    snapshots = february.table().snapshots()
    february.ingest("--from", "2026-03-02", "--to", "2026-03-04")
    february.ingest()
    assert february.table().snapshots() == snapshots


def test_a_late_reconcile_gives_the_rows_it_patches_the_highest_stamp(warehouse, old_row):
    warehouse.reconcile("2026-01")
    events = [
        tagging(old_row, ["new"], "2026-03-01T10:00:00"),
        edit(9001, "2026-03-01"),
        edit(9002, "2026-03-02"),
    ]
    ingest(warehouse, events, "--from", "2026-03-01", "--to", "2026-03-02", "--no-gate")
    warehouse.reconcile("2026-02")
    assert stamps(warehouse) == {
        old_row["revision_id"]: utc("2026-03-03"),
        9001: utc("2026-03-02"),
        9002: utc("2026-03-03"),
    }
    others = [row for row in warehouse.rows() if row["row_update_dt"] == SNAPSHOT_STAMP]
    assert len(others) == len(recording.projected("2026-02")) - 1


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "America/St_Johns"])
def test_consumers_queries_give_the_same_in_any_time_zone(march, zone):
    def query(text):
        return march.sql(text, env={"TZ": zone, "LANG": "th_TH.UTF-8"})

    rows = march.rows()
    daily = [row for row in rows if row["row_update_dt"] != SNAPSHOT_STAMP]
    assert {row["source"] for row in daily} == {"events", "snapshot"}
    since = f"SELECT *\nFROM {TABLE}\nWHERE row_update_dt >= TIMESTAMP '2026-03-01 00:00:00'"

    assert len(query(since)) == len(daily)
    assert len(query(since + " - INTERVAL 1 SECOND")) == len(rows)
    assert len(query(since + "\n  AND event_timestamp >= TIMESTAMP '2026-03-05 00:00:00'")) == sum(
        row["event_timestamp"] >= utc("2026-03-05") for row in daily
    )
    sample = query(
        f"SELECT *\nFROM {TABLE}\nWHERE source = 'snapshot'\n  AND wiki_id = 'betawiki'\nLIMIT 10"
    )
    assert [(row["source"], row["wiki_id"]) for row in sample] == [("snapshot", "betawiki")] * 10
    assert query("SELECT year(max(row_update_dt)) y, max(row_update_dt) t FROM history") == [
        {"y": 2026, "t": "2026-03-11 00:00:00+00"}
    ]
