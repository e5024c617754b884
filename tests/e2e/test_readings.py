"""Rows read from a wiki, beside its events. test_invariant.py tries them in every order."""

import tarfile
from collections import Counter
from datetime import timedelta

from support import made_events, readings, recording
from support.compare import assert_same_rows
from support.naive_readings import Reading
from support.warehouse import TABLE, Warehouse

NOON = made_events.utc("2026-03-20T12:00:00")


def revisions_of(warehouse):
    return warehouse.rows(row_filter="event_entity = 'revision'")


def log_kinds(warehouse):
    entries = warehouse.rows(f"{TABLE}_ledger", row_filter="section = 'log'")
    return Counter(entry["kind"] for entry in entries)


def test_reading_again_what_is_unchanged_changes_no_row(february):
    february.ingest("--day=2026-03-01")
    before = february.rows()
    # The wiki lists tags in an order of its own.
    rows = [row | {"revision_tags": sorted(row["revision_tags"] or []) or None} for row in before]
    # Where the monthly rebuild has lost a live page, a reading would correct it.
    rows = [
        row
        for row in rows
        if row["revision_id"]
        and (row["revision_is_deleted_by_page_deletion"] or row["page_is_deleted"] is False)
    ]
    readings.load(february, [Reading(NOON, row) for row in rows])
    logged = log_kinds(february)
    readings.load(february, [Reading(NOON + timedelta(minutes=1), row) for row in rows])
    assert_same_rows(february.rows(), before)
    assert log_kinds(february) - logged == {"revision_reading": len(rows)}


def test_a_deleted_revisions_reading_neither_moves_it_nor_shows_its_comment(february):
    row = next(r for r in revisions_of(february) if r["revision_deleted_parts"] == ["comment"])
    read = {"page_id": 9001, "revision_deleted_parts": ["user"], "page_is_deleted": True}
    read["revision_is_deleted_by_page_deletion"] = True
    readings.load(february, [Reading(NOON, row | read)])
    key = f"wiki_id = '{row['wiki_id']}' AND revision_id = {row['revision_id']}"
    [now] = february.rows(row_filter=key)
    assert now["revision_is_deleted_by_page_deletion"]
    assert (now["page_id"], now["revision_deleted_parts"]) == (row["page_id"], ["comment", "user"])


def test_a_logged_deletion_whose_performer_is_hidden_is_no_suppression(warehouse):
    events = recording.write_events(
        warehouse.folder / "events.json", [made_events.edit(1, "2026-03-20T10:00:00")]
    )
    warehouse.ingest(events=events)
    [edit] = warehouse.rows()
    deletion = {name: value if name.startswith("page_") else None for name, value in edit.items()}
    deletion |= {"wiki_id": "alphawiki", "event_entity": "page", "event_type": "delete"}
    readings.load(warehouse, [Reading(NOON, deletion | {"event_timestamp": NOON}, log_id=5)])
    pages = warehouse.sql("SELECT page_title, page_is_deleted FROM pages")
    assert pages == [{"page_title": "Page_1", "page_is_deleted": True}]
    assert len(warehouse.sql("FROM masked(history) WHERE page_title_historical = 'Page_1'")) == 2


def test_the_events_rows_of_an_earlier_release_stand_for_their_readings(tmp_path, monkeypatch):
    stored = Warehouse(tmp_path)
    with tarfile.open(recording.ROOT / "tests/stored/format-1.tar.xz") as files:
        files.extractall(stored.folder, filter="data")
    monkeypatch.chdir(stored.folder)
    others = "source = 'events' AND event_entity != 'revision'"
    before = stored.rows(row_filter=others)
    assert {"move", "delete", "create", "altergroups"} <= {row["event_type"] for row in before}
    read = [
        Reading(NOON, row | {"event_timestamp": row["event_timestamp"] + timedelta(seconds=1)}, id)
        for id, row in enumerate(before, start=1)
    ]
    readings.load(stored, read)
    assert_same_rows(stored.rows(row_filter=others), before)
