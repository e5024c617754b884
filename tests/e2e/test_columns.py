"""Columns that another engine adds to the table, and those that a later release does."""

import json
import uuid
from decimal import Decimal
from itertools import groupby

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg import types
from pyiceberg.transforms import MonthTransform

from support import foreign, recording
from support.compare import RUN_COLUMNS, assert_same_rows
from support.made_events import utc
from support.stepping import stepping
from support.warehouse import TABLE, Warehouse

COLUMN_IDS = "mwhist.column-ids"
# Each has a type, and a value for each number.
THEIRS = {
    "note": (types.StringType(), lambda n: f"theirs {n}" if n % 3 else None),
    "price": (types.DecimalType(20, 2), lambda n: Decimal(n) / 4),
    "scores": (types.ListType(0, types.DoubleType(), False), lambda n: [n / 2, None][: n % 3]),
    "labels": (
        types.MapType(0, types.StringType(), 0, types.BooleanType()),
        lambda n: [(str(n), n % 2 == 0)],
    ),
    "place": (
        types.StructType(types.NestedField(0, "x", types.LongType(), required=True)),
        lambda n: {"x": n},
    ),
}


def key(row):
    subject = row["revision_id"] or row["page_id"] or row["user_id"] or 0
    return row["wiki_id"], row["event_entity"], row["event_meta_id"], subject


def their_values(row, columns=THEIRS):
    return {name: value_of(key(row)[-1]) for name, (_, value_of) in columns.items()}


def add_columns(table, columns):
    with table.update_schema() as change:
        for name, (kind, _) in columns.items():
            change.add_column(name, kind)
    table.update_schema().move_first(next(iter(columns))).commit()


def append(warehouse, rows):
    def month(row):
        return (row["event_timestamp"].year - 1970) * 12 + row["event_timestamp"].month - 1

    table, files = warehouse.table(), []
    schema = table.schema().as_arrow()
    for number, group in groupby(sorted(rows, key=month), month):
        batch = pa.Table.from_pylist(list(group), schema)
        file = warehouse.folder / f"{uuid.uuid4()}.parquet"
        pq.write_table(batch, file)
        files.append(foreign.data_file(file, len(batch), [number]))
    foreign.add_files(table, files)


def fill_columns(warehouse, columns=THEIRS):
    """Adds them, and rewrites every row with values in them, as an UPDATE would."""
    warehouse.run("maintain", "rewrite-data-files", "--rewrite-all")
    table, rows = warehouse.table(), warehouse.rows()
    add_columns(table, columns)
    foreign.remove_files(table, [task.file for task in table.scan().plan_files()])
    append(warehouse, [row | their_values(row, columns) for row in rows])
    return rows


def assert_carried(warehouse, rows, had_values):
    """It has the rows. Those that had values have them still, and the others have none."""
    expected = [
        row | (their_values(row) if had_values(row) else dict.fromkeys(THEIRS)) for row in rows
    ]
    assert_same_rows(warehouse.rows(), expected)
    assert warehouse.json("check")["findings"] == []


@pytest.mark.parametrize("mode", ["merge-on-read", "copy-on-write"])
def test_their_values_outlast_patches_and_compaction(february, march, mode):
    february.ingest("--from", "2026-03-01", "--to", "2026-03-03")
    old = set(map(key, fill_columns(february)))
    with february.table().transaction() as change:
        change.set_properties({"write.merge.mode": mode})
    february.ingest("--from", "2026-03-04", "--to", "2026-03-10")
    patched = [r for r in march.rows() if key(r) in old and r["row_update_dt"] > utc("2026-03-05")]
    assert {row["source"] for row in patched} == {"events", "snapshot"}
    assert_carried(february, march.rows(), lambda row: key(row) in old)
    february.run("maintain", "rewrite-data-files", "--rewrite-all")
    assert_carried(february, march.rows(), lambda row: key(row) in old)


def test_a_late_reconcile_keeps_them_in_the_rows_that_it_keeps(warehouse, march):
    warehouse.reconcile("2026-01")
    warehouse.ingest("--no-gate")
    snapshot = (recording.history("2026-02"), "--snapshot=2026-02")
    drift = warehouse.json("drift", *snapshot)
    fill_columns(warehouse)
    assert warehouse.json("drift", *snapshot) == drift
    assert "NULL in other engines' columns: note," in warehouse.run("reconcile", *snapshot).stderr
    rows = warehouse.rows()
    assert_same_rows(rows, march.rows(), (*RUN_COLUMNS, *THEIRS))
    assert_carried(warehouse, rows, lambda row: row["source"] == "events")
    assert_same_rows(warehouse.sql_rows(), rows)


def test_masked_output_has_none_of_them_whatever_their_names(february, march):
    # But for the first, these are names that the views use themselves.
    names = ["note", "hides_actor", "is_deleted", "is_revision", "slot", "page_title", "recency"]
    columns = dict.fromkeys(names, (types.StringType(), lambda n: "theirs"))
    february.ingest(*recording.MARCH)
    fill_columns(february, columns)
    views = ["publishable", "edits", "counted_edits", "mediawiki_history", "uniform(history)"]
    views += ["pages", "users", "global_users"]
    digests = " UNION ALL ".join(
        f"SELECT '{view}' AS name, count(*) AS n, sum(hash(t)) AS digest FROM {view} t"
        for view in views
    )
    assert_same_rows(february.sql(digests), march.sql(digests))
    for metric in ("top-pages", "new-registered-users", "retention"):
        assert february.json("metric", metric)["rows"] == march.json("metric", metric)["rows"]

    for options, has_them in (((), False), (("--unmasked",), True)):
        february.run("export", "rows.csv", *options)
        assert ("theirs" in (february.folder / "rows.csv").read_text()) == has_them
    assert "--unmasked" in february.run("export", "x.csv", "--columns=note", code=2).stderr
    assert "theirs" in february.run("changes", "--since=2026-03-10").stdout


def test_a_table_that_has_them_is_adopted(february, march, tmp_path):
    theirs = Warehouse(tmp_path / "theirs")
    theirs.catalog().create_namespace(TABLE.split(".")[0])
    table = theirs.catalog().create_table(TABLE, february.table().schema())
    table.update_spec().add_field("event_timestamp", MonthTransform()).commit()
    add_columns(table, THEIRS)
    append(theirs, [row | their_values(row) for row in february.rows()])
    theirs.run("adopt")
    theirs.ingest(*recording.MARCH)
    assert_carried(theirs, march.rows(), lambda row: row["source"] == "snapshot")


def test_one_may_come_in_the_middle_of_a_run(february, march):
    ingest = ("ingest", recording.EVENTS, "--namespaces", recording.NAMESPACES, *recording.MARCH)
    with stepping(february, *ingest) as run:
        run.step_until_staged()
        add_columns(february.table(), THEIRS)
        run.finish()
    assert_carried(february, march.rows(), lambda row: False)


def set_column_ids(warehouse, edit):
    ids = warehouse.table().properties[COLUMN_IDS]
    with warehouse.table().transaction() as change:
        change.set_properties({COLUMN_IDS: json.dumps(edit(json.loads(ids)))})


@pytest.fixture
def earlier(february):
    """As a release would have left it that did not have the column 35 yet."""
    february.table().update_schema().delete_column("revision_minor_edit").commit()
    set_column_ids(february, lambda ids: [pair for pair in ids if pair[0] != 35])
    return february


def test_a_later_releases_column_reads_as_null_and_the_first_run_adds_it(earlier, march):
    metadata = earlier.table().metadata_location
    assert earlier.sql("SELECT count(revision_minor_edit) AS n FROM edits") == [{"n": 0}]
    earlier.run("export", "minor.csv", "--columns=revision_minor_edit")
    earlier.run("check")
    assert earlier.table().metadata_location == metadata

    earlier.ingest(*recording.MARCH)
    assert earlier.table().schema().fields[-1].name == "revision_minor_edit"
    expected = [
        row | ({"revision_minor_edit": None} if row["source"] == "snapshot" else {})
        for row in march.rows()
    ]
    assert any(row["revision_minor_edit"] for row in expected)
    assert_same_rows(earlier.rows(), expected)


def test_a_reconcile_adds_it_too_and_fills_it(earlier):
    earlier.reconcile("2026-03")
    assert_same_rows(earlier.rows(), recording.projected("2026-03"), RUN_COLUMNS)


def test_another_engines_column_of_that_name_is_neither_taken_nor_published(earlier):
    fill_columns(earlier, {"revision_minor_edit": (types.BooleanType(), lambda n: True)})
    assert earlier.sql("SELECT count(revision_minor_edit) AS n FROM publishable") == [{"n": 0}]
    assert "another engine's column revision_minor_edit" in earlier.ingest(code=1).stderr
    earlier.table().update_schema().rename_column("revision_minor_edit", "is_small").commit()
    earlier.ingest(*recording.MARCH)
    assert all(row["is_small"] for row in earlier.rows() if row["source"] == "snapshot")


def test_an_earlier_release_reads_such_a_table_but_does_not_write(february):
    set_column_ids(february, lambda ids: [*ids, [999, 999]])
    february.run("metric", "edits")
    assert "upgrade mwhist" in february.ingest(*recording.MARCH, code=1).stderr


@pytest.mark.parametrize("has_ids", [True, False], ids=["with ids", "format 1"])
def test_a_dropped_column_is_not_brought_back_by_its_name(february, has_ids):
    """Its flags would read as NULL, and so hide nothing."""
    name, table = "revision_deleted_parts", february.table()
    if not has_ids:
        with table.transaction() as change:
            change.remove_properties(COLUMN_IDS).set_properties({"mwhist.format-version": "1"})
    table.update_schema().delete_column(name).commit()
    table.update_schema().add_column(name, types.ListType(0, types.StringType(), False)).commit()
    assert f"lost the column {name}" in february.run("export", "rows.csv", code=1).stderr
    assert f"lost the column {name}" in february.ingest(*recording.MARCH, code=1).stderr
    assert "does not exist" in february.run("sql", "FROM publishable", code=1).stderr


def test_a_name_that_differs_from_ours_only_in_case_is_never_read_for_it(february):
    query = "SELECT sum(hash(p)) AS digest FROM publishable p"
    before = february.sql(query)
    fill_columns(february, {"Page_Title_Historical": (types.StringType(), lambda n: "theirs")})
    assert february.sql(query) == before
    assert "engine's column Page_Title_Historical" in february.ingest(code=1).stderr


@pytest.mark.parametrize(
    "command",
    [
        ("changes", "--since=2026-02-01"),
        ("export", "rows.csv", "--wiki=alphawiki"),
        ("metric", "edits", "--wiki=alphawiki"),
        ("report", "report.html"),
        ("drift", recording.history("2026-03"), "--snapshot=2026-03"),
    ],
    ids=lambda command: command[0],
)
def test_readers_name_a_column_that_was_renamed(february, command):
    february.table().update_schema().rename_column("wiki_id", "wiki").commit()
    assert "wiki_id renamed to wiki" in february.run(*command, code=1).stderr
