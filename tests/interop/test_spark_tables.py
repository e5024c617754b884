"""Tables of any shape that Spark wrote, as `sql` reads them and as `maintain` leaves them."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.compare import assert_same_rows
from support.warehouse import Warehouse

NAME = "db.everything"
REFS = ["main", "side", "paper"]
# Each column's type, and its value in the row numbered n.
COLUMNS = {
    "id": ("bigint", "n"),
    "flag": ("boolean", "n % 2 = 0"),
    "small": ("int", "n * 7 - 100"),
    "single": ("float", "if(n % 5 = 0, 'NaN', n / 4)"),
    "double": ("double", "if(n % 5 = 1, '-0.0', n / 3)"),
    "price": ("decimal(9, 2)", "n % 2 - 0.75"),
    "huge": ("decimal(38, 10)", "n * -1234567890123456789012.5"),
    "day": ("date", "date_add(DATE '1969-12-31', int(n % 2))"),
    "at": ("timestamp", "timestamp_micros(1772323199999999 + n % 2)"),
    "wall": ("timestamp_ntz", "timestamp_micros(n * 1000003)"),
    "text": ("string", "concat(if(n % 2 = 0, 'é/ =', '東京%'), repeat('x', int(n % 20)))"),
    "bytes": ("binary", "unhex(concat('00FF', hex(n + 16)))"),
    "dropped": ("string", "'gone'"),
    "`odd name`": ("int", "-n"),
    "point": ("struct<x: int, y: string>", "struct(n, string(n))"),
    "path": ("array<struct<x: int, y: string>>", "slice(array(struct(n, 'a'), null), 1, n % 3)"),
    "notes": ("map<string, struct<x: int, y: array<int>>>", "map('k', struct(n, array(1, null)))"),
}


class SparkTable:
    """Every type and transform, an evolved schema and spec, small files, a branch and a tag."""

    def __init__(self, spark, warehouse, version):
        self.spark, self.warehouse = spark, warehouse
        self.columns = dict(COLUMNS)
        self.count = 0
        definitions = ", ".join(f"{name} {kind}" for name, (kind, _) in COLUMNS.items())
        self.sql(
            f"CREATE TABLE {NAME} ({definitions}) USING iceberg"
            " PARTITIONED BY (flag, years(day), truncate(2, text), months(at))"
            f" TBLPROPERTIES ('format-version' '{version}', 'write.delete.mode'"
            f" '{'merge-on-read' if version == 2 else 'copy-on-write'}')"
        )
        self.insert()
        self.insert()
        self.sql(f"DELETE FROM {NAME} WHERE id % 7 = 3")
        self.alter("CREATE TAG paper", "CREATE BRANCH side")
        self.insert(f"{NAME}.branch_side")
        self.evolve_schema()
        self.alter("REPLACE PARTITION FIELD at_month WITH days(at)", "DROP PARTITION FIELD flag")
        self.insert()
        self.alter(
            "REPLACE PARTITION FIELD at_day WITH hours(at)",
            "ADD PARTITION FIELD bucket(2, price)",
            "ADD PARTITION FIELD price",
        )
        self.insert()
        self.insert()
        self.sql(f"DELETE FROM {NAME} WHERE id % 7 = 4")
        self.sql(f"DELETE FROM {NAME} WHERE id % 7 = 5")

    def sql(self, statement):
        return self.spark.sql(self.warehouse, statement)

    def alter(self, *changes):
        for change in changes:
            self.sql(f"ALTER TABLE {NAME} {change}")

    def insert(self, target=NAME):
        """Adds 24 rows, of which two are NULL but for the id."""
        values = ", ".join(
            f"CAST({value if name == 'id' else f'if(n % 12 = 11, null, {value})'} AS {kind})"
            for name, (kind, value) in self.columns.items()
        )
        numbers = f"SELECT id AS n FROM range({self.count}, {self.count + 24}, 1, 1)"
        self.sql(f"INSERT INTO {target} SELECT {values} FROM ({numbers})")
        self.count += 24

    def evolve_schema(self):
        self.alter(
            "ALTER COLUMN small TYPE bigint",
            "ALTER COLUMN single TYPE double",
            "ALTER COLUMN price TYPE decimal(20, 2)",
            "RENAME COLUMN wall TO clock",
            "DROP COLUMNS dropped, point.y",
            "ADD COLUMNS dropped string, point.y string",
            "RENAME COLUMN path.element.x TO z",
            "RENAME COLUMN notes.value.y TO w",
        )
        self.columns["dropped"] = self.columns.pop("dropped")  # It is now the last.

    def read(self, ref):
        return self.spark.rows(self.warehouse, f"SELECT * FROM {NAME} VERSION AS OF '{ref}'")

    def read_by_pyiceberg(self, ref):
        snapshot = self.warehouse.table(NAME).snapshot_by_name(ref)
        return self.warehouse.rows(NAME, snapshot_id=snapshot.snapshot_id)


@pytest.fixture(scope="module", params=[1, 2], ids=["format1", "format2"])
def table(request, spark, tmp_path_factory):
    return SparkTable(spark, Warehouse(tmp_path_factory.mktemp("spark")), request.param)


@pytest.mark.parametrize("ref", REFS)
def test_sql_reads_what_spark_reads(table, ref):
    expected = table.read(ref)
    assert len(expected) > 40
    assert_same_rows(table.warehouse.sql_rows("--table", NAME, "--at", ref), expected)


def test_spark_reads_and_changes_a_relocated_copy(table, spark, warehouse):
    shutil.copytree(table.warehouse.path, warehouse.path)
    assert_same_rows(warehouse.sql_rows("--table", NAME), table.read("main"))
    warehouse.run("relocate")
    for ref in REFS:
        rows = spark.rows(warehouse, f"SELECT * FROM {NAME} VERSION AS OF '{ref}'")
        assert_same_rows(rows, table.read(ref))
    files = spark.sql(warehouse, f"SELECT file_path FROM {NAME}.all_files")
    assert str(table.warehouse.path) not in str(files)
    spark.sql(warehouse, f"DELETE FROM {NAME} WHERE id = 1")
    assert len(warehouse.sql_rows("--table", NAME)) == len(table.read("main")) - 1
    assert warehouse.json("check", "--table", NAME)["findings"] == []


def test_sql_reads_files_imported_from_hive(spark, warehouse):
    """They have no field ids, and their partition values are only in the table's metadata."""
    for day, place in [("2026-03-01", "it's"), ("1969-12-31", "__HIVE_DEFAULT_PARTITION__")]:
        folder = warehouse.folder / f"hive/day={day}/place={place}"
        folder.mkdir(parents=True)
        pq.write_table(pa.table({"n": [1, 2], "s": [{"a": 3}, None]}), folder / "0.parquet")
    for statement in [
        "CREATE TABLE db.t (n bigint, s struct<a: bigint>, day date, place string)"
        " USING iceberg PARTITIONED BY (day, place)",
        f"CALL system.add_files('db.t', '`parquet`.`{warehouse.folder}/hive`')",
        "ALTER TABLE db.t RENAME COLUMN n TO m",
        "ALTER TABLE db.t RENAME COLUMN s.a TO b",
        "INSERT INTO db.t VALUES (5, struct(6), DATE '2020-01-01', 'native')",
    ]:
        spark.sql(warehouse, statement)
    expected = spark.rows(warehouse, "SELECT * FROM db.t")
    assert len(expected) == 5
    assert_same_rows(warehouse.sql_rows("--table", "db.t"), expected)


def test_maintenance_keeps_the_rows_of_every_ref(table):
    """It changes the module's table, which the other tests must be able to read either way."""
    warehouse = table.warehouse
    before = warehouse.table(NAME)
    filters = ["day < '1970-01-01'", "at >= '2026-03-01'", "price = 0.25", "text LIKE '東京%'"]
    filters += ["flag", "isnan(single)", "huge < -9e22", "bytes > X'00FF50'", "point.x = 75"]
    filtered = " UNION ALL ".join(f"SELECT id FROM {NAME} WHERE {test}" for test in filters)

    def read_everything():
        return {
            "filtered": table.sql(filtered),
            **{f"Spark at {ref}": table.read(ref) for ref in REFS},
            **{f"PyIceberg at {ref}": table.read_by_pyiceberg(ref) for ref in REFS},
        }

    def maintain(*args):
        return warehouse.json("--table", NAME, "maintain", *args)["results"][0]

    def assert_rows_are_kept():
        for reader, rows in read_everything().items():
            assert_same_rows(rows, expected[reader], context=reader)

    expected = read_everything()
    deletes = maintain("rewrite-position-deletes", "--rewrite-all")
    assert (deletes["rewritten_delete_files"] > 0) == (before.format_version == 2)
    assert maintain("rewrite-manifests")["rewritten_manifests"] > 1
    assert_rows_are_kept()

    compaction = maintain("rewrite-data-files", "--rewrite-all")
    assert compaction["added_data_files"] < compaction["rewritten_data_files"]
    assert maintain("expire-snapshots", "--older-than", "0s")["deleted_data_files"] > 0
    orphan = warehouse.path / "db/everything/data/orphan.parquet"
    orphan.write_text("left by a crash")
    warehouse.make_files_old()
    maintain("remove-orphan-files")
    assert not orphan.exists()
    assert_rows_are_kept()

    after = warehouse.table(NAME)
    assert after.format_version == before.format_version
    assert {s.snapshot_id for s in after.snapshots()} == {
        r.snapshot_id for r in after.refs().values()
    }
    assert table.sql(f"SELECT * FROM {NAME}.delete_files") == []
    assert table.sql(f"CALL system.remove_orphan_files('{NAME}')") == []

    # Spark can carry on with what we wrote.
    table.insert()
    everything = "options => map('rewrite-all', 'true')"
    table.sql(f"CALL system.rewrite_data_files(table => '{NAME}', {everything})")
    table.sql(f"DELETE FROM {NAME} WHERE id >= {table.count - 24}")
    assert_same_rows(table.read("main"), expected["Spark at main"])
