import csv
import io
import json
from functools import cache

import pytest

from support import made_events, recording
from support.plain_metrics import PlainMetrics
from support.warehouse import Warehouse

METRICS = sorted(path.stem for path in (recording.ROOT / "sql/metrics").iterdir())
plain = cache(PlainMetrics)


@pytest.fixture(scope="module")
def reconciled(tmp_path_factory):
    """March's snapshot, from the dumps. Shared: only read it."""
    warehouse = Warehouse(tmp_path_factory.mktemp("reconciled"))
    warehouse.reconcile("2026-03", recording.dumps("2026-03"))
    return warehouse


def values(warehouse, *args):
    """The rows that have any, as tuples."""
    rows = [tuple(row.values())[:-2] for row in warehouse.json("metric", *args)["rows"]]
    return [row for row in rows if row[-1] is not None]


def assert_equal(rows, expected):
    assert expected
    assert rows == [pytest.approx(row, abs=1e-4) for row in expected]


def caveats(warehouse, *args):
    rows = warehouse.json("metric", *args)["rows"]
    assert all(row["is_final"] == (row["caveats"] == "") for row in rows)
    return {row["period"]: row["caveats"] for row in rows}


def ingest(warehouse, *events):
    warehouse.ingest(events=recording.write_events(warehouse.folder / "events.json", events))


@pytest.mark.parametrize("name", METRICS)
def test_it_equals_an_independent_calculation_on_the_wide_table(reconciled, name):
    assert_equal(values(reconciled, name), plain("2026-03").rows_of(name))

    # Three whole weeks, for which most files go unread.
    weeks = values(
        reconciled, name, "--per-wiki", "--by=week", "--from=2026-01-12", "--to=2026-02-01"
    )
    expected = [
        (period, wiki, *rest)
        for wiki in recording.WIKIS
        for period, *rest in plain("2026-03", (wiki,), "week").rows_of(name)
        if "2026-01-12" <= period <= "2026-02-01"
    ]
    assert_equal(weeks, sorted(expected))


@pytest.mark.parametrize("by", ["day", "quarter", "year"])
@pytest.mark.parametrize("name", ["new-and-returning-active-editors", "pages-to-date"])
def test_periods_of_any_length(reconciled, name, by):
    rows = values(reconciled, name, "--wiki=betawiki", "--by", by)
    assert_equal(rows, plain("2026-03", ("betawiki",), by).rows_of(name))


# What a user types for each filter, and the same for PlainMetrics.
FILTERS = {
    "namespace": ("content,2", {"namespaces": ("content", 2)}),
    "tag": ("mw-reverted,campaign 2026", {"tags": ("mw-reverted", "campaign 2026")}),
    "editor-type": ("anonymous,user", {"kinds": ("anonymous", "user")}),
}
NO_FILTERS = {"new-editors", "new-registered-users", "retention"}


@pytest.mark.parametrize("name", sorted(set(METRICS) - NO_FILTERS))
def test_its_filters_equal_that_calculation(reconciled, name):
    chosen = ["tag"] if "active" in name else ["namespace"] if name == "pages-to-date" else FILTERS
    options = [f"--{kind}={FILTERS[kind][0]}" for kind in chosen]
    filters = {key: value for kind in chosen for key, value in FILTERS[kind][1].items()}
    assert_equal(values(reconciled, name, *options), plain("2026-03", **filters).rows_of(name))


def test_bots_can_be_ranked(reconciled):
    rows = values(reconciled, "top-editors", "--editor-type=bot", "--namespace=0")
    bots = plain("2026-03", namespaces=(0,), kinds=("group bot", "name bot"))
    assert_equal(rows, bots.rows_of("top-editors"))


# The column that docs/metrics.md compares, and the share by which fresh days may miss it.
FRESH_BOUNDS = {
    "bytes-changed": (2, 0.02),
    "editors-by-activity": (2, 0.02),
    "new-and-returning-active-editors": (2, 0.02),
    "new-pages": (1, 0.08),
    "revert-rate": (2, 0.03),
    "time-to-revert": (2, 0.03),
}


@pytest.mark.parametrize("name", METRICS)
def test_fresh_days_are_near_the_next_snapshot(march, name):
    fresh = values(march, name, "--from=2026-03")
    final = [row for row in plain("2026-03").rows_of(name) if row[0] == "2026-03-01"]
    if name.startswith("top-"):
        # An editor's name, or a page's wiki and id.
        ours, theirs = ({row[2:-1][:2] for row in rows} for rows in (fresh, final))
        assert len(ours & theirs) >= 9
    else:
        column, share = FRESH_BOUNDS.get(name, (1, 0.02))
        ours, theirs = (sum(row[column] for row in rows) for rows in (fresh, final))
        assert ours > 0
        assert abs(ours - theirs) <= max(1, share * theirs)


def test_edits_are_told_apart_by_platform(february):
    tags = [
        ["mobile edit", "mobile web edit"],
        ["mobile web edit"],
        ["mobile edit", "mobile app edit"],
        ["mobile edit"],
        ["o'clock"],
    ]
    edits = [row for row in recording.projected("2026-02") if row["revision_id"]]
    edits = [row for row in edits if f"{row['event_timestamp']:%Y-%m}" == "2026-02"]
    ingest(february, *map(made_events.tagging, edits, tags, ["2026-03-01T10:00:00"] * len(tags)))
    asked = ("edits-by-platform", "--from=2026-02", "--to=2026-02")
    assert values(february, *asked) == [("2026-02-01", len(edits), 4, 2, 1, len(edits) - 4)]
    assert values(february, *asked, "--tag=o'clock") == [("2026-02-01", 1, 0, 0, 0, 1)]


@pytest.mark.more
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
        (["edits", "--namespace=Talk"], "give its number"),
        (["edits", "--editor-type=admin"], "group-bot"),
        (["retention", "--tag=visualeditor"], "--tag makes no sense for retention"),
        (["active-editors-wikistats", "--namespace=1"], "its filters are: tag"),
        (["revert-rate", "--editor-type=bot"], "choose --editor-type from user, anonymous"),
        (["edits", "--at=papre"], "is not a tag"),
        (["edits", "--from=2999"], "to 2026-03"),
        (["edits", "--from=2026-03", "--to=2026-02"], "--from must not be later"),
    ],
)
def test_a_mistake_is_told_the_right_values(march, arguments, message):
    assert message in march.run("metric", *arguments, code=2).stderr


def test_a_title_cannot_run_as_a_formula(warehouse):
    event = made_events.edit(1, "2026-03-01T10:00:00")
    event["page"]["page_title"] = "=1+1"
    ingest(warehouse, event)
    [row] = csv.DictReader(io.StringIO(warehouse.run("metric", "top_pages", "--format=csv").stdout))
    assert (row["page_title"], row["edit_count"]) == ("'=1+1", "1")


def test_a_page_that_may_be_a_redirect_counts_with_a_caveat(february):
    events = [made_events.edit(9000 + day, f"2026-03-0{day}T10:00:00") for day in (1, 2, 3)]
    for event, known in zip(
        events, ({"is_redirect": False}, {}, {"is_redirect": True}), strict=True
    ):
        event["page_change_kind"] = "create"
        event["page"] |= known
    ingest(february, *events)
    days = ("--by=day", "--from=2026-03-01", "--to=2026-03-03")
    assert values(february, "new-pages", *days) == [("2026-03-01", 1, 1), ("2026-03-02", 1, 1)]
    for name, expected in (("new-pages", [0, 1, 0]), ("pages-to-date", [0, 1, 1])):
        found = caveats(february, name, *days).values()
        assert [text.count("unknown redirects") for text in found] == expected


def test_each_wiki_has_caveats_of_its_own(february):
    february.ingest("--day=2026-03-01", "--wiki=alphawiki")
    day = ("--by=day", "--from=2026-03-01", "--to=2026-03-01")
    alpha, beta = february.json("metric", "edits", "--per-wiki", *day)["rows"]
    assert (alpha["wiki"], alpha["caveats"]) == ("alphawiki", "not reconciled")
    assert (beta["edits"], beta["caveats"]) == (None, "incomplete, not reconciled")


def test_a_hidden_text_gives_no_size_away(warehouse):
    events = [made_events.edit(id, f"2026-03-01T1{id}:00:00") for id in (1, 2, 3, 4)]
    for n, (event, size) in enumerate(zip(events, (100, 5000, 130, 120), strict=True)):
        event["page"] = events[0]["page"]
        event["revision"] |= {"rev_size": size, "rev_parent_id": n}
        if n:
            event["prior_state"] = {"revision": events[n - 1]["revision"]}
    ingest(warehouse, *events)
    assert values(warehouse, "bytes-changed") == [("2026-03-01", 120, 9880)]
    meta = made_events.meta(made_events.utc("2026-03-01T20:00:00"), "hiding")
    hiding = made_events.visibility_change(meta, "alphawiki", 1, events[1]["revision"], ["text"])
    ingest(warehouse, hiding)
    assert values(warehouse, "bytes-changed") == [("2026-03-01", 90, 110)]


def test_a_tagged_answer_stays_and_says_where_it_came_from(february):
    february.ingest("--day=2026-03-01")
    february.run("tag", "paper")
    snapshot = february.head()
    before = {name: february.json("metric", name) for name in ("retention", "top-pages")}
    february.reconcile("2026-03")
    untitled = february.sql("SELECT wiki_id, page_id FROM pages WHERE page_title IS NULL")
    suppressed = {tuple(page.values()) for page in untitled}
    for name, answer in before.items():
        assert february.json("metric", name)["rows"] != answer["rows"]
        answer["provenance"]["at"] = "paper"
        for row in answer["rows"]:
            if (row.get("wiki_id"), row.get("page_id")) in suppressed:
                row["page_title"] = None
        assert february.json("metric", name, "--at=paper") == answer
    provenance = before["retention"]["provenance"]
    assert provenance["snapshot"] == str(snapshot)
    assert provenance["baselines"] == dict.fromkeys(recording.WIKIS, "2026-02")
    assert provenance["release"] in february.run("--version").stdout

    asked = ("metric", "retention", "--at", snapshot)
    assert f"From snapshot {snapshot} " in february.run(*asked).stdout
    as_json = february.run(*asked, "--format=json")
    assert json.loads(as_json.stdout) == before["retention"]["rows"]
    assert f"From snapshot {snapshot} " in as_json.stderr


def test_a_tag_or_namespace_that_no_row_has_is_named(march):
    warnings = march.run("metric", "edits", "--tag=Mw-Reverted", "--namespace=0,999").stderr
    assert "did you mean mw-reverted?" in warnings
    assert "999" in warnings
    assert march.run("metric", "edits", "--tag=mw-reverted", "--namespace=0").stderr == ""
