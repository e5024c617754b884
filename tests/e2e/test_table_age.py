"""What the passing of time, and of many runs, does to a table."""

import datetime as dt
import json
import os
import time

import pytest

from support import made_events
from support.foreign import DAY_MS, edit_metadata, local, read_metadata, shift_times
from support.warehouse import TABLE

COUNT = "SELECT count(*) AS n FROM history"


def times_of(table):
    metadata = read_metadata(table)
    dated = [*metadata["snapshots"], *metadata["snapshot-log"], *metadata["metadata-log"]]
    return [entry["timestamp-ms"] for entry in dated] + [metadata["last-updated-ms"]]


def test_a_snapshot_ages_only_once_it_is_replaced(february):
    february.ingest("--day", "2026-03-01")
    shift_times(february.table(), -6)
    reader, rows = february.table().scan(), len(february.rows())
    head = february.head()
    february.run("maintain", "rewrite-data-files", "--rewrite-all")
    assert february.json("maintain")["results"][3]["expired_snapshots"] == 1
    assert len(reader.to_arrow()) == rows
    february.run("rollback", head)


def test_a_snapshot_whose_successor_has_expired_is_not_taken_for_old(february):
    baseline = february.head()
    shift_times(february.table(), -100)
    february.ingest("--day", "2026-03-01")
    successor = february.head()
    february.ingest("--day", "2026-03-02")
    february.run("maintain", "expire-snapshots", "--snapshot-ids", successor)
    february.run("maintain", "expire-snapshots")
    assert february.table().snapshot_by_id(baseline)
    shift_times(february.table(), -6)
    february.run("maintain", "expire-snapshots")
    assert not february.table().snapshot_by_id(baseline)


def test_a_snapshot_that_was_just_rolled_back_from_is_kept(february):
    baseline = february.head()
    february.ingest("--day", "2026-03-01")
    day = february.head()
    shift_times(february.table(), -6)
    february.table().manage_snapshots().rollback_to_snapshot(baseline).commit()
    february.run("maintain", "expire-snapshots")
    assert february.table().snapshot_by_id(day)
    shift_times(february.table(), -6)
    february.run("maintain", "expire-snapshots")
    assert not february.table().snapshot_by_id(day)


@pytest.mark.parametrize("files_too", [False, True], ids=["the program's clock", "the machine's"])
def test_a_run_under_a_clock_that_is_years_ahead_is_dated_back(february, files_too):
    started = time.time() * 1000
    february.ingest("--day", "2026-03-01")
    for name in (TABLE, f"{TABLE}_ledger"):
        shift_times(february.table(name), 3000, since=started)
        if files_too:
            ahead = time.time() + 3000 * 86_400
            os.utime(local(february.table(name).metadata_location), (ahead, ahead))

    assert "by a clock that was ahead" in february.ingest("--day", "2026-03-02").stderr
    now = dt.datetime.now(dt.UTC)
    for name in (TABLE, f"{TABLE}_ledger"):
        assert max(times_of(february.table(name))) <= now.timestamp() * 1000
    for at in ("now", now.isoformat()):
        assert february.sql(COUNT, "--at", at) == february.sql(COUNT)
    february.run("maintain", "expire-snapshots", "--older-than", "0s")
    assert len(february.table().snapshots()) == 1


@pytest.mark.parametrize(("days", "of_all"), [(3000, True), (10, False)])
def test_a_clock_that_is_behind_changes_no_date(february, days, of_all):
    started = time.time() * 1000
    february.ingest("--day", "2026-03-01")
    table = february.table()
    shift_times(table, days, since=0 if of_all else started)
    ahead = time.time() + days * 86_400
    os.utime(local(table.metadata_location), (ahead, ahead))
    before = read_metadata(table)["snapshots"]
    assert not february.run("tag", "kept").stderr
    assert read_metadata(february.table())["snapshots"] == before
    assert before[-1]["timestamp-ms"] > time.time() * 1000 + DAY_MS


def ingest_one_row_days(warehouse, first, last):
    def edit(number):
        time = made_events.utc("2020-01-01T10:00") + dt.timedelta(days=number)
        page = {"page_id": number, "page_title": "P", "namespace_id": 0}
        revision = {"rev_id": number, "rev_dt": made_events.spell(time)}
        meta = made_events.meta(time, str(number))
        return made_events.page_change(meta, "awiki", "edit", time, page, revision)

    events = [edit(number) for number in range(first, last + 1)]
    path = warehouse.folder / "days.jsonl"
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    days = ("--from", events[0]["dt"][:10], "--to", events[-1]["dt"][:10])
    warehouse.run("ingest", path, *days, "--streams", "page_change")


def test_old_metadata_files_go_unless_the_owner_wants_them(warehouse):
    def versions():
        """Of the history table, the companion, the pages and the users."""
        folders = sorted(warehouse.path.rglob("metadata"))
        return [len(list(folder.glob("*.json"))) for folder in folders]

    ingest_one_row_days(warehouse, 1, 30)
    assert versions() == [21, 21, 21, 2]
    assert len(warehouse.table().snapshots()) == 30
    keep = {"write.metadata.delete-after-commit.enabled": "false"}
    edit_metadata(warehouse.table(), lambda metadata: metadata["properties"].update(keep))
    ingest_one_row_days(warehouse, 31, 32)
    assert versions() == [25, 21, 21, 2]
