import csv
import io
from functools import cache

import pytest

from support import made_events, recording
from support.plain_metrics import PlainMetrics

METRICS = sorted(path.stem for path in (recording.ROOT / "sql/metrics").iterdir())


@cache
def plain(warehouse, wikis, by):
    return PlainMetrics(warehouse.rows(), wikis, by)


def caveats(warehouse, *args):
    rows = warehouse.json("metric", *args)["rows"]
    assert all(row["is_final"] == (row["caveats"] == "") for row in rows)
    return {row["period"]: row["caveats"] for row in rows}


@pytest.mark.parametrize(
    ("wikis", "by"), [(tuple(recording.WIKIS), "month"), (("betawiki",), "day")]
)
@pytest.mark.parametrize("name", METRICS)
def test_it_equals_an_independent_calculation(march, name, wikis, by):
    rows = march.json("metric", name, "--wiki", ",".join(wikis), "--by", by)["rows"]
    expected = sorted(getattr(plain(march, wikis, by), name.replace("-", "_"))())
    assert expected
    assert [tuple(row.values())[:-2] for row in rows] == [
        pytest.approx(row, abs=1e-4) for row in expected
    ]


@pytest.mark.parametrize("name", METRICS)
def test_the_sources_spellings_change_no_value(march, name):
    """Every row is put as events would have it, hidden authors' names included."""
    respell = """
        CREATE TABLE respelled AS SELECT * REPLACE (
            nullif(revision_parent_id, 0) AS revision_parent_id,
            if(revision_parent_id > 0, revision_text_bytes_diff, NULL) AS revision_text_bytes_diff,
            nullif(revision_deleted_parts, []) AS revision_deleted_parts,
            nullif(revision_is_identity_reverted, false) AS revision_is_identity_reverted,
            if('user' IN revision_deleted_parts, 1, event_user_id) AS event_user_id,
            if('user' IN revision_deleted_parts, 'Hidden', event_user_text_historical)
                AS event_user_text_historical,
            event_user_is_temporary IS TRUE AS event_user_is_temporary,
            if(event_type = 'create', user_is_created_by_self, NULL) AS user_is_created_by_self,
            if(event_type = 'create', user_is_created_by_system, NULL) AS user_is_created_by_system
        ) FROM history;
        CREATE OR REPLACE VIEW history AS FROM respelled;"""
    script = march.run("metric", name, "--show-sql").stdout
    assert "-- Source: https://" in script
    rows = march.json("metric", name)["rows"]
    assert rows
    assert march.sql(respell + script) == [dict(list(row.items())[:-2]) for row in rows]


def test_periods_that_are_not_final_say_why(february):
    for day in ("01", "02", "04", "05", "06", "07"):
        february.ingest("--day", f"2026-03-{day}")
    february.ingest(
        "--day=2026-03-08", events=recording.EVENTS / "mediawiki.page_change.v1.jsonl.gz"
    )
    fresh = "not reconciled"
    days = caveats(february, "edits", "--by=day", "--from=2026-02-28")
    assert list(days.values()) == ["", fresh, fresh, f"gap, {fresh}", *[fresh] * 5]
    days = caveats(february, "revert-rate", "--by=day", "--from=2026-02-26")
    assert list(days.values()) == [
        *("", fresh, fresh),
        *[f"gap, {fresh}"] * 3,
        *[fresh] * 3,
        *[f"{fresh}, open window"] * 2,
    ]
    assert caveats(february, "new-registered-users", "--by=day")["2026-03-08"] == f"gap, {fresh}"
    assert "open window" in caveats(february, "retention")["2026-01-01"]
    assert caveats(february, "edits", "--from=2026-01-15", "--to=2026-04") == {
        "2026-01-01": "cut by the dates",
        "2026-02-01": "",
        "2026-03-01": f"gap, incomplete, {fresh}",
        "2026-04-01": f"incomplete, {fresh}",
    }
    assert caveats(february, "edits", "--from=2026-05") == {"2026-05-01": f"incomplete, {fresh}"}


def test_a_missing_stream_or_namespace_map_is_flagged(february):
    edits = recording.EVENTS / "mediawiki.page_change.v1.jsonl.gz"
    february.run("ingest", edits, "--day=2026-03-01")
    [row] = february.json("metric", "new-registered-users", "--from=2026-03")["rows"]
    assert (row["new_registered_users"], row["caveats"][:3]) == (None, "gap")
    other = ("--table=other.history", "active-editors-foundation", "--by=day")
    february.run("ingest", edits, "--day=2026-03-01", other[0])
    assert "unknown namespaces" in caveats(february, *other)["2026-03-01"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["active-editors"], "active-editors-foundation or active-editors-wikistats"),
        (["revertrate"], "did you mean revert-rate?"),
        (["pageviews"], "top-editors, top-pages"),
        (["edits", "--wiki=alfawiki"], "did you mean alphawiki?"),
        (["edits", "--wiki=commons"], "choose from alphawiki, betawiki"),
        (["edits", "--from=03/01/2026"], "like 2026-03-01"),
        (["edits", "--from=2999"], "to 2026-03"),
        (["edits", "--from=2026-03", "--to=2026-02"], "--from must not be later"),
    ],
)
def test_a_mistake_is_told_the_right_values(march, arguments, message):
    assert message in march.run("metric", *arguments, code=2).stderr


def test_a_title_cannot_run_as_a_formula(warehouse):
    event = made_events.edit(1, "2026-03-01T10:00:00")
    event["page"]["page_title"] = "=1+1"
    warehouse.ingest(events=recording.write_events(warehouse.folder / "event.json", [event]))
    [row] = csv.DictReader(io.StringIO(warehouse.run("metric", "top_pages", "--format=csv").stdout))
    assert (row["page_title"], row["edit_count"]) == ("'=1+1", "1")
