"""A warehouse that is moved, copied or sent elsewhere."""

import os
import shutil
import signal
import sqlite3
import time
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import recording
from support.compare import RUN_COLUMNS, assert_same_rows
from support.foreign import add_file
from support.state import assert_same_state
from support.warehouse import TABLE, Warehouse, finish

FOLDER = TABLE.replace(".", "/")
NEXT_DAY = ("--day", "2026-03-04")
QUESTIONS = [
    ["sql", "--format=json", "FROM history ORDER BY ALL"],
    ["sql", "--format=json", "--at=paper", "FROM pages ORDER BY ALL"],
    ["metric", "new-pages", "--json"],
    ["history", "--wiki=alphawiki", "--page=Main Page", "--json"],
    ["inspect", "history", "--json"],
    ["inspect", "refs", "--json"],
    ["export", "rows.parquet", "--json"],
    ["changes", "--since=2026-03-02", "--output=changes.parquet", "--json"],
    ["report", "--json"],
    ["drift", "--json"],
    ["wait", "--day=2026-03-03", "--timeout=0"],
]


def contents(folder):
    return {
        file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()
    }


def answers(warehouse):
    return [warehouse.run(*question).stdout for question in QUESTIONS]


def fill(warehouse):
    warehouse.reconcile("2026-01")
    warehouse.ingest("--day", "2026-02-01")
    warehouse.reconcile("2026-02")
    warehouse.ingest("--day", "2026-03-01")
    warehouse.run("tag", "paper")
    warehouse.ingest("--from", "2026-03-02", "--to", "2026-03-03")
    assert warehouse.json("status")["delete_files"] > 0
    return warehouse


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Shared: no test may change a byte of it."""
    warehouse = fill(Warehouse(tmp_path_factory.mktemp("original")))
    warehouse.answers, before = answers(warehouse), contents(warehouse.path)
    yield warehouse
    assert contents(warehouse.path) == before


@pytest.fixture
def copy(original, tmp_path):
    """With hard links, through which a write in place would reach the original."""
    warehouse = Warehouse(tmp_path / "it's a [copy]")
    shutil.copytree(original.path, warehouse.path, copy_function=os.link)
    for file in [warehouse.path / "catalog.db", *warehouse.path.glob(".locks/*")]:
        file.unlink()
    shutil.copy(original.path / "catalog.db", warehouse.path)
    shutil.rmtree(warehouse.path / "index")
    shutil.copytree(original.path / "index", warehouse.path / "index")
    return warehouse


@pytest.fixture
def warehouse_beside(tmp_path):
    return Warehouse(tmp_path / "beside")


def assert_stands_alone(warehouse, original):
    """It names only its own files, and PyIceberg finds each version of the original's in them."""
    assert warehouse.json("check")["findings"] == []
    catalog = warehouse.catalog()
    for name in catalog.list_tables("wmf_mediawiki"):
        table, before = catalog.load_table(name), original.table(name)
        assert (table.refs(), table.history()) == (before.refs(), before.history())
        for snapshot in table.snapshots():
            manifests = snapshot.manifests(table.io)
            paths = [snapshot.manifest_list, *(manifest.manifest_path for manifest in manifests)]
            for manifest in manifests:
                entries = manifest.fetch_manifest_entry(table.io, discard_deleted=False)
                paths += [entry.data_file.file_path for entry in entries]
            assert all(path.startswith(f"{warehouse.path}/") for path in paths)
    for ref in ("main", "paper"):
        at = {"snapshot_id": original.table().snapshot_by_name(ref).snapshot_id}
        assert_same_rows(warehouse.rows(**at), original.rows(**at))


def orphans(warehouse):
    named = {"index", ".locks", "catalog.db"}
    catalog = warehouse.catalog()
    paths = set()
    for name in catalog.list_tables("wmf_mediawiki"):
        table = catalog.load_table(name)
        paths.add(table.metadata_location)
        for snapshot in table.snapshots():
            paths.add(snapshot.manifest_list)
            for manifest in snapshot.manifests(table.io):
                entries = manifest.fetch_manifest_entry(table.io)
                paths |= {manifest.manifest_path, *(entry.data_file.file_path for entry in entries)}
    files = contents(warehouse.path)
    return {str(warehouse.path / file) for file in files if file.parts[0] not in named} - paths


def test_a_moved_warehouse_is_read_at_once_and_carries_on_after_relocate(tmp_path):
    first, moved = fill(Warehouse(tmp_path / "first")), Warehouse(tmp_path / "moved")
    stayed = fill(Warehouse(tmp_path / "stayed"))
    expected = answers(first)
    first.path.rename(moved.path)
    assert answers(moved) == expected
    assert moved.json("check")["findings"] == []
    status = moved.json("status")
    assert status["location"].startswith(str(moved.path))
    assert status["moved_from"].startswith(str(first.path))

    assert {table["files_copied"] for table in moved.json("relocate")["tables"]} == {0}
    assert answers(moved) == expected
    assert moved.json("status")["moved_from"] is None
    for warehouse in (moved, stayed):
        warehouse.ingest(*NEXT_DAY)
        warehouse.run("rollback", "paper")
        warehouse.ingest("--from", "2026-03-02", "--to", "2026-03-05")
    moved.run("maintain", "expire-snapshots", "--older-than=0s")
    assert_same_rows(moved.rows(), stayed.rows(), RUN_COLUMNS)
    assert_same_state(moved, stayed)
    assert moved.json("check")["findings"] == []
    assert not first.path.exists()


def test_a_copy_reads_its_own_files(copy, original):
    assert answers(copy) == original.answers
    for file in copy.path.rglob("*-deletes.parquet"):
        file.unlink()
    assert str(copy.path) in copy.run("sql", "SELECT count(*) FROM history", code=1).stderr


@pytest.mark.parametrize(
    "command",
    [
        ["ingest", recording.EVENTS, *NEXT_DAY],
        ["reconcile", recording.dumps("2026-03"), "--snapshot=2026-03"],
        ["sync", "http://127.0.0.1:1/"],
        ["tag", "other"],
        ["rollback", "paper"],
        ["maintain"],
        ["maintain", "remove-orphan-files"],
        ["maintain", "rewrite-data-files", "--rewrite-all"],
    ],
    ids=lambda command: " ".join(map(str, command[:2]))[:24],
)
def test_nothing_is_written_before_relocate(copy, command):
    before = contents(copy.path / "wmf_mediawiki")
    done = copy.run(*command, code=1)
    assert "mwhist relocate" in done.stdout + done.stderr
    assert contents(copy.path / "wmf_mediawiki") == before


def test_a_copy_relocates_in_place(copy, original):
    assert all(table["relocated"] for table in copy.json("relocate")["tables"])
    assert_stands_alone(copy, original)
    assert orphans(copy) == set()
    assert not any(table["relocated"] for table in copy.json("relocate")["tables"])
    copy.ingest(*NEXT_DAY)
    copy.run("maintain", "expire-snapshots", "--older-than=0s")


@pytest.mark.parametrize("source", ["original", pytest.param("copy", marks=pytest.mark.more)])
def test_it_is_copied_to_another_folder(request, source, original, warehouse):
    source = request.getfixturevalue(source)
    before = contents(source.path)
    source.run("relocate", "--to", warehouse.path)
    assert contents(source.path) == before
    assert_stands_alone(warehouse, original)
    assert answers(warehouse) == original.answers
    assert "already in place" in source.run("relocate", "--to", warehouse.path).stdout

    warehouse.ingest(*NEXT_DAY)
    after = contents(warehouse.path / "wmf_mediawiki")
    assert (
        "another table or version" in source.run("relocate", "--to", warehouse.path, code=1).stderr
    )
    (warehouse.path / "catalog.db").unlink()
    assert "already holds" in source.run("relocate", "--to", warehouse.path, code=1).stderr
    assert contents(warehouse.path / "wmf_mediawiki") == after


@pytest.mark.parametrize(
    "in_place", [True, pytest.param(False, marks=pytest.mark.more)], ids=["in place", "to a folder"]
)
def test_a_killed_relocate_leaves_it_readable_and_is_finished_by_another(copy, original, in_place):
    target = copy if in_place else Warehouse(copy.folder / "target")
    command = ["relocate"] if in_place else ["relocate", "--to", target.path]
    kills = 0
    # Ever later, until one gets through.
    while True:
        process = copy.start(*command)
        time.sleep(0.004 * 1.4**kills)
        process.kill()
        if finish(process, [0, -signal.SIGKILL]).returncode == 0:
            break
        kills += 1
        assert copy.run(*QUESTIONS[1]).stdout == original.answers[1]
    assert kills > 0
    assert_stands_alone(target, original)


def test_it_is_read_but_not_written_while_only_the_companions_are_relocated(copy, original):
    kept = shutil.copytree(copy.path / FOLDER, copy.folder / "kept")
    copy.run("relocate")
    shutil.copytree(kept, copy.path / FOLDER, dirs_exist_ok=True, copy_function=restore)
    with closing(sqlite3.connect(copy.path / "catalog.db")) as catalog, catalog:
        catalog.execute(
            "UPDATE iceberg_tables SET metadata_location = previous_metadata_location"
            " WHERE table_name = ?",
            [TABLE.split(".")[1]],
        )
    assert answers(copy) == original.answers
    assert "mwhist relocate" in copy.ingest(*NEXT_DAY, code=1).stderr
    assert [table["relocated"] for table in copy.json("relocate")["tables"]] == [True] + [False] * 3
    assert_stands_alone(copy, original)


def restore(source, target):
    if not os.path.lexists(target):
        shutil.copy(source, target)


def test_an_incomplete_copy_is_not_completed_from_the_original(copy):
    data = next(copy.path.glob(f"{FOLDER}/data/*/*[0-9].parquet"))
    data.unlink()
    assert str(data) in copy.run("relocate", code=1).stderr
    max(copy.path.glob(f"{FOLDER}/metadata/*.metadata.json")).unlink()
    assert "incomplete copy" in copy.run("status", code=1).stderr


def test_a_catalog_outside_the_warehouse_changes_only_if_it_is_named(copy, original):
    shared = ["--catalog", original.path / "catalog.db"]
    assert "--to-catalog" in copy.run("relocate", *shared, code=2).stderr
    (copy.path / "catalog.db").unlink()
    copy.run("relocate", *shared, "--to-catalog", copy.path / "catalog.db")
    assert_stands_alone(copy, original)


def test_the_catalog_in_the_warehouse_may_be_named_in_any_way(copy, original):
    copy.run("relocate", "--catalog", f"sqlite:///{copy.path}/./catalog.db")
    assert_stands_alone(copy, original)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_catalog_that_is_linked_to_the_originals_is_not_changed(february, warehouse_beside, link):
    shutil.copytree(february.path, warehouse_beside.path, copy_function=link)
    before = (february.path / "catalog.db").read_bytes()
    assert "without links" in warehouse_beside.run("relocate", code=1).stderr
    warehouse_beside.run("relocate", "--to", february.folder / "third")
    assert (february.path / "catalog.db").read_bytes() == before


def test_a_copy_that_links_to_the_originals_tables_stays_read_only(february, warehouse_beside):
    tables = february.path / "wmf_mediawiki"
    tables.symlink_to(tables.rename(february.folder / "other disk"))
    february.run("tag", "linked")
    shutil.copytree(february.path, warehouse_beside.path, symlinks=True)
    assert_same_rows(warehouse_beside.sql_rows(), february.rows())
    assert "mwhist relocate" in warehouse_beside.run("tag", "mine", code=1).stderr
    assert "are one folder" in warehouse_beside.run("relocate", code=1).stderr


def test_it_is_not_copied_into_its_own_table(february):
    inside = february.path / FOLDER / "backup"
    assert "within the table's own" in february.run("relocate", "--to", inside, code=1).stderr


def test_a_second_catalog_for_the_same_files_is_refused(original, tmp_path):
    done = original.run("relocate", "--to-catalog", tmp_path / "second.db", code=1)
    assert "two catalogs must not share" in done.stderr


def test_a_link_or_a_folder_within_the_old_one_is_no_trouble(february):
    link = february.folder / "link"
    link.symlink_to(february.path)
    assert february.json("status", "--warehouse", link)["moved_from"] is None

    rows, inner = february.rows(), Warehouse(february.folder / "inner")
    february.path.rename(inner.path)
    inner = Warehouse(inner.folder.rename(february.path))
    assert_same_rows(inner.sql_rows(), rows)
    inner.run("relocate")
    inner.ingest("--day", "2026-03-01")
    assert inner.json("check")["findings"] == []


def test_another_engines_table_takes_the_files_that_lay_outside_it(tmp_path):
    first, moved = Warehouse(tmp_path / "first"), Warehouse(tmp_path / "moved")
    catalog = first.catalog()
    catalog.create_namespace("db")
    rows = pa.table({"n": [1, 2]})
    table = catalog.create_table("db.t", rows.schema, location=f"file://{first.path}/own/place")
    table.append(rows)
    outside = shutil.copy(next(first.path.rglob("*.parquet")), tmp_path / "outside.parquet")
    add_file(table, outside, 2)
    first.path.rename(moved.path)
    assert moved.sql("SELECT sum(n) AS n FROM history", "--table=db.t") == [{"n": 6}]

    moved.run("relocate")
    assert pq.read_table(outside)["n"].to_pylist() == [1, 2]
    outside.unlink()
    assert sorted(row["n"] for row in moved.rows("db.t")) == [1, 1, 2, 2]
    assert moved.table("db.t").location() == f"{moved.path}/own/place"
