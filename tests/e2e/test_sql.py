"""The `sql` command."""

import csv
import datetime as dt
import io
import json
import os
import pty
import signal
import subprocess
import time
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg import types
from pyiceberg.schema import Schema

from support import recording
from support.compare import assert_same_rows
from support.warehouse import PROGRAM, TABLE, Warehouse, finish

COUNT = "SELECT count(*) AS n FROM history"


def create(warehouse, schema, name="db.t"):
    catalog = warehouse.catalog()
    catalog.create_namespace_if_not_exists(name.rpartition(".")[0])
    return catalog.create_table(name, schema)


def test_the_view_holds_what_pyiceberg_reads(march):
    assert_same_rows(march.sql_rows(), march.rows())
    assert march.sql(f"SELECT count(*) AS n FROM {TABLE}") == [{"n": len(march.rows())}]


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("SELECT 1 a WHERE false", []),
        ("SELECT true a, sum(2) b, 1.5 c, NULL d", [{"a": True, "b": 2, "c": 1.5, "d": None}]),
        ("SELECT ['x,y', NULL] a, []::INT[] b", [{"a": ["x,y", None], "b": []}]),
        ("select '\"' || chr(10) || 'é' a;", [{"a": '"\né'}]),
        ("/* a; /* b; */ */ -- c;\nFROM range(2) -- d;", [{"range": 0}, {"range": 1}]),
        ("SET threads = 1; CREATE TABLE t AS SELECT 1 a; (FROM t);; -- end", [{"a": 1}]),
        (
            """SELECT ';''' "a;", $$;'$$ b, $x$$$;$x$ c, E'\\';' d""",
            [{"a;": ";'", "b": ";'", "c": "$$;", "d": "';"}],
        ),
        ("PIVOT (SELECT 'k' a, 1 b) ON a USING sum(b)", [{"k": 1}]),
    ],
)
def test_json_is_one_array_of_objects(march, query, rows):
    assert march.sql(query) == rows


def test_json_keeps_a_long_result_in_order(march):
    rows = march.json("sql", "SELECT range AS n FROM range(200000) ORDER BY n DESC")
    assert [row["n"] for row in rows] == list(reversed(range(200000)))


def test_csv_has_a_header_and_tells_null_from_empty(march):
    output = march.run("sql", "SELECT NULL a, '' b, 'x,\"y' c", "--format", "csv").stdout
    assert output == 'a,b,c\n,"","x,""y"\n'
    output = march.run("sql", "DESCRIBE history", "--format", "csv").stdout
    assert len(list(csv.DictReader(io.StringIO(output)))) == 48


def test_a_table_shows_every_row(march):
    result = march.run("sql", "SELECT 'row' || range FROM range(100)")
    assert all(f"row{n} " in result.stdout for n in range(100))
    assert result.stderr == ""


def test_the_query_may_come_on_standard_input(march):
    output = march.run("sql", "--format", "json", stdin="SELECT 1 AS a;\n").stdout
    assert json.loads(output) == [{"a": 1}]


@pytest.mark.parametrize("form", ["table", "csv", "json"])
@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("CREATE TABLE t AS SELECT no_such_column FROM history; SELECT 1", "no_such_column"),
        ("SELECT if(range = 500000, error('midway'), 1) FROM range(600000)", "midway"),
        ("SELECT 'unfinished", "unfinished"),
    ],
)
def test_a_failed_query_fails_the_command(march, form, query, cause):
    assert cause in march.run("sql", query, "--format", form, code=1).stderr


def test_settings_are_ours_and_not_the_home_folders(march):
    (march.folder / ".duckdbrc").write_text(".print surprise\nSET TimeZone = 'Asia/Tokyo';\n")
    names = ["threads", "memory_limit", "TimeZone", "autoinstall_known_extensions"]
    query = "SELECT " + ", ".join(f"current_setting('{name}') AS {name}" for name in names)
    [found] = march.sql(query, "--threads", 3, "--memory-limit", "512MB")
    assert list(found.values()) == [3, "288.0 MiB", "UTC", False]


def test_a_terminal_gets_a_shell(march):
    ours, theirs = pty.openpty()
    command = [PROGRAM, "--warehouse", march.path, "sql"]
    env = {"HOME": str(march.folder), "TERM": "dumb"}
    with subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE, env=env) as shell:
        os.write(ours, f"SELECT oops;\n{COUNT};\n.quit\n".encode())
        output, _ = shell.communicate(timeout=120)
    os.close(ours)
    os.close(theirs)
    assert str(len(march.rows())) in output.decode()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_query_leaves_no_process(march, how):
    started = march.folder / f"started-{how}.csv"
    endless = "SELECT max(hash(range)) FROM range(10000000000000)"
    process = march.start("sql", f"COPY (SELECT 1) TO '{started}'; {endless}")
    while process.poll() is None and not started.exists():
        time.sleep(0.01)
    process.send_signal(how)
    finish(process, code=(130, -how))  # It reads until every holder of the pipes has ended.


def test_at_names_a_past_state(february):
    baseline = february.table().current_snapshot()
    february.table().manage_snapshots().create_tag(baseline.snapshot_id, "paper").commit()
    between = dt.datetime.now(dt.UTC).isoformat()
    february.ingest(*recording.MARCH)
    then = [{"n": len(recording.projected("2026-02"))}]
    for at in (baseline.snapshot_id, "paper", between):
        assert february.sql(COUNT, "--at", at) == then
    assert february.sql(COUNT, "--at", "main") == february.sql(COUNT) != then
    for at in ("no-such-tag", "2001-01-01", "12345"):
        assert at in february.run("sql", COUNT, "--at", at, code=2).stderr


def test_a_missing_table_is_named_and_nothing_is_created(warehouse):
    assert TABLE in warehouse.run("sql", COUNT, code=1).stderr
    assert not warehouse.path.exists()


def test_every_primitive_type_empty_and_filled(warehouse):
    samples = [
        (types.BooleanType(), True),
        (types.IntegerType(), -1),
        (types.LongType(), 2**62),
        (types.FloatType(), 0.5),
        (types.DoubleType(), float("inf")),
        (types.DecimalType(30, 2), Decimal("-1.25")),
        (types.DateType(), dt.date(1969, 12, 31)),
        (types.TimeType(), dt.time(23, 59, 59, 999999)),
        (types.TimestampType(), dt.datetime.fromisoformat("2026-03-01T00:00:00.000001")),
        (types.TimestamptzType(), dt.datetime.fromisoformat("2026-03-01T00:00:00Z")),
        (types.StringType(), "é"),
        (types.UUIDType(), uuid.UUID(int=2**127 + 1).bytes),
        (types.FixedType(2), b"\x00\xff"),
        (types.BinaryType(), b"\xff"),
    ]
    fields = [types.NestedField(n, f"c{n}", kind) for n, (kind, _) in enumerate(samples, 1)]
    table = create(warehouse, Schema(*fields))
    assert warehouse.sql("FROM db.t", "--table", "db.t") == []
    empty = warehouse.sql("DESCRIBE history", "--table", "db.t")

    row = {field.name: value for field, (_, value) in zip(fields, samples, strict=True)}
    table.append(pa.Table.from_pylist([row, {}], table.schema().as_arrow()))
    assert_same_rows(warehouse.sql_rows("--table", "db.t"), warehouse.rows("db.t"))
    assert warehouse.sql("DESCRIBE history", "--table", "db.t") == empty


def test_columns_are_matched_by_id_not_by_name(warehouse):
    table = create(warehouse, pa.schema({"a": pa.int32(), "b": pa.string(), "c": pa.string()}))
    table.append(pa.table({"a": [1], "b": ["was b"], "c": ["was c"]}, table.schema().as_arrow()))
    first = table.current_snapshot().snapshot_id
    table.update_schema().delete_column("b").update_column("a", types.LongType()).commit()
    table.update_schema().rename_column("c", "b").commit()
    table.update_schema().add_column("c", types.StringType()).commit()
    assert warehouse.sql("FROM db.t", "--table", "db.t") == [{"a": 1, "b": "was c", "c": None}]
    assert warehouse.sql("FROM db.t", "--table", "db.t", "--at", first) == [
        {"a": 1, "b": "was b", "c": "was c"}
    ]


@pytest.mark.parametrize("database", ['d"b; --', "history", "main", "temp"])
def test_odd_names_stay_names(warehouse, database):
    row = {"file_index": 7, "file_row_number": 8, 'it\'s "a"\n.print x;': 9, "select": 10}
    name = f"{database}.it's"
    table = create(warehouse, pa.Table.from_pylist([row]).schema, name)
    table.append(pa.Table.from_pylist([row]))
    assert warehouse.sql("FROM history", "--table", name) == [row]
    assert warehouse.sql("SELECT name FROM history.refs", "--table", name) == [{"name": "main"}]


def test_odd_paths_stay_paths(tmp_path, march):
    odd = Warehouse(tmp_path / "it's [a] b*;\\ é=1")
    odd.reconcile("2026-02")
    odd.ingest()
    assert odd.sql(COUNT) == march.sql(COUNT)


def test_thousands_of_files(warehouse):
    table = create(warehouse, pa.schema({"n": pa.int64()}))
    files = [str(warehouse.folder / f"{'long' * 20}-{n}.parquet") for n in range(3000)]
    for n, file in enumerate(files):
        pq.write_table(pa.table({"n": [n]}, table.schema().as_arrow()), file)
    table.add_files(files, check_duplicate_files=False)
    assert warehouse.sql("SELECT sum(n) s FROM history", "--table", "db.t") == [
        {"s": sum(range(3000))}
    ]


@pytest.mark.parametrize(
    "name", ["snapshots", "history", "refs", "files", "manifests", "partitions"]
)
def test_metadata_tables_go_by_sparks_names(march, name):
    expected = getattr(march.table().inspect, name)()
    columns = ["snapshot_id", "name", "file_path", "path", "record_count", "made_current_at"]
    columns = [column for column in columns if column in expected.column_names]
    for table in (f"history.{name}", f'{TABLE} . "{name.upper()}"'):
        march.run("sql", f"COPY (SELECT {', '.join(columns)} FROM {table}) TO 'metadata.parquet'")
        found = pq.read_table(march.folder / "metadata.parquet")
        assert_same_rows(found.to_pylist(), expected.select(columns).cast(found.schema).to_pylist())


def test_metadata_tables_of_an_empty_table_and_of_a_past_state(warehouse):
    table = create(warehouse, pa.schema({"n": pa.int64()}))
    assert warehouse.sql("FROM db.t.files, db.t.snapshots", "--table", "db.t") == []
    for rows in ([1], [2, 3]):
        table.append(pa.table({"n": rows}))
    query = "SELECT readable_metrics.n.value_count::INT AS n FROM history.files"
    first = table.snapshots()[0].snapshot_id
    assert warehouse.sql(query, "--table", "db.t", "--at", first) == [{"n": 1}]


def test_a_warning_of_duckdb_is_not_among_the_rows(february):
    assert february.sql("SELECT list_transform([1], x -> x + 1)[1] AS n") == [{"n": 2}]


def test_parquet_goes_to_a_pipe_but_not_to_a_terminal(march):
    command = [PROGRAM, *march.arguments(), "sql", "--format=parquet", "FROM history"]
    rows = pq.read_table(io.BytesIO(subprocess.check_output(command)))
    assert_same_rows(rows.to_pylist(), march.rows())
    ours, theirs = os.openpty()
    with os.fdopen(ours), os.fdopen(theirs) as terminal:
        done = subprocess.run(command, stdout=terminal, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "> answer.parquet" in done.stderr) == (2, True)


def test_sorted_parquet_fits_the_least_memory_limit_on_many_threads(march):
    query = "FROM history, range(30) ORDER BY event_timestamp"
    options = ["--format=parquet", "--memory-limit=256MB", "--threads=8"]
    printed = subprocess.check_output([PROGRAM, *march.arguments(), "sql", *options, query])
    times = pq.read_table(io.BytesIO(printed), columns=["event_timestamp"])
    assert len(times) == 30 * march.json("status")["rows"]
    assert times == times.sort_by("event_timestamp")


def test_the_json_of_a_failed_query_has_duckdbs_reason(march):
    assert '"nope" not found' in march.json("sql", "SELECT nope FROM history", code=1)["error"]
