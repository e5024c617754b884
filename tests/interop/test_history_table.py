"""Spark and PyIceberg read the table that we write, and we carry on after Spark has changed it."""

import operator
import re

import pytest

from support import recording
from support.compare import RUN_COLUMNS, assert_same_rows, surplus
from support.made_events import edit, tagging, utc
from support.warehouse import TABLE

ALL = f"SELECT * FROM {TABLE}"
FIRST_DAYS = ("--from", "2026-03-01", "--to", "2026-03-05")
LAST_DAYS = ("--from", "2026-03-06", "--to", "2026-03-10")
OPERATORS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge}


def call(spark, warehouse, procedure, *arguments):
    arguments = ", ".join([f"table => '{TABLE}'", *arguments])
    return spark.sql(warehouse, f"CALL system.{procedure}({arguments})")


def assert_engines_agree(spark, warehouse, expected, ignore=()):
    assert_same_rows(warehouse.rows(), expected, ignore, "PyIceberg")
    assert_same_rows(spark.rows(warehouse, ALL), expected, ignore, "Spark")
    assert_same_rows(warehouse.sql_rows(), expected, ignore, "sql")


def assert_sound(warehouse):
    # When Spark rewrites a data file, it leaves the file's deletes dangling.
    warehouse.run("maintain", "rewrite-position-deletes")
    warehouse.run("check")


@pytest.mark.servers
def test_engines_read_the_same_patched_table(spark, march):
    rows = march.rows()
    assert any(task.delete_files for task in march.table().scan().plan_files())
    assert_engines_agree(spark, march, rows)
    assert spark.sql(march, f"SELECT count(*) AS n FROM {TABLE}") == [{"n": len(rows)}]
    assert march.table().scan().count() == len(rows)

    # Spark takes its vectorised reader only when no list or map is selected.
    flat = [field.name for field in march.table().schema().fields if field.field_type.is_primitive]
    found = spark.rows(march, f"SELECT {', '.join(flat)} FROM {TABLE}")
    assert_same_rows(found, [{name: row[name] for name in flat} for row in rows])


def test_spark_answers_from_metadata_alone_rightly(spark, february):
    rows = recording.projected("2026-02")
    query = f"SELECT count(*) n, count(user_id) users, max(revision_id) latest FROM {TABLE}"
    assert spark.sql(february, query) == [
        {
            "n": len(rows),
            "users": sum(row["user_id"] is not None for row in rows),
            "latest": max(row["revision_id"] or 0 for row in rows),
        }
    ]
    partitions = spark.sql(february, f"SELECT record_count FROM {TABLE}.partitions")
    assert sum(partition["record_count"] for partition in partitions) == len(rows)


def test_filtered_reads_agree_even_on_month_edges(spark, february):
    edges = ["2026-02-28T23:59:59.999999", "2026-03-01T00:00:00", "2026-03-31T23:59:59.999999"]
    edges += ["2026-04-01T00:00:00"]
    events = [edit(9000 + n, edge, delivered="2026-04-01T00:00:01") for n, edge in enumerate(edges)]
    file = recording.write_events(february.folder / "edges.jsonl", events)
    february.ingest(*recording.MARCH)
    february.ingest("--no-gate", events=file)
    rows = february.rows()

    last_title = max(row["page_title_historical"] or "" for row in rows)
    tests = [("event_timestamp", sign, utc(edge)) for edge in edges for sign in OPERATORS]
    tests += [
        ("row_update_dt", ">=", utc("2026-03-01")),
        ("wiki_id", "=", "betawiki"),
        ("source", "=", "events"),
        ("revision_id", "=", 9001),
        ("page_id", "<=", 2),
        ("page_title_historical", ">=", last_title),
        ("revision_text_sha1", "=", f"{9002:031}"),
        ("revision_is_identity_reverted", "=", True),
    ]
    for column, sign, value in tests:
        text = f"'{value.isoformat()}'" if hasattr(value, "isoformat") else repr(value)
        condition = f"{column} {sign} {text}"
        passing = [r for r in rows if r[column] is not None and OPERATORS[sign](r[column], value)]
        wanted = {"n": len(passing), "ids": sum(row["revision_id"] or 0 for row in passing)}
        query = (
            f"SELECT count(*) n, coalesce(sum(revision_id), 0) ids FROM {TABLE} WHERE {condition}"
        )
        assert passing, condition
        assert spark.sql(february, query) == [wanted], condition
        assert february.sql(query) == [wanted], condition
        found = february.rows(row_filter=condition, selected_fields=("revision_id",))
        assert_same_rows(found, [{"revision_id": r["revision_id"]} for r in passing], (), condition)


def compact(spark, warehouse):
    [result] = call(spark, warehouse, "rewrite_data_files", "options => map('rewrite-all', 'true')")
    assert result["rewritten_data_files_count"] > 0


def compact_out_of_order(spark, warehouse):
    order = "sort_order => 'revision_text_sha1 DESC'"
    options = "options => map('rewrite-all', 'true', 'remove-dangling-deletes', 'true')"
    [result] = call(spark, warehouse, "rewrite_data_files", "strategy => 'sort'", order, options)
    assert result["rewritten_data_files_count"] > 0


# Iceberg 1.10's rewrite_position_delete_files fails on any table with a list column.
def rewrite_manifests(spark, warehouse):
    [result] = call(spark, warehouse, "rewrite_manifests")
    assert result["rewritten_manifests_count"] > 0


def compact_expire_and_remove_orphans(spark, warehouse):
    compact(spark, warehouse)
    [result] = call(spark, warehouse, "expire_snapshots", "older_than => TIMESTAMP '2200-01-01'")
    assert result["deleted_data_files_count"] > 0
    orphan = warehouse.path / TABLE.replace(".", "/") / "data/orphan.parquet"
    orphan.write_text("left by a crash")
    warehouse.make_files_old()
    call(spark, warehouse, "remove_orphan_files")
    assert not orphan.exists()


@pytest.mark.parametrize(
    "maintain",
    [
        compact,
        compact_out_of_order,
        rewrite_manifests,
        compact_expire_and_remove_orphans,
    ],
)
def test_ingest_carries_on_after_sparks_maintenance(spark, february, march, maintain):
    february.ingest(*FIRST_DAYS)
    maintain(spark, february)
    february.run("wait", "--day", "2026-03-01", "--days", 5, "--timeout", 0)
    february.ingest(*LAST_DAYS)
    assert_engines_agree(spark, february, march.rows())
    assert_sound(february)

    february.reconcile("2026-03")
    assert_same_rows(spark.rows(february, ALL), recording.projected("2026-03"))


@pytest.mark.parametrize("mode", ["merge-on-read", "copy-on-write"])
def test_rows_that_spark_deleted_stay_deleted(spark, february, mode):
    february.ingest(*FIRST_DAYS)
    before = february.rows()
    spark.sql(february, f"ALTER TABLE {TABLE} SET TBLPROPERTIES ('write.delete.mode' '{mode}')")
    spark.sql(february, f"DELETE FROM {TABLE} WHERE revision_id % 10 = 3")
    kept = february.rows()
    deleted = surplus(before, kept)
    assert len(deleted) > 400

    # Patches for deleted rows, and for their neighbours in the same files.
    neighbours = [row for row in kept if (row["revision_id"] or 0) % 10 == 4]
    events = [tagging(row, ["later"], "2026-03-06T10:00:00") for row in deleted + neighbours]
    february.ingest(events=recording.write_events(february.folder / "tags.jsonl", events))
    for row in neighbours:
        row["revision_tags"] = ["later"]
    assert_engines_agree(spark, february, kept, RUN_COLUMNS)
    assert_sound(february)


def test_spark_reads_our_table_after_our_maintenance(spark, february, march):
    february.ingest(*FIRST_DAYS)
    february.run("maintain", "rewrite-data-files", "--rewrite-all")
    february.run("maintain", "expire-snapshots", "--older-than", "0s")
    february.make_files_old()
    february.run("maintain")
    february.ingest(*LAST_DAYS)
    assert_engines_agree(spark, february, march.rows())


def test_after_sparks_rollback_the_lost_days_are_missing_until_ingested_again(
    spark, february, march
):
    february.ingest(*FIRST_DAYS)
    fifth = february.head()
    february.ingest(*LAST_DAYS)
    call(spark, february, "rollback_to_snapshot", f"snapshot_id => {fifth}")
    rolled_back = february.rows()

    february.run("wait", "--day", "2026-03-05", "--timeout", 0)
    february.run("wait", "--day", "2026-03-06", "--timeout", 0, code=75)
    february.ingest(*LAST_DAYS)
    assert_engines_agree(spark, february, march.rows(), RUN_COLUMNS)
    written = surplus(february.rows(), rolled_back)
    assert {row["row_update_dt"] for row in written} == {utc("2026-03-11")}


def test_copy_on_write_publishes_no_delete_files(spark, february, march):
    february.ingest(*FIRST_DAYS)
    mode = "'write.merge.mode' 'copy-on-write'"
    spark.sql(february, f"ALTER TABLE {TABLE} SET TBLPROPERTIES ({mode})")
    earlier = {snapshot.snapshot_id for snapshot in february.table().snapshots()}
    february.ingest(*LAST_DAYS)

    later = [s.summary for s in february.table().snapshots() if s.snapshot_id not in earlier]
    assert len(later) >= 5
    assert all(int(summary["added-delete-files"] or 0) == 0 for summary in later)
    assert_engines_agree(spark, february, march.rows())

    february.reconcile("2026-02")
    assert spark.sql(february, f"SELECT file_path FROM {TABLE}.delete_files") == []
    assert_engines_agree(spark, february, march.rows(), RUN_COLUMNS)


def test_the_analysts_example_runs(spark, march):
    page = (recording.ROOT / "docs/analysis.md").read_text()
    query = re.search(r"```sql\n(.*?)```", page, re.DOTALL)[1].replace("FROM mwhist.", "FROM ")
    assert spark.sql(march, query) == march.sql(query)


def test_a_column_that_spark_adds_and_fills_is_carried(spark, february, march):
    spark.sql(february, f"ALTER TABLE {TABLE} ADD COLUMN review struct<by: string> AFTER wiki_id")
    spark.sql(february, f"UPDATE {TABLE} SET review = named_struct('by', event_entity)")
    february.ingest(*recording.MARCH)
    expected = [
        row | {"review": {"by": row["event_entity"]} if row["source"] == "snapshot" else None}
        for row in march.rows()
    ]
    assert_engines_agree(spark, february, expected)
