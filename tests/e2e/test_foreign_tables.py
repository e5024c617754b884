"""Other engines' tables give `sql`, `check` and rewrites the right values, or a refusal."""

import datetime as dt
import json
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from pyiceberg.manifest import FileFormat

from support.foreign import add_file, edit_metadata, local, read_metadata

NAME = "db.t"
ON_TABLE = ("--table", NAME)
REWRITE = ("maintain", "rewrite-data-files", "--rewrite-all", *ON_TABLE)
MAPPING = "schema.name-mapping.default"


def create(warehouse, **columns):
    catalog = warehouse.catalog()
    catalog.create_namespace("db")
    return catalog.create_table(NAME, pa.schema(columns.items()))


def write(warehouse, columns, ids=None):
    """A Parquet file outside the table, whose columns have these field ids or none."""
    rows = pa.table(columns)
    if ids:
        marked = zip(rows.schema, ids, strict=True)
        fields = [field.with_metadata({"PARQUET:field_id": str(id)}) for field, id in marked]
        rows = rows.cast(pa.schema(fields))
    path = warehouse.folder / f"{uuid.uuid4()}.parquet"
    pq.write_table(rows, path)
    return path


def by_id(rows):
    return sorted(rows, key=lambda row: row["id"])


def assert_every_reader_finds(warehouse, expected):
    assert by_id(warehouse.sql_rows(*ON_TABLE)) == expected
    assert warehouse.json("check", *ON_TABLE)["findings"] == []
    assert warehouse.json(*REWRITE)["results"][0]["rewritten_data_files"] > 0
    assert by_id(warehouse.sql_rows(*ON_TABLE)) == expected
    # Read bare, so that no default and no partition can stand in for what was written.
    files = warehouse.sql("SELECT file_path FROM history.files", *ON_TABLE)
    written = [pq.ParquetFile(local(file["file_path"])).read() for file in files]
    assert by_id(pa.concat_tables(written).to_pylist()) == expected


def optional(id, name, type, **more):
    return {"id": id, "name": name, "type": type, "required": False, **more}


def add_columns(table, edit_fields):
    def add(metadata):
        fields = json.loads(json.dumps(metadata["schemas"][-1]["fields"]))
        edit_fields(fields)
        metadata["schemas"].append({"type": "struct", "schema-id": 9, "fields": fields})
        metadata.update({"current-schema-id": 9, "last-column-id": 200})

    edit_metadata(table, add)


MOMENT = dt.datetime.fromisoformat("2017-11-16T22:31:08.123456")
ELEMENT = {"element-id": 101, "element": "int", "element-required": False}
ENTRY = {"key-id": 102, "key": "string", "value-id": 103, "value": "long", "value-required": False}
MEMBERS = [optional(104, "x", "int", **{"initial-default": 4}), optional(105, "y", "string")]
DEFAULTS = [
    ("boolean", True, True),
    ("int", -34, -34),
    ("long", 2**60 + 1, 2**60 + 1),
    ("float", 1.5, 1.5),
    ("double", 0.1, 0.1),
    ("decimal(9, 2)", "14.20", Decimal("14.20")),
    ("date", "2017-11-16", MOMENT.date()),
    ("time", "22:31:08.123456", MOMENT.time()),
    ("timestamp", MOMENT.isoformat(), MOMENT),
    ("timestamptz", MOMENT.isoformat() + "+00:00", MOMENT.replace(tzinfo=dt.UTC)),
    ("string", "it's żółw", "it's żółw"),
    ("uuid", str(uuid.UUID(int=2**127 + 7)), uuid.UUID(int=2**127 + 7)),
    ("fixed[2]", "00ff", b"\0\xff"),
    ("binary", "0A27", b"\n'"),
    ({"type": "list", **ELEMENT}, [1, None], [1, None]),
    ({"type": "map", **ENTRY}, {"keys": ["a"], "values": [2]}, [("a", 2)]),
    ({"type": "struct", "fields": MEMBERS}, {}, {"x": 4, "y": None}),
]


def test_old_rows_take_the_initial_default_of_every_type(warehouse):
    table = create(warehouse, id=pa.int64())
    table.append(pa.table({"id": [1, 2]}))
    added = [
        optional(10 + n, f"c{n}", type, **{"initial-default": default})
        for n, (type, default, _) in enumerate(DEFAULTS)
    ]
    added.append(optional(99, "for_new_rows", "int", **{"write-default": 5}))
    add_columns(table, lambda fields: fields.extend(added))
    values = {f"c{n}": value for n, (_, _, value) in enumerate(DEFAULTS)} | {"for_new_rows": None}
    assert_every_reader_finds(warehouse, [{"id": 1, **values}, {"id": 2, **values}])


def test_a_default_fills_a_new_member_but_no_stored_null(warehouse):
    table = create(warehouse, id=pa.int64(), n=pa.int32(), s=pa.struct([("a", pa.int32())]))
    rows = [{"id": 1, "n": None, "s": {"a": 1}}, {"id": 2, "n": 2, "s": None}]
    table.append(pa.Table.from_pylist(rows, table.schema().as_arrow()))

    def add(fields):
        fields[1]["initial-default"] = 7
        fields[2]["type"]["fields"].append(optional(50, "b", "string", **{"initial-default": "x"}))

    add_columns(table, add)
    rows[0]["s"]["b"] = "x"
    assert_every_reader_finds(warehouse, rows)


def test_a_default_that_is_not_of_its_type_is_refused(warehouse):
    table = create(warehouse, id=pa.int64())
    table.append(pa.table({"id": [1]}))
    add_columns(table, lambda f: f.append(optional(2, "day", "date", **{"initial-default": "x"})))
    for command in (("sql", "FROM history", *ON_TABLE), REWRITE):
        assert 'the column day, "x", is no date' in warehouse.run(*command, code=1).stderr


def objects_in(value, path=()):
    """Each object of the specification's own in table metadata, by its path."""
    if isinstance(value, dict) and path[-1:] not in [("properties",), ("summary",), ("novel",)]:
        if path != ("refs",):
            yield path, value
        for key, inner in list(value.items()):
            yield from objects_in(inner, (*path, key))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from objects_in(inner, (*path, index))


def test_commits_keep_keys_that_we_do_not_know_at_every_level(warehouse):
    nested = pa.map_(pa.string(), pa.list_(pa.struct([("a", pa.int32())])))
    table = create(warehouse, id=pa.int64(), m=nested)
    table.update_spec().add_identity("id").commit()
    for _ in range(2):
        table.append(pa.Table.from_pylist([{"id": 1}], table.schema().as_arrow()))
    marks = {}

    def mark(metadata):
        order = {"transform": "identity", "direction": "asc", "null-order": "nulls-first"}
        metadata["sort-orders"].append({"order-id": 1, "fields": [{"source-id": 1, **order}]})
        metadata["schemas"][0]["fields"][0].update({"initial-default": 1, "write-default": 2})
        for path, found in objects_in(metadata):
            found["novel"] = marks[path] = {"of": [str(path), None, 0.5]}

    edit_metadata(table, mark)
    assert len(marks) > 18
    warehouse.run("tag", "kept", *ON_TABLE)
    warehouse.run(*REWRITE)
    warehouse.run("set-partitioning", "bucket(2, id)", *ON_TABLE)
    after = dict(objects_in(read_metadata(table.refresh())))
    assert {path: after[path].get("novel") for path in marks} == marks
    first = after["schemas", 0, "fields", 0]
    assert (first["initial-default"], first["write-default"]) == (1, 2)


@pytest.mark.parametrize("ids", [[1], None], ids=["with ids", "without"])
def test_a_column_that_files_lack_comes_from_their_partitions(warehouse, ids):
    table = create(warehouse, id=pa.int64(), wiki=pa.string(), day=pa.date32())
    table.update_spec().add_identity("wiki").add_identity("day").commit()
    for id, partition in enumerate([("a'wiki", 1), (None, 2), ("bwiki", None)]):
        add_file(table, write(warehouse, {"id": [id]}, ids), 1, partition)
    assert_every_reader_finds(
        warehouse,
        [
            {"id": 0, "wiki": "a'wiki", "day": dt.date(1970, 1, 2)},
            {"id": 1, "wiki": None, "day": dt.date(1970, 1, 3)},
            {"id": 2, "wiki": "bwiki", "day": None},
        ],
    )


def test_a_file_without_ids_follows_a_rename_if_its_names_and_order_agree(warehouse):
    table = create(warehouse, id=pa.int64(), city=pa.string(), at=pa.struct([("x", pa.int64())]))
    add_file(table, write(warehouse, {"ID": [1], "city": ["Ayr"], "at": [{"x": 3}]}), 1)
    table.update_schema().rename_column("city", "town").rename_column("at.x", "east").commit()
    assert MAPPING not in table.properties
    assert_every_reader_finds(warehouse, [{"id": 1, "town": "Ayr", "at": {"east": 3}}])


@pytest.mark.parametrize(
    ("stored", "reuses_name"),
    [
        ({"city": ["Ayr"], "id": [1]}, False),
        ({"id": [1], "_col1": ["Ayr"]}, False),
        ({"id": [1], "city": ["Ayr"]}, True),
    ],
    ids=["another order", "other names", "a name used twice"],
)
def test_a_file_without_ids_that_leaves_doubt_needs_a_mapping(warehouse, stored, reuses_name):
    table = create(warehouse, id=pa.int64(), city=pa.string())
    add_file(table, write(warehouse, stored), 1)
    table.update_schema().rename_column("city", "town").commit()
    if reuses_name:
        table.update_schema().union_by_name(pa.schema([("city", pa.string())])).commit()
    before = table.metadata_location
    for command in (("sql", "FROM history", *ON_TABLE), REWRITE, (*REWRITE, "--dry-run")):
        assert MAPPING in warehouse.run(*command, code=1).stderr
    [finding] = warehouse.json("check", *ON_TABLE)["findings"]
    assert (finding["severity"], finding["kind"]) == ("warning", "unsupported-file")
    assert table.refresh().metadata_location == before

    mapping = [{"field-id": 1, "names": ["id"]}, {"field-id": 2, "names": ["city", "_col1"]}]
    table.transaction().set_properties({MAPPING: json.dumps(mapping)}).commit_transaction()
    expected = {"id": 1, "town": "Ayr"} | ({"city": None} if reuses_name else {})
    assert_every_reader_finds(warehouse, [expected])


def test_a_mapping_that_has_lost_a_column_is_named_before_any_restore(warehouse):
    table = create(warehouse, id=pa.int64(), city=pa.string())
    table.add_files([str(write(warehouse, {"id": [1], "city": ["Ayr"]}))])
    mapping = [{"field-id": 1, "names": ["id"]}, {"field-id": 2, "names": ["town"]}]
    table.transaction().set_properties({MAPPING: json.dumps(mapping)}).commit_transaction()
    [finding] = warehouse.json("check", *ON_TABLE, code=1)["findings"]
    assert finding["remedy"].index(MAPPING) < finding["remedy"].index("Restore")


def test_a_damaged_arrow_schema_is_damage(warehouse):
    table = create(warehouse, id=pa.int64())
    path = write(warehouse, {"id": [1]}, ids=[1])
    stored = pq.read_metadata(path).metadata[b"ARROW:schema"]
    path.write_bytes(path.read_bytes().replace(stored, stored[:12].ljust(len(stored), b"z")))
    add_file(table, path, 1)
    assert warehouse.json("check", *ON_TABLE, code=1)["findings"][0]["kind"] == "unreadable-file"


def test_now_has_the_current_columns(warehouse):
    table = create(warehouse, id=pa.int64())
    assert "no snapshot yet" in warehouse.run("tag", "t", "--at=now", *ON_TABLE, code=2).stderr
    table.append(pa.table({"id": [1]}))
    table.update_schema().rename_column("id", "key").commit()
    assert warehouse.sql("FROM history", "--at=now", *ON_TABLE) == [{"key": 1}]


def test_orc_in_a_history_table_is_a_fault(february):
    table = february.table()
    path = february.folder / "a.orc"
    pyarrow.orc.write_table(pa.table({"id": [1]}), path)
    partition = next(iter(table.scan().plan_files())).file.partition
    add_file(table, path, 1, [partition[i] for i in range(len(partition))], FileFormat.ORC)
    report = february.json("check", code=1)
    assert not report["rows_checked"]
    assert "rewrite the rows as Parquet" in report["findings"][0]["remedy"]


def test_orc_is_left_unchecked_but_missed_when_it_is_gone(warehouse):
    table = create(warehouse, id=pa.int64())
    path = warehouse.folder / "a.orc"
    pyarrow.orc.write_table(pa.table({"id": [1, 2]}), path)
    add_file(table, path, 2, form=FileFormat.ORC)
    report = warehouse.json("check", *ON_TABLE)
    assert (report["ok"], report["rows_checked"]) == (True, False)
    text = warehouse.run("check", *ON_TABLE).stdout
    assert "is in ORC" in text
    assert "Restore" not in text
    assert "is sound" not in text
    assert "is in ORC" in warehouse.run("sql", "FROM history", *ON_TABLE, code=1).stderr
    path.unlink()
    assert warehouse.json("check", *ON_TABLE, code=1)["findings"][0]["kind"] == "missing-file"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda metadata: metadata.update({"format-version": 3}), "format 3"),
        (lambda metadata: metadata["schemas"][0]["fields"][0].update(type="variant"), "`variant`"),
    ],
)
def test_a_newer_table_is_not_called_damaged(warehouse, change, words):
    edit_metadata(create(warehouse, id=pa.int64()), change)
    result = warehouse.run("check", *ON_TABLE, code=1)
    assert words in result.stderr
    assert not result.stdout


def with_footer_changed(warehouse, old, new):
    """A table of one map, whose file has other Thrift bytes in its footer."""
    kind = pa.map_(pa.string(), pa.int64())
    table = create(warehouse, id=pa.int64(), m=kind)
    path = warehouse.folder / "000000_0"
    rows = pa.table({"id": [1], "m": pa.array([[("a", 2)]], kind)})
    pq.write_table(rows, path, store_schema=False)
    whole = path.read_bytes()
    assert whole.count(old) == 1
    length = int.from_bytes(whole[-8:-4], "little") + len(new) - len(old)
    path.write_bytes(whole[:-8].replace(old, new) + length.to_bytes(4, "little") + b"PAR1")
    add_file(table, path, 1)
    return path


def test_maps_as_parquet_java_1_11_wrote_them_are_read(warehouse):
    entries = b"\x09key_value\x15\x04"
    path = with_footer_changed(warehouse, entries, entries + b"\x15\x04\x4c\xbc\0\0")
    with pytest.raises(OSError, match="be applied to group node"):
        pq.read_table(path)
    assert_every_reader_finds(warehouse, [{"id": 1, "m": [("a", 2)]}])


def test_maps_with_optional_keys_are_refused_by_cause(warehouse):
    with_footer_changed(warehouse, b"\x25\x00\x18\x03key", b"\x25\x02\x18\x03key")
    assert "Map keys must be annotated as required" in warehouse.run(*REWRITE, code=1).stderr
    assert warehouse.json("check", *ON_TABLE)["findings"][0]["kind"] == "unsupported-file"
