"""wmf.mediawiki_history in `sql`. tests/interop compares its dialect with Spark itself."""

import re
import subprocess
import tarfile
from collections import Counter

import pyarrow.parquet as pq
import pytest

from support import made_events, recording
from support.warehouse import PROGRAM

WIDE = "wmf.mediawiki_history"
COUNT = f"SELECT count(*) AS n FROM {WIDE}"
UNFILLED = [
    "event_log_id", "event_comment", "event_user_blocks_historical", "page_artificial_id",
    "user_blocks_historical", "revision_deleted_parts_are_suppressed", "revision_content_model",
    "revision_content_format", "revision_deleted_by_page_deletion_timestamp",
]  # fmt: skip


def refusal(warehouse, query, *args):
    return warehouse.run("sql", query, *args, code=1).stderr


def test_the_baselines_month_has_the_wide_tables_rows(february):
    wide = pq.read_table(recording.history("2026-02") / "part-00000.snappy.parquet")
    described = february.sql(f"DESCRIBE {WIDE}")
    assert [row["col_name"] for row in described] == [*wide.column_names, "snapshot"]
    assert [row["col_name"] for row in described if row["comment"]] == UNFILLED

    names = [name for name in wide.column_names if name not in UNFILLED]
    theirs = [row for row in wide.select(names).to_pylist() if row["event_timestamp"]]
    ours = february.sql(f"SELECT {', '.join(names)} FROM {WIDE} WHERE snapshot = '2026-02'")
    assert len(ours) == len(theirs)

    def page(row):
        return row["wiki_db"], row["page_id"]

    def key(row):
        return *page(row), row["event_timestamp"], row["event_type"], row["revision_id"]

    # A page with two histories has one state.
    histories = {
        (page(row), row["page_title"], row["page_creation_timestamp"], row["page_is_deleted"])
        for row in theirs
        if row["page_title"]
    }
    doubled = {one for one, count in Counter(one for one, *_ in histories).items() if count > 1}
    ours, theirs = ([row for row in rows if page(row) not in doubled] for rows in (ours, theirs))
    assert len(ours) > 0.95 * wide.num_rows

    def cells(rows, name):
        return Counter((key(row), row["user_id"], str(row[name])) for row in rows)

    assert [name for name in names if cells(ours, name) != cells(theirs, name)] == []


def test_suppressed_titles_are_masked_once_events_have_come(february):
    query = f"SELECT count(page_title_historical) AS n FROM {WIDE}"
    [published] = february.sql(query)
    february.ingest("--day=2026-03-01")
    assert february.sql(query)[0]["n"] < published["n"]
    assert "suppressed pages are masked" in february.run("sql", query).stderr


def test_events_rows_are_only_in_the_latest_snapshot(march):
    baseline = [{"n": len(recording.projected("2026-02"))}]
    assert march.sql(COUNT) == march.sql(f"{COUNT} WHERE snapshot IN ('2026-02')") == baseline
    assert march.sql(f"SELECT DISTINCT snapshot FROM {WIDE}") == [{"snapshot": "2026-02"}]
    assert march.sql(f"{COUNT} WHERE snapshot = 'latest'") == [{"n": len(march.rows())}]


def test_it_warns_that_events_have_changed_the_snapshots_rows(february):
    query = f"{COUNT} WHERE snapshot = '2026-02' AND revision_is_identity_reverted"
    before = february.run("sql", query)
    february.run("tag", "february")
    february.ingest(*recording.MARCH)
    after = february.run("sql", query)
    assert after.stdout != before.stdout
    assert "later events" in after.stderr
    then = february.run("sql", query, "--at=february")
    assert (then.stdout, then.stderr, before.stderr) == (before.stdout, "", "")


def test_each_wiki_that_is_read_must_have_the_snapshot(february):
    february.reconcile("2026-03", recording.dumps("2026-03") / "betawiki")
    alpha = sum(row["wiki_id"] == "alphawiki" for row in recording.projected("2026-02"))
    query = f"{COUNT} WHERE snapshot = '2026-02'"
    assert february.sql(f"{query} AND wiki_db = 'alphawiki'") == [{"n": alpha}]
    assert "snapshot 2026-03 of betawiki" in refusal(february, query)
    assert "snapshot 2026-03 of betawiki" in refusal(february, f"{query} AND wiki_db = 'betawiki'")
    assert "no rows of enwiki" in february.run("sql", f"{query} AND wiki_db = 'enwiki'").stderr


def test_a_table_without_a_snapshot_has_only_the_latest(warehouse):
    warehouse.ingest("--day=2026-03-01")
    assert "snapshot = 'latest'" in refusal(warehouse, COUNT)
    assert warehouse.sql(f"{COUNT} WHERE snapshot = 'latest'") == [{"n": len(warehouse.rows())}]


def test_a_table_of_an_earlier_release_lacks_what_only_a_snapshot_tells(warehouse, monkeypatch):
    with tarfile.open(recording.ROOT / "tests/stored/format-3.tar.xz") as files:
        files.extractall(warehouse.folder, filter="data")
    monkeypatch.chdir(warehouse.folder)
    rows = f"{COUNT} WHERE wiki_db = 'betawiki' AND"
    assert "reconcile" in refusal(warehouse, f"{rows} page_is_redirect")
    assert "tells of blocks" in refusal(warehouse, f"{rows} size(event_user_blocks) > 0")
    # Its state is worked out from the history, whose files must not be skipped.
    pages = "SELECT count(*) AS n FROM page_state WHERE wiki_id = 'betawiki'"
    assert warehouse.sql(pages)[0]["n"] > 0


def test_a_first_edit_that_is_hidden_later_does_not_show(february):
    query = f"""SELECT revision_id, page_id, event_user_id, event_timestamp,
                       event_user_first_edit_timestamp
                FROM {WIDE} WHERE wiki_db = 'alphawiki' AND event_user_revision_count IN (1, 2)
                AND event_user_id = 5 ORDER BY event_timestamp"""
    first, second = february.sql(query)
    assert second["event_user_first_edit_timestamp"] == first["event_timestamp"]
    time = made_events.utc("2026-03-02T00:00:00")
    revision = {"rev_id": first["revision_id"], "rev_dt": first["event_timestamp"][:19] + "Z"}
    hiding = made_events.page_change(
        made_events.meta(time, "hiding"), "alphawiki", "visibility_change", time,
        {"page_id": first["page_id"]}, revision | made_events.visibility_flags(["user"]),
        made_events.ALICE, {"revision": revision | made_events.visibility_flags([])},
    )  # fmt: skip
    february.ingest(events=recording.write_events(february.folder / "events.json", [hiding]))
    assert february.sql(query) == [
        second | {"event_user_first_edit_timestamp": second["event_timestamp"]}
    ]


def test_expressions_have_sparks_values(march):
    values = {
        'substr("2026-01-02", 0, 7)': "2026-01",
        "size(revision_tags)": -1,
        "split('a.b', '\\\\.')[0]": "a",
        "'it''s\\t'": "its\t",
        "concat('a', NULL)": None,
        "CAST(2.7 AS INT)": 2,
        "CAST('x' AS INT)": None,
        "1 / 0": None,
        "2.0 / 3": 0.666667,
        "'1.9' = 1": True,
        "dayofweek('2026-03-01')": 1,
        "datediff('2026-03-01 00:00:00.0', '2026-02-28 23:59:59.0')": 1,
        "unix_timestamp('1970-01-02 00:00:01.0')": 86401,
        "date_format('2026-03-09', \"yyyy-MM-01\")": "2026-03-01",
        "trunc('2026-03-09', 'MONTH')": "2026-03-01",
        "'Botä' RLIKE '(?i)bot\\\\b'": False,
    }
    query = f"SELECT {', '.join(values)} FROM {WIDE} ORDER BY revision_id LIMIT 1"
    assert march.sql(query) == [values]


def test_a_script_may_have_settings_and_temporary_views(march):
    assert march.sql("""
        SET mapred.job.queue.name=nice; -- it's only for Hadoop
        CREATE OR REPLACE TEMPORARY VIEW `all; rows` AS SELECT * FROM `wmf`.`mediawiki_history`;
        SELECT max(wiki_db) AS `it's` FROM `all; rows`;""") == [{"it's": "betawiki"}]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (f"{COUNT} WHERE snapshot = '2026-03'", "holds snapshot 2026-02 of alphawiki, betawiki"),
        (f"{COUNT} WHERE snapshot IN ('2026-01', '2026-02')", "holds snapshot 2026-02"),
        (f"{COUNT} WHERE snapshot > '2026-02'", "only one snapshot"),
        (f"{COUNT} WHERE snapshot = concat('2026', '-01')", "only one snapshot"),
        (f"{COUNT} WHERE snapshot = '${{snapshot}}'", "not filled in"),
        (f"{COUNT} WHERE event_comment IS NULL", "does not keep event_comment"),
        (f"SELECT * FROM {WIDE} LIMIT 1", "in place of *"),
        (f"SELECT count(*) FROM (SELECT DISTINCT * FROM {WIDE})", "does not keep"),
        (f"{COUNT} WHERE page_titel = 'x'", "nearest is page_title"),
        (f"{COUNT}\nWHERE len(page_title) > 1", "line 2: the function len is not translated"),
        (f"{COUNT} WHERE page_id::TEXT = '1'", "`::`"),
        (f"{COUNT} WHERE page_id", "bigint is given where boolean"),
        (f"{COUNT} JOIN canonical_data.wikis", "no table canonical_data.wikis"),
        (f"{COUNT} a, {WIDE} b WHERE page_id = 1", "several columns"),
        (f"{COUNT} WHERE date_format(event_timestamp, 'YYYY') = '2026'", "YYYY"),
        (f"{COUNT} WHERE page_title RLIKE '[a-z&&[^b]]'", "&&"),
        (f"{COUNT} WHERE page_title = 'open", "left open"),
        (f"{COUNT} WHERE {'(' * 5000}", "too deeply"),
        (f"INSERT INTO counts {COUNT}", "SELECT alone"),
        (f"SELECT percentile_approx(page_id, 0.5) FROM {WIDE}", "use percentile"),
        (f"SELECT to_date('2026-1-2') FROM {WIDE}", "'2026-1-2' as a time"),
        (f"SELECT unix_timestamp('2026-01-02') FROM {WIDE}", "by the time pattern"),
        (f"SELECT string(1e10) FROM {WIDE}", "as a string"),
        (f"SELECT split(wiki_db, 'x*') FROM {WIDE}", "matches empty text"),
    ],
    ids=lambda text: text[-40:],
)
def test_what_may_differ_from_spark_is_refused(march, query, cause):
    assert cause in refusal(march, query)


@pytest.mark.parametrize(
    "rest",
    [
        "FROM mediawiki_history LIMIT 1",
        f"-- not {WIDE}",
        f"WHERE '{WIDE}' <> ''",
    ],
)
def test_other_queries_keep_duckdbs_dialect(march, rest):
    assert march.sql(f"SELECT substr('abc', 0, 2) AS \"a\" {rest}") == [{"a": "a"}]


def test_the_pages_examples_run(march):
    page = (recording.ROOT / "docs/wide-table.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    env = {"PATH": f"{PROGRAM.parent}:/usr/bin:/bin"}
    printed = subprocess.check_output(["bash", "-ec", script], cwd=march.folder, env=env, text=True)
    assert "\n2026-03," in printed


def test_a_script_may_define_the_name_itself(march):
    script = f"CREATE SCHEMA wmf; CREATE VIEW {WIDE} AS SELECT [7][1] AS n; FROM {WIDE}"
    assert march.sql(script) == [{"n": 7}]
