"""`maintain`, `inspect` and `tag` on our tables and on PyIceberg's, with PyIceberg as the judge."""

import datetime as dt
import decimal
import gzip
import io
import json
import os
import re
import shutil
import time

import fastavro
import pyarrow as pa
import pytest
from pyiceberg import transforms

from support import recording
from support.compare import RUN_COLUMNS, assert_same_rows
from support.foreign import edit_metadata, local, shift_times
from support.warehouse import TABLE

NAME = "db.events"
SCHEMA = pa.schema(
    [
        ("id", pa.int64()),
        ("wiki name", pa.string()),
        ("price", pa.decimal128(9, 2)),
        ("day", pa.date32()),
        ("tags", pa.list_(pa.string())),
    ]
)


def batch(number):
    rows = [
        {
            "id": 10 * number + i,
            "wiki name": [None, "żółw/1"][i % 2],
            "price": decimal.Decimal("-1.50"),
            "day": dt.date(2026, 1 + number % 2, 28),
            "tags": [None, [], ["a"]][i],
        }
        for i in range(3)
    ]
    return pa.Table.from_pylist(rows, SCHEMA)


def create(warehouse, name=NAME, appends=3, partition_by=(), **properties):
    catalog = warehouse.catalog()
    catalog.create_namespace_if_not_exists("db")
    table = catalog.create_table(name, SCHEMA, properties=properties)
    with table.update_spec() as spec:
        for column in partition_by:
            spec.add_field(column, transforms.IdentityTransform(), column)
    for number in range(appends):
        table.append(batch(number))
    return table


def rows(warehouse, name=NAME, **scan):
    return sorted(warehouse.rows(name, **scan), key=lambda row: row["id"])


def maintain(warehouse, *args, **options):
    """The results for the table, by procedure."""
    results = warehouse.json("maintain", *args, "--table", NAME, **options)["results"]
    return {result["procedure"]: result for result in results}


def files(warehouse):
    found = warehouse.path.rglob("*")
    return {path: path.read_bytes() for path in found if path.is_file() and path.suffix != ".lock"}


def backdate(warehouse):
    week_ago = time.time() - 7 * 86400
    for path in files(warehouse):
        os.utime(path, (week_ago, week_ago))


def read_avro(location):
    reader = fastavro.reader(io.BytesIO(local(location).read_bytes()))
    return reader, list(reader)


def rewrite_avro(location, edit=lambda record: None, codec="deflate"):
    reader, records = read_avro(location)
    for record in records:
        edit(record)
    header = {key: value for key, value in reader.metadata.items() if not key.startswith("avro.")}
    with local(location).open("wb") as out:
        fastavro.writer(out, reader.writer_schema, records, codec, metadata=header)


@pytest.mark.parametrize(("version", "codec"), [(1, "gzip"), (2, "null"), (2, "zstd")])
def test_metadata_procedures_keep_the_rows_of_every_ref(warehouse, version, codec):
    properties = {"format-version": str(version), "write.avro.compression-codec": codec}
    table = create(warehouse, partition_by=["wiki name", "price", "day"], **properties)
    first = table.snapshots()[0].snapshot_id
    warehouse.run("--table", NAME, "tag", "paper", "--at", first)
    table.refresh()
    table.delete("day = '2026-01-28'")
    table.append(batch(3))
    stray = local(table.location()) / "data/stray.parquet"
    stray.write_text("left by a failed write")
    backdate(warehouse)
    filters = ["true", "day >= '2026-02-01'", "price = -1.50", '"wiki name" IS NULL']
    before = [rows(warehouse, row_filter=where) for where in filters]
    assert all(before)

    untouched = files(warehouse)
    steps = [
        ["rewrite-manifests"],
        ["expire-snapshots", "--older-than", "0s"],
        ["remove-orphan-files"],
    ]
    planned = [maintain(warehouse, *step, "--dry-run")[step[0]] for step in steps]
    assert files(warehouse) == untouched
    manifests, expiry, orphans = (maintain(warehouse, *step)[step[0]] for step in steps)

    assert manifests == planned[0]
    assert manifests["added_manifests"] == 1
    assert expiry["deleted_data_files"] == planned[1]["deleted_data_files"] == 2
    assert [local(path) for path in orphans["files"]] == [stray]
    assert not stray.exists()
    table.refresh()
    assert table.format_version == version
    assert len(table.snapshots()) == 2
    assert [rows(warehouse, row_filter=where) for where in filters] == before
    assert rows(warehouse, snapshot_id=first) == batch(0).to_pylist()


def test_manifests_have_the_names_and_headers_that_java_needs(warehouse):
    table = create(warehouse, partition_by=["day"])
    maintain(warehouse, "rewrite-manifests")
    table.refresh()
    list_reader, (manifest,) = read_avro(table.current_snapshot().manifest_list)
    reader, entries = read_avro(manifest["manifest_path"])

    schemas = list_reader.metadata["avro.schema"] + reader.metadata["avro.schema"]
    for record in ["manifest_file", "r508", "manifest_entry", "r2", "r102"]:
        assert f'"name":"{record}"' in schemas
    assert schemas.count('"logicalType":"map"') == 6
    assert [f["name"] for f in json.loads(reader.metadata["schema"])["fields"]] == SCHEMA.names
    assert json.loads(reader.metadata["partition-spec"])[0]["name"] == "day"
    assert reader.metadata["content"] == "data"
    assert manifest["manifest_length"] == local(manifest["manifest_path"]).stat().st_size
    assert manifest["partitions"][0]["lower_bound"] == (20481).to_bytes(4, "little")  # 2026-01-28
    numbers = [(e["status"], e["sequence_number"], e["file_sequence_number"]) for e in entries]
    assert sorted(numbers) == [(0, 1, 1), (0, 2, 2), (0, 3, 3)]


def test_reads_gzipped_metadata_whose_snapshot_lists_its_own_manifests(warehouse):
    table = create(warehouse, appends=2, **{"format-version": "1"})
    before = rows(warehouse)

    def inline_manifests(metadata):
        for snapshot in metadata["snapshots"]:
            listed = read_avro(snapshot.pop("manifest-list"))[1]
            snapshot["manifests"] = [manifest["manifest_path"] for manifest in listed]

    edit_metadata(table, inline_manifests)
    path = local(table.metadata_location)
    path.write_bytes(gzip.compress(path.read_bytes()))
    maintain(warehouse, "rewrite-manifests")
    maintain(warehouse, "expire-snapshots", "--older-than", "0s")
    assert rows(warehouse) == before


def as_format_3(table):
    edit_metadata(table, lambda metadata: metadata.update({"format-version": 3}))


def with_equality_deletes(table):
    snapshot = table.current_snapshot()
    (manifest,) = snapshot.manifests(table.io)
    rewrite_avro(manifest.manifest_path, lambda entry: entry["data_file"].update(content=2))
    rewrite_avro(snapshot.manifest_list, lambda listed: listed.update(content=1))


@pytest.mark.parametrize(
    ("change", "words"), [(as_format_3, "format 3"), (with_equality_deletes, "equality deletes")]
)
def test_refuses_by_name_before_touching_anything(warehouse, change, words):
    table = create(warehouse, appends=1)
    change(table)
    (local(table.location()) / "stray").touch()
    backdate(warehouse)
    before = files(warehouse)
    assert words in warehouse.run("maintain", "--table", NAME, code=1).stderr
    assert files(warehouse) == before


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--min-input-file=2", "not expected: --min-input-file"),
        ("--min-input-files=0", "not from 1 to"),
        ("--use-starting-sequence-number=maybe", "neither true nor false"),
        ("--delete-ratio-threshold=nan", "not above 0"),
        ("--rewrite-job-order=size", "bytes-asc"),
    ],
)
def test_a_wrong_option_of_a_rewrite_is_answered_with_the_right_form(warehouse, option, words):
    assert words in warehouse.run("maintain", "rewrite-data-files", option, code=2).stderr


def test_check_names_equality_deletes_and_who_can_fold_them(warehouse):
    table = create(warehouse, appends=1)
    with_equality_deletes(table)
    manifests = table.current_snapshot().manifest_list
    rewrite_avro(
        manifests, lambda m: m.update(manifest_length=local(m["manifest_path"]).stat().st_size)
    )
    [finding] = warehouse.json("check", "--table", NAME)["findings"]
    assert (finding["kind"], "Spark" in finding["remedy"]) == ("equality-deletes", True)


def test_a_table_that_shares_its_files_is_only_rewritten(warehouse):
    create(warehouse, **{"gc.enabled": "false"})
    results = maintain(warehouse)
    assert results["rewrite-manifests"]["status"] == "done"
    assert results["expire-snapshots"]["status"] == "skipped"
    assert (
        "gc.enabled=false" in maintain(warehouse, "expire-snapshots", code=1).popitem()[1]["reason"]
    )


def test_nothing_is_deleted_through_a_copy_of_the_warehouse(warehouse):
    create(warehouse)
    copy = shutil.copytree(warehouse.path, warehouse.folder / "copy")
    link = warehouse.folder / "link"
    link.symlink_to(warehouse.path)
    expire = ["expire-snapshots", "--older-than", "0s", "--warehouse"]
    assert "is a copy" in maintain(warehouse, *expire, copy, code=1)["expire-snapshots"]["reason"]
    assert maintain(warehouse, *expire, link)["expire-snapshots"]["expired_snapshots"] == 2


def test_inspect_agrees_with_pyiceberg(warehouse):
    table = create(warehouse, partition_by=["day"])
    table.manage_snapshots().create_branch(table.snapshots()[0].snapshot_id, "side").commit()
    table.delete("id = 20")
    compared = {
        "snapshots": ["snapshot_id", "parent_id", "operation", "manifest_list"],
        "history": ["snapshot_id", "parent_id", "is_current_ancestor"],
        "refs": ["name", "type", "snapshot_id"],
        "files": ["file_path", "content", "record_count", "file_size_in_bytes"],
        "manifests": ["path", "length", "added_data_files_count", "deleted_data_files_count"],
        "partitions": ["record_count", "file_count", "total_data_file_size_in_bytes"],
    }
    for what, columns in compared.items():
        ours = warehouse.json("inspect", what, "--table", NAME)[what]
        theirs = getattr(table.inspect, what)().to_pylist()
        assert ours
        assert {tuple(row[c] for c in columns) for row in ours} == {
            tuple(row[c] for c in columns) for row in theirs
        }
    text = warehouse.run("inspect", "partitions", "--at", "side", "--table", NAME).stdout
    assert [line.split()[:3] for line in text.splitlines()[1:]] == [["day=2026-01-28", "1", "3"]]


def test_a_tag_moves_only_when_asked_and_outlasts_the_tables_limit(warehouse):
    table = create(warehouse, **{"history.expire.max-ref-age-ms": "1"})
    first, _, last = (snapshot.snapshot_id for snapshot in table.snapshots())

    def tag(*args, **options):
        return warehouse.json("tag", *args, "--table", NAME, **options)

    assert tag("paper")["snapshot_id"] == last
    assert "--replace" in tag("paper", "--at", first, code=1)["error"]
    tag("paper", "--at", first, "--replace")
    tag("brief", "--keep-for", "0s")
    tag("main", code=2)
    tag("main", "--delete", code=2)
    assert maintain(warehouse, "expire-snapshots")["expire-snapshots"]["expired_refs"] == 1
    assert table.refresh().refs()["paper"].snapshot_id == first
    tag("paper", "--delete")
    assert list(table.refresh().refs()) == ["main"]


def test_a_history_table_keeps_its_rows_and_its_tagged_ledger(february, march):
    february.ingest("--from", "2026-03-01", "--to", "2026-03-03")
    february.run("tag", "early")
    february.ingest("--from", "2026-03-04", "--to", "2026-03-07")
    before = february.rows()
    companion = february.table(TABLE + "_ledger")
    pinned = len(companion.snapshots())
    backdate(february)

    february.run("maintain", "rewrite-data-files", "--rewrite-all")
    february.run("maintain", "expire-snapshots", "--older-than", "0s")
    february.run("maintain")
    february.run("maintain", "--table", TABLE + "_ledger")
    assert_same_rows(february.rows(), before)
    assert len(companion.refresh().snapshots()) == 2 < pinned

    february.ingest("--from", "2026-03-08", "--to", "2026-03-10")
    assert_same_rows(february.rows(), march.rows(), RUN_COLUMNS)
    february.run("rollback", "early")
    february.ingest(*recording.MARCH)
    assert_same_rows(february.rows(), march.rows(), RUN_COLUMNS)


DATASETS = """\
hive_webrequest:
  datastore: hive
  table_name: wmf.webrequest
  maintenance: {anything: goes}
iceberg_missing:
  datastore: iceberg
  table_name: db.missing
  maintenance:
    enabled: True
  produced_by: &main
    airflow:
      instance: main
      dag_id: unique_devices_per_domain_daily
iceberg_monthly:
  datastore: iceberg
  table_name: db.monthly
  maintenance:
    enabled: True
  produced_by: *main
iceberg_daily:
  datastore: iceberg
  table_name: db.daily
  maintenance: &daily
    enabled: True
    cadence: daily
    resources: {threads: 1, memory_limit: 1GB}
    rewrite_manifests:
      enabled: False
    expire_snapshots:
      older_than: 0s
      retain_last: 2
  produced_by: {airflow: {instance: search}}
iceberg_disabled:
  datastore: iceberg
  table_name: db.disabled
  maintenance: {<<: *daily, enabled: False}
"""


def test_datasets_are_chosen_by_cadence_and_instance_and_fail_alone(warehouse):
    create(warehouse, "db.monthly")
    daily = create(warehouse, "db.daily")
    (warehouse.folder / "datasets.yaml").write_text(DATASETS)

    def run(*args, code=0):
        results = warehouse.json("maintain", "--datasets", "datasets.yaml", *args, code=code)
        return {(result["table"], result["status"]) for result in results["results"]}

    assert run("--instance", "main", code=1) == {("db.missing", "failed"), ("db.monthly", "done")}
    assert run("--cadence", "weekly") == run("--cadence", "daily", "--instance", "main") == set()
    assert run("--cadence", "daily") == {("db.daily", "done")}
    assert [s.summary.operation.value for s in daily.refresh().snapshots()] == ["append"] * 2


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("cadence: daily", "cadense: daily", ":25: cadense: is not a key of `maintenance`"),
        ("cadence: daily", "cadence: hourly", ":25: cadence: 'hourly' is not one of"),
        ("retain_last: 2", "retain_lats: 2", ":31: retain_lats: is not a key"),
        ("retain_last: 2", "older_than: 1d", ":31: older_than: is given twice"),
        ("older_than: 0s", "older_than: 3m", ":30: older_than: '3m' is neither"),
        ("maintenance: &daily", "maintainance: &daily", ":23: maintainance: should be"),
        ("  table_name: db.daily\n", "", ":20: iceberg_daily: needs `table_name`"),
        ("threads: 1,", "threads: [1,", ":26: not valid YAML"),
    ],
)
def test_a_mistake_in_datasets_is_reported_with_its_line(warehouse, right, wrong, words):
    (warehouse.folder / "datasets.yaml").write_text(DATASETS.replace(right, wrong))
    stderr = warehouse.run(
        "maintain", "--datasets", "datasets.yaml", "--instance=search", code=65
    ).stderr
    assert "datasets.yaml" + words in stderr
    assert not warehouse.path.exists()


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("retain_last: 2", "retain_lats: 2"),
        ("table_name: db.daily", "table_name: daily"),
        ("iceberg_disabled:", "iceberg_daily:"),
        ("iceberg_daily:\n  datastore: iceberg", "iceberg_daily:"),
        ("iceberg_daily:\n  datastore: iceberg", "iceberg_daily:\n  datastore:"),
        ("iceberg_daily:\n  datastore: iceberg", "iceberg_daily:\n  datastore: icebreg"),
    ],
)
def test_a_mistake_in_one_dataset_stops_no_other(warehouse, right, wrong):
    create(warehouse, "db.monthly")
    create(warehouse, "db.missing")
    (warehouse.folder / "datasets.yaml").write_text(DATASETS.replace(right, wrong))
    for instance, code, word in ((["--instance=main"], 0, "warning"), ([], 65, "error")):
        result = warehouse.run(
            "--json", "maintain", "--datasets=datasets.yaml", *instance, code=code
        )
        done = {r["table"] for r in json.loads(result.stdout)["results"] if r["status"] == "done"}
        assert done == {"db.missing", "db.monthly"}
        assert re.search(f"{word}: .*datasets.yaml:", result.stderr)


def test_a_disabled_dataset_needs_no_name_and_one_of_no_instance_is_pointed_out(warehouse):
    create(warehouse, "db.monthly")
    create(warehouse, "db.missing")
    text = DATASETS.replace("db.disabled", "disabled").replace("instance: search", "instanse: main")
    (warehouse.folder / "datasets.yaml").write_text(text)
    assert not warehouse.run("maintain", "--datasets=datasets.yaml").stderr
    result = warehouse.run("maintain", "--datasets=datasets.yaml", "--instance=main")
    assert "db.daily names no produced_by.airflow.instance" in result.stderr


EVERYTHING = """\
all:
  datastore: iceberg
  table_name: {}
  maintenance:
    delete_old_rows: {{enabled: {}, older_than: 2026-02-01}}
    rewrite_data_files: {{rewrite_all: true}}
    expire_snapshots: {{older_than: {}}}
"""


@pytest.mark.parametrize("age", ["0s", "5d"])
@pytest.mark.parametrize("name", [NAME, TABLE])
def test_a_dry_run_foretells_the_whole_sequence(february, name, age):
    february.ingest("--from=2026-03-01", "--to=2026-03-03")
    create(february, appends=6, partition_by=["day"])
    shift_times(february.table(name), -6)
    (local(february.table(name).location()) / "stray").touch()
    backdate(february)
    (february.folder / "all.yaml").write_text(EVERYTHING.format(name, name == NAME, age))

    def counts(*args):
        results = february.json("maintain", "--datasets=all.yaml", *args)["results"]
        return [{k: v for k, v in r.items() if not k.endswith("_bytes")} for r in results]

    before = files(february)
    foretold = counts("--dry-run")
    assert files(february) == before
    assert foretold == counts()
    expiry = next(result for result in foretold if result["procedure"] == "expire-snapshots")
    assert expiry["expired_snapshots"] > 2
    assert expiry["deleted_data_files"] > 0 or age == "5d"


def test_datasets_delete_old_rows_and_compact_with_their_options(warehouse):
    create(warehouse, appends=4, partition_by=["day"])
    kept = rows(warehouse, row_filter="day >= '2026-02-01'")
    (warehouse.folder / "datasets.yaml").write_text(f"""\
events:
  datastore: iceberg
  table_name: {NAME}
  maintenance:
    delete_old_rows: {{older_than: 2026-02-01}}
    rewrite_data_files:
      sort_order: id DESC
      options: {{min-input-files: 2, target-file-size-bytes: 128MB}}
    expire_snapshots: {{older_than: 0s}}
""")
    results = maintain(warehouse, "--datasets", "datasets.yaml")
    assert results["delete-old-rows"]["deleted_rows"] == 6
    assert warehouse.rows(NAME) == kept[::-1]
    assert len(list(warehouse.path.rglob("*.parquet"))) == 1
