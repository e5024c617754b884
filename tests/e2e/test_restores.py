"""A restoration gives all that was deleted under its title to the page that it restores."""

import pytest

from support import awkward_history, made_events, naive_model, recording
from support.warehouse import Warehouse

TITLE = {"page_title": "Shared", "namespace_id": 0}


def change(kind, hour, page_id, id, sha1="", parent=0, made_at=None, day="2026-03-01"):
    time, made = (made_events.utc(f"{day}T{h:02}:00:00") for h in (hour, made_at or hour))
    revision = {"rev_id": id, "rev_dt": made_events.spell(made), "rev_parent_id": parent}
    return made_events.page_change(
        made_events.meta(time, f"{kind}-{page_id}-{hour}"), "alphawiki", kind, time,
        TITLE | {"page_id": page_id}, revision | {"rev_sha1": sha1}, made_events.ALICE,
    )  # fmt: skip


FIRST_PAGE = [
    change("create", 8, 1, 11, "a"),
    change("edit", 9, 1, 12, "b", parent=11),
    change("delete", 10, 1, 12, made_at=9),
]
SECOND_PAGE = [change("create", 11, 2, 13, "a"), change("undelete", 12, 2, 13, made_at=11)]
JOINED = [(11, 2, False, None, False), (12, 2, False, 13, False), (13, 2, False, None, True)]


def ingest(warehouse, *events):
    warehouse.ingest(events=recording.write_events(warehouse.folder / "events.json", events))


def revisions(warehouse):
    """Each one's id and page, whether it is deleted, what reverted it, and whether it reverts."""
    columns = ["revision_id", "page_id", "revision_is_deleted_by_page_deletion"]
    columns += ["revision_first_identity_reverting_revision_id", "revision_is_identity_revert"]
    rows = warehouse.rows(row_filter="event_entity = 'revision'")
    return sorted(tuple(row[name] for name in columns) for row in rows)


@pytest.mark.parametrize("direction", [1, -1], ids=["forwards", "backwards"])
def test_a_page_deleted_created_anew_and_restored_has_one_history(warehouse, direction):
    for event in [*FIRST_PAGE, *SECOND_PAGE][::direction]:
        ingest(warehouse, event)
    assert revisions(warehouse) == JOINED


def test_a_history_merge_within_one_second(warehouse):
    merge = [change("delete", 12, 1, 12, made_at=9), *SECOND_PAGE]
    ingest(warehouse, *FIRST_PAGE[:2], *merge)
    assert revisions(warehouse) == JOINED


def test_what_the_baseline_has_as_deleted_joins_too_until_a_late_event_takes_it_back(tmp_path):
    warehouse = Warehouse(tmp_path)
    old = [
        change("create", 8, 1, 11, "a", day="2026-02-01"),
        change("edit", 9, 1, 12, "b", parent=11, day="2026-02-01"),
        change("delete", 10, 1, 12, made_at=9, day="2026-02-01"),
    ]
    rows = naive_model.expected_table({}, old, {})
    file = awkward_history.write_wide_table(tmp_path / "february.parquet", rows)
    warehouse.reconcile("2026-02", file, "--assume-complete")
    ingest(warehouse, *SECOND_PAGE)
    assert revisions(warehouse) == JOINED

    ingest(warehouse, change("undelete", 1, 1, 12))
    apart = [(11, 1, False, None, False), (12, 1, False, None, False), (13, 2, False, None, False)]
    assert revisions(warehouse) == apart
    warehouse.run("check")
