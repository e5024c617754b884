"""The program against what Wikimedia's own monthly job made of a real MediaWiki's history."""

import re
from collections import Counter

import pytest

from support import recording
from support.compare import assert_same_rows
from support.naive_model import delivered, month_end
from support.score import Score, identity, scores


@pytest.mark.parametrize("form", [recording.history, recording.dumps])
def test_each_reconcile_gives_the_monthly_projection(warehouse, form):
    for month in recording.MONTHS:
        warehouse.reconcile(month, form(month))
        assert_same_rows(warehouse.rows(), recording.projected(month), context=month)


def test_a_reconcile_of_one_wiki_leaves_the_other(warehouse):
    warehouse.reconcile("2026-01")
    warehouse.reconcile("2026-02", recording.dumps("2026-02") / "betawiki")
    expected = [row for row in recording.projected("2026-01") if row["wiki_id"] == "alphawiki"]
    expected += [row for row in recording.projected("2026-02") if row["wiki_id"] == "betawiki"]
    assert_same_rows(warehouse.rows(), expected)


def test_a_reconcile_replaces_the_events_of_its_month(february):
    february.ingest(*recording.MARCH)
    february.reconcile("2026-03")
    assert_same_rows(february.rows(), recording.projected("2026-03"))


@pytest.mark.parametrize(
    ("baseline", "rebuild", "least"),
    [
        (
            "2026-02",
            "2026-03",
            [(635, 627, 539), (139, 123, 100), (30, 20, 20), (4228, 4227, 4035)],
        ),
        (
            "2026-01",
            "2026-02",
            [(2015, 1989, 1597), (463, 425, 339), (111, 63, 60), (2212, 2185, 2057)],
        ),
    ],
)
def test_fresh_rows_come_close_to_the_next_rebuild(warehouse, baseline, rebuild, least):
    events = [event for event in recording.events() if delivered(event) < month_end(rebuild)]
    warehouse.reconcile(baseline)
    warehouse.ingest(events=recording.write_events(warehouse.folder / "events.jsonl", events))
    rows = warehouse.rows()

    reached = scores(rows, recording.projected(rebuild), month_end(baseline))
    for (part, score), floor in zip(reached.items(), map(Score._make, least), strict=True):
        assert score.expected == floor.expected, part
        assert score.found >= floor.found, part
        assert score.identical >= floor.identical, part

    revisions = Counter(identity(row) for row in rows if row["event_entity"] == "revision")
    assert max(revisions.values()) == 1
    fresh = {identity(r) for r in rows if r["source"] == "events" and r["revision_id"]}
    assert fresh <= set(map(identity, recording.projected(rebuild)))


def test_the_table_has_the_projections_columns_each_with_a_comment(march):
    table = march.table()
    fields = table.schema().fields
    assert [field.name for field in fields] == list(recording.projected("2026-02")[0])
    assert all(field.doc for field in fields)
    times = [str(field.field_type) for field in fields if "timestamp" in str(field.field_type)]
    assert times == ["timestamptz"] * 3
    [partition] = table.spec().fields
    assert str(partition.transform) == "month"
    assert table.schema().find_column_name(partition.source_id) == "event_timestamp"
    assert table.metadata.format_version == 2
    assert list(table.refs()) == ["main"]


def test_control_map_holds_a_delivery_time_for_each_stream_that_wrote_the_row(march):
    times = {delivered(event) for event in recording.events()}
    streams = Counter()
    for row in march.rows():
        if row["source"] == "snapshot":
            assert row["control_map"] is None
            continue
        control = dict(row["control_map"])
        streams.update(control.keys())
        assert ("user_change" if row["event_entity"] == "user" else "page_change") in control
        assert "tags" in control or not row["revision_tags"]
        for text in control.values():
            assert re.fullmatch(r"2026-03-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z", text)
            assert delivered({"meta": {"dt": text}}) in times
    assert set(streams) == {"page_change", "tags", "visibility", "user_change"}
