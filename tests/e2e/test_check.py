"""Each kind of damage is planted, found by `check`, and mended as its message says."""

import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.types import StringType

from support import recording
from support.compare import RUN_COLUMNS, assert_same_rows
from support.warehouse import TABLE

COMPANION = f"{TABLE}_ledger"


@pytest.fixture
def two_days(february):
    february.ingest("--from", "2026-03-01", "--to", "2026-03-02")
    return february


def local(path):
    return Path(path.removeprefix("file:"))


def newest_file(warehouse, content=0, name=TABLE):
    """A data file (0) or delete file (1) that the last run added."""
    table = warehouse.table(name)
    snapshot = table.current_snapshot()
    return next(
        local(entry.data_file.file_path)
        for manifest in snapshot.manifests(table.io)
        for entry in manifest.fetch_manifest_entry(table.io)
        if entry.snapshot_id == snapshot.snapshot_id and entry.data_file.content == content
    )


def newest_manifest(warehouse):
    table = warehouse.table()
    manifests = table.current_snapshot().manifests(table.io)
    return local(max(manifests, key=lambda manifest: manifest.sequence_number).manifest_path)


def cut(path):
    path.write_bytes(path.read_bytes()[:-20])


def flip_a_bit(path, at=40):
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)


def append(warehouse, **changes):
    """Adds a changed copy of one revision from events, as another engine."""
    table = warehouse.table()
    rows = table.scan(row_filter="source = 'events' and event_entity = 'revision'").to_arrow()
    row = max(rows.to_pylist(), key=lambda row: row["event_timestamp"]) | changes
    path = warehouse.folder / f"{warehouse.head()}.parquet"
    schema = schema_to_pyarrow(table.schema(), include_field_ids=False)
    pq.write_table(pa.Table.from_pylist([row], schema), path)
    table.add_files([str(path)])


def faults(warehouse):
    report = warehouse.json("check", code=1)
    assert not report["ok"]
    return [finding for finding in report["findings"] if finding["severity"] == "fault"]


def run_advised(warehouse, finding):
    warehouse.run(*re.search("`mwhist (.*?)`", finding["remedy"])[1].split())


def assert_carries_on(warehouse, march):
    warehouse.ingest(*recording.MARCH)
    assert_same_rows(warehouse.rows(), march.rows(), RUN_COLUMNS)
    report = warehouse.json("check")
    assert report["index"] == "in-step"
    assert "ledger-out-of-step" not in [finding["kind"] for finding in report["findings"]]


def test_a_sound_table_passes_and_is_left_as_it_was(march):
    def files():
        return {path: path.read_bytes() for path in march.path.rglob("*.*") if path.is_file()}

    before = files()
    report = march.json("check")
    assert report["findings"] == []
    assert (report["ok"], report["history_checked"], report["index"]) == (True, True, "in-step")
    assert (report["rows"], report["snapshot_id"]) == (len(march.rows()), march.head())
    assert march.run("check").stdout.endswith(f"{TABLE} is sound.\n")
    assert files() == before


def test_other_tables_get_the_checks_of_files(february):
    rows = pa.table({"x": [1.5, float("nan"), None], "point": [{"name": "é" * 40}] * 3})
    february.catalog().create_table("wmf_mediawiki.other", rows.schema).append(rows)
    report = february.json("--table", "wmf_mediawiki.other", "check")
    assert (report["rows"], report["findings"], report["history_checked"]) == (3, [], False)


def test_a_table_that_is_not_there_is_named(warehouse):
    assert TABLE in warehouse.run("check", code=1).stderr


FILES = {
    "data": newest_file,
    "deletes": lambda warehouse: newest_file(warehouse, 1),
    "manifest": newest_manifest,
    "list": lambda warehouse: local(warehouse.table().current_snapshot().manifest_list),
    "ledger": lambda warehouse: newest_file(warehouse, name=COMPANION),
}


@pytest.mark.parametrize(
    ("which", "harm", "kind"),
    [
        ("data", Path.unlink, "missing-file"),
        pytest.param("data", cut, "wrong-size", marks=pytest.mark.more),
        ("data", flip_a_bit, "unreadable-file"),
        pytest.param("deletes", Path.unlink, "missing-file", marks=pytest.mark.more),
        ("manifest", cut, "wrong-size"),
        pytest.param("list", cut, "unreadable-file", marks=pytest.mark.more),
        ("ledger", Path.unlink, "missing-file"),
    ],
)
def test_a_damaged_file_is_mended_by_its_backup_or_a_rollback(two_days, march, which, harm, kind):
    path = FILES[which](two_days)
    backup = path.read_bytes()
    harm(path)
    [fault] = faults(two_days)
    assert (fault["kind"], local(fault["file"])) == (kind, path)
    path.write_bytes(backup)
    assert two_days.json("check")["findings"] == []

    harm(path)
    run_advised(two_days, fault)
    # Of older snapshots' data files, only the sizes are checked.
    assert len(two_days.json("check")["findings"]) == (0 if harm is flip_a_bit else 1)
    assert_carries_on(two_days, march)


def test_with_no_sound_snapshot_the_table_is_built_again(february):
    newest_file(february).unlink()
    assert "under another name" in february.run("check", code=1).stdout
    again = ("--table", "wmf_mediawiki.again")
    february.reconcile("2026-02", recording.history("2026-02"), *again)
    february.run("check", *again)


def test_damage_under_a_tag_is_a_fault_until_the_tag_goes(february):
    path = newest_file(february)
    february.run("tag", "paper")
    february.reconcile("2026-03")
    path.unlink()
    [fault] = faults(february)
    assert "paper" in fault["remedy"]
    february.run("tag", "--delete", "paper")
    assert february.json("check")["findings"][0]["severity"] == "warning"
    february.run("maintain", "expire-snapshots", "--older-than", "0s", "--retain-last", "1")
    assert february.json("check")["findings"] == []


@pytest.mark.parametrize("name", [TABLE, COMPANION])
def test_a_torn_metadata_file_gives_way_to_the_one_before(two_days, march, name):
    table = two_days.table(name)
    path = local(table.metadata_location)
    cut(path)
    [fault] = faults(two_days)
    assert fault["kind"] == "unreadable-table"
    assert path.name in fault["problem"]
    shutil.copy(local(table.metadata.metadata_log[-1].metadata_file), path)
    if name == COMPANION:
        [fault] = faults(two_days)
        assert fault["kind"] == "missing-ledger"
        run_advised(two_days, fault)
    assert_carries_on(two_days, march)


def test_a_dropped_companion_is_missed_until_it_is_registered_again(two_days):
    location = two_days.table(COMPANION).metadata_location
    two_days.catalog().drop_table(COMPANION)
    assert [fault["kind"] for fault in faults(two_days)] == ["missing-ledger"]
    two_days.catalog().register_table(COMPANION, location)
    two_days.run("check")


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({}, "repeated-key"),
        ({"event_entity": "page", "revision_id": None, "event_meta_id": "x"}, "repeated-key"),
        ({"wiki_id": "strangewiki"}, "ledger-out-of-step"),
        (
            {"revision_id": 10**9, "row_update_dt": datetime(2030, 1, 1, tzinfo=UTC)},
            "ledger-out-of-step",
        ),
    ],
)
def test_rows_of_another_engine_are_undone_by_a_rollback(two_days, march, changes, kind):
    append(two_days, **changes)
    if "event_meta_id" in changes:
        append(two_days, **changes)
    two_days.ingest("--day", "2026-03-03", code=(0, 1))
    [fault] = faults(two_days)
    assert fault["kind"] == kind
    run_advised(two_days, fault)
    assert_carries_on(two_days, march)


def test_lost_baseline_rows_and_the_deletes_left_dangling(two_days, march):
    two_days.table().delete("event_timestamp < '2026-03-01T00:00:00+00:00'")
    found = faults(two_days)
    assert {fault["kind"] for fault in found} == {"dangling-deletes"}
    run_advised(two_days, found[0])
    warnings = two_days.json("check")["findings"]
    assert [warning["kind"] for warning in warnings] == ["ledger-out-of-step"] * 2
    assert "reconcile the wiki's snapshot 2026-02 again" in warnings[0]["remedy"]
    two_days.reconcile("2026-02")
    assert_carries_on(two_days, march)


def test_rows_beyond_the_baseline_go_with_a_reconcile(two_days, march):
    append(two_days, source="snapshot", revision_id=10**9)
    [fault] = faults(two_days)
    assert "1 snapshot rows in 2026-03, where the ledger says 0" in fault["problem"]
    two_days.reconcile("2026-02")
    assert_carries_on(two_days, march)


def test_a_changed_schema_is_named(two_days):
    change = two_days.table().update_schema(allow_incompatible_changes=True)
    change.add_column("note", StringType(), required=True).commit()
    [fault] = faults(two_days)
    assert (fault["kind"], "note" in fault["problem"]) == ("wrong-layout", True)
    two_days.table().update_schema().delete_column("note").commit()
    two_days.run("check")


@pytest.mark.parametrize("harm", [Path.unlink, cut, flip_a_bit])
def test_a_damaged_index_is_deleted_and_built_again(two_days, march, harm):
    harm(max((two_days.path / "index").glob("*/*"), key=lambda path: path.stat().st_size))
    [fault] = faults(two_days)
    assert fault["kind"] == "damaged-index"
    shutil.rmtree(fault["file"])
    assert two_days.json("check")["index"] == "absent"
    assert_carries_on(two_days, march)


def test_an_index_that_is_behind_is_no_fault(february):
    february.ingest("--day", "2026-03-01", "--index-dir", february.folder / "elsewhere")
    assert february.json("check")["index"] == "behind"


def test_rows_changed_under_the_name_of_a_compaction_leave_the_index_out_of_step(two_days):
    append(two_days, revision_id=10**9)
    path = local(two_days.table().metadata_location)
    before, _, after = path.read_text().rpartition('"append"')
    path.write_text(f'{before}"replace"{after}')
    [fault] = faults(two_days)
    assert fault["kind"] == "index-out-of-step"
    shutil.rmtree(fault["file"])
    two_days.ingest("--day", "2026-03-03")
    assert two_days.json("check")["index"] == "in-step"
