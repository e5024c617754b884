"""The tables of pages and users. tests/e2e/test_invariant.py holds them to the invariant."""

import shutil
from collections import defaultdict
from datetime import datetime
from operator import contains

import pyarrow.parquet as pq
import pytest

from support import made_events, naive_model, readings, recording
from support.compare import assert_same_rows
from support.made_events import utc
from support.naive_readings import Reading
from support.state import KEYS, assert_same_state, state
from support.warehouse import TABLE, Warehouse

PAGE_COLUMNS = [
    *("page_title", "page_namespace", "page_namespace_is_content", "page_is_redirect"),
    *("page_is_deleted", "page_creation_timestamp", "page_first_edit_timestamp"),
]
USER_COLUMNS = [
    *("user_text", "user_central_id", "user_groups", "user_is_bot_by", "user_blocks"),
    *("user_is_temporary", "user_is_created_by_self", "user_is_created_by_system"),
    *("user_registration_timestamp", "user_creation_timestamp", "user_first_edit_timestamp"),
]


def as_in_wide_table(row, columns):
    return [
        f"{row[name]:%Y-%m-%d %H:%M:%S}.0" if isinstance(row[name], datetime) else row[name]
        for name in columns
    ]


def present_day(month, key, columns):
    """For each page or user, the values on its rows of the wide table. The first column is set."""
    found = defaultdict(list)
    for row in pq.read_table(recording.history(month)).to_pylist():
        if row[key] and row[columns[0]] and row["event_timestamp"]:
            found[row["wiki_db"], row[key]].append([row[name] for name in columns])
    return found


def change(kind, id, time, page=1, title="Oak", editor=made_events.ALICE, **of_page):
    time = utc(f"2026-03-01T{time}")
    revision = {"rev_id": id, "rev_parent_id": id - 1, "rev_dt": made_events.spell(time)}
    page = {"page_id": page, "page_title": title, "namespace_id": 0, **of_page}
    meta = made_events.meta(time, f"{kind}-{id}")
    return made_events.page_change(
        meta, "alphawiki", kind, time, page, revision | {"editor": editor}, editor
    )


def ingest(warehouse, *events):
    warehouse.ingest(events=recording.write_events(warehouse.folder / "events.json", events))


def head(warehouse, kind):
    return warehouse.table(f"{TABLE}_{kind}").current_snapshot()


@pytest.mark.parametrize("form", [recording.history, recording.dumps])
def test_a_baseline_gives_the_wide_tables_present_day(warehouse, form):
    warehouse.reconcile("2026-03", form("2026-03"))
    for kind, columns in (("pages", PAGE_COLUMNS), ("users", USER_COLUMNS)):
        rows, expected = state(warehouse, kind), present_day("2026-03", KEYS[kind], columns)
        assert len(expected) > 150
        for key, values in expected.items():
            found = as_in_wide_table(rows[key], columns)
            assert all(map(contains, zip(*values, strict=True), found)), (found, values)
    pages = state(warehouse, "pages")
    # The rebuild gives this page a deleted and a live history.
    assert pages["alphawiki", 116]["page_start_timestamp"] == utc("2026-02-28T23:56:45")
    deletions = defaultdict(list)
    for row in recording.projected("2026-03"):
        if row["event_type"] == "delete":
            deletions[row["wiki_id"], row["page_id"]].append(row["event_timestamp"])
    for key, page in pages.items():
        last = max(deletions[key], default=None) if page["page_is_deleted"] else None
        assert page["page_deletion_timestamp"] == last


def test_events_bring_it_close_to_the_next_snapshot(march, warehouse):
    warehouse.reconcile("2026-03")

    def differing(kind, *columns):
        fresh, later = state(march, kind), state(warehouse, kind)
        return sum(
            [fresh.get(key, {}).get(name) for name in columns] != [row[name] for name in columns]
            for key, row in later.items()
        ), len(later)

    assert differing("pages", "page_title", "page_namespace", "page_is_deleted") == (0, 459)
    assert differing("users", "user_text", "user_is_bot_by") == (1, 174)


@pytest.mark.parametrize("order", [[0, 1, 2], [0, 2, 1], [2, 1, 0]])
def test_the_latest_revision_tells_whether_a_page_is_a_redirect(warehouse, order):
    events = [
        change("create", 1, "10:00:00", is_redirect=False),
        change("edit", 2, "11:00:00", is_redirect=True),
        change("edit", 3, "12:00:00", is_redirect=False),
    ]
    for count, index in enumerate(order, 1):
        ingest(warehouse, events[index])
        page = state(warehouse, "pages")["alphawiki", 1]
        assert page["page_is_redirect"] == (max(order[:count]) == 1)
    assert page["page_first_edit_timestamp"] == utc("2026-03-01T10:00:00")


def test_a_page_is_moved_deleted_and_restored(warehouse):
    ingest(warehouse, change("create", 1, "10:00:00"), change("move", 2, "11:00:00", title="Elm"))
    ingest(warehouse, change("delete", 2, "12:00:00", title="Elm"))
    [page] = warehouse.sql("SELECT page_title, hour(page_deletion_timestamp) AS hour FROM pages")
    assert page == {"page_title": "Elm", "hour": 12}
    ingest(warehouse, change("undelete", 2, "13:00:00", title="Elm"))
    page = state(warehouse, "pages")["alphawiki", 1]
    assert (page["page_is_deleted"], page["page_deletion_timestamp"]) == (False, None)


def test_an_edit_shows_its_editors_present_name_and_groups(warehouse):
    bot = made_events.ALICE | {"user_text": "Helper", "groups": ["user", "bot"]}
    ingest(warehouse, change("edit", 3, "12:00:00"))
    ingest(warehouse, change("edit", 2, "11:00:00", editor=bot))
    user = state(warehouse, "users")["alphawiki", 7]
    assert (user["user_text"], user["user_is_bot_by"]) == ("Alice", [])
    assert user["user_was_ever_in_bot_group"]
    assert user["user_first_edit_timestamp"] == utc("2026-03-01T11:00:00")
    assert user["user_is_created_by_self"] is None


@pytest.mark.parametrize("reading_first", [True, False])
def test_an_event_takes_the_place_of_its_reading(warehouse, reading_first):
    time, user = utc("2026-03-01T10:00:00"), made_events.ALICE
    meta = made_events.meta(time, "new")
    event = made_events.user_change(meta, "alphawiki", "create", time, user, is_autocreate=True)
    [(row, _)] = naive_model.Wiki("alphawiki", None, [event], {}).user_rows()
    row |= {"event_timestamp": utc("2026-03-01T09:59:58"), "user_is_created_by_self": True}
    steps = [
        lambda: readings.load(warehouse, [Reading(time, row | {"source": "snapshot"}, 5, 0)]),
        lambda: ingest(warehouse, event),
    ]
    for step in steps if reading_first else steps[::-1]:
        step()
    found = state(warehouse, "users")["alphawiki", 7]
    assert (found["user_creation_timestamp"], found["user_is_created_by_self"]) == (time, False)


def test_a_run_writes_only_what_changes(warehouse):
    pages = range(1, 3001)
    ingest(warehouse, *(change("edit", id, "10:00:00", page=id) for id in pages))
    before = head(warehouse, "pages")
    ingest(warehouse, *(change("edit", 5000 + id, "11:00:00", page=id) for id in pages))
    assert head(warehouse, "pages") == before
    ingest(warehouse, change("move", 9000, "12:00:00", page=5, title="Elm"))
    summary = head(warehouse, "pages").summary
    assert (summary["added-records"], summary["added-position-deletes"]) == ("1", "1")
    assert state(warehouse, "pages")["alphawiki", 5]["page_title"] == "Elm"

    with warehouse.table().transaction() as properties:
        properties.set_properties({"write.merge.mode": "copy-on-write"})
    ingest(warehouse, change("move", 9001, "13:00:00", page=6, title="Ash"))
    assert head(warehouse, "pages").summary["total-delete-files"] == "0"
    assert len(state(warehouse, "pages")) == len(pages)


def test_rollback_tags_and_maintenance_take_the_state_along(february, march, tmp_path):
    original = Warehouse(tmp_path / "original")
    original.reconcile("2026-02")
    february.run("tag", "baseline")
    february.ingest(*recording.MARCH)
    snapshots = len(february.table(f"{TABLE}_users").snapshots())
    february.run("maintain", "rewrite-data-files", "--rewrite-all")
    february.run("maintain", "rewrite-data-files", "--rewrite-all")
    compacted = head(february, "pages")
    assert compacted.summary.operation.value == "replace"
    for _ in range(2):
        february.run("maintain", "expire-snapshots", "--older-than=0s")
    assert head(february, "pages").snapshot_id == compacted.snapshot_id
    assert len(february.table(f"{TABLE}_users").snapshots()) <= 3 < snapshots
    assert_same_state(february, march)

    query = "FROM page_state ORDER BY ALL"
    assert february.sql(query, "--at=baseline") == original.sql(query) != february.sql(query)
    february.run("rollback", "baseline")
    assert_same_state(february, original)
    february.ingest(*recording.MARCH)
    assert_same_state(february, march)
    february.run("check")


def test_the_next_run_follows_another_engines_rollback(february, march):
    baseline = february.head()
    february.reconcile("2026-03")
    february.table().manage_snapshots().rollback_to_snapshot(baseline).commit()
    assert february.sql("SELECT max(page_id) < 1000 AS known FROM page_state") == [{"known": True}]
    february.ingest(*recording.MARCH)
    assert_same_state(february, march)


def test_a_lost_state_table_is_worked_out_again(february, march):
    february.ingest("--from=2026-03-01", "--to=2026-03-05")
    february.catalog().drop_table(f"{TABLE}_pages")
    shutil.rmtree(next(february.path.glob("*/*_pages")))
    assert "next ingest or reconcile" in february.run("sql", "FROM pages", code=1).stderr
    assert february.json("check", code=1)["findings"][0]["kind"] == "missing-state"
    assert "_pages has lost its rows" in february.ingest("--day=2026-03-06").stderr
    february.ingest("--from=2026-03-07", "--to=2026-03-10")
    assert_same_rows(state(february, "users").values(), state(march, "users").values())
    assert state(february, "pages").keys() == state(march, "pages").keys()
    february.run("check")


def test_a_reconcile_heals_a_lost_file_of_the_state(february):
    for file in february.path.glob("**/*_users/data/*.parquet"):
        file.unlink()
    [finding] = february.json("check", code=1)["findings"]
    assert (finding["kind"], "reconcile" in finding["remedy"]) == ("missing-file", True)
    february.reconcile("2026-02")
    assert february.json("check")["ok"]


def test_a_state_table_is_not_changed_on_its_own(february):
    pages, before = f"--table={TABLE}_pages", head(february, "pages")
    assert "roll back" in february.run("rollback", pages, before.snapshot_id, code=2).stderr
    old_rows = ("delete-old-rows", "--older-than=0s", "--column=page_creation_timestamp")
    february.run("maintain", *old_rows, pages)
    assert head(february, "pages") == before


def test_another_table_of_that_name_is_left_alone(warehouse):
    catalog = warehouse.catalog()
    catalog.create_namespace("wmf_mediawiki")
    schema = pq.read_schema(recording.FOLDER / "projected/2026-01.parquet")
    catalog.create_table(f"{TABLE}_users", schema.empty_table().select(["wiki_id"]).schema)
    assert "rename it if it is another table" in warehouse.reconcile("2026-01", code=1).stderr
    assert head(warehouse, "users") is None
