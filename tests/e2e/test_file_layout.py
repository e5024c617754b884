"""How data files are laid out: large pages for other engines, in small frames for our fetches."""

import shutil
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest

from support import large_pages
from support.compare import assert_same_rows
from support.warehouse import Warehouse

ZSTD_FRAME = b"\x28\xb5\x2f\xfd"
FRAME_SIZE = "mwhist.parquet.frame-size-bytes"
TINY_PAGES = {
    "mwhist.format-version": "2",
    "write.parquet.page-size-bytes": "2048",
    "write.parquet.page-row-limit": "4096",
    "write.parquet.dict-size-bytes": "16384",
}


def largest_file(warehouse):
    return max(warehouse.folder.rglob("*month=2025-12/*.parquet"), key=lambda p: p.stat().st_size)


def frames_of_hashes(path):
    metadata = pq.read_metadata(path)
    chunks = (metadata.row_group(0).column(i) for i in range(metadata.num_columns))
    chunk = next(chunk for chunk in chunks if chunk.path_in_schema == "revision_text_sha1")
    start = chunk.data_page_offset
    return Path(path).read_bytes()[start : start + chunk.total_compressed_size].count(ZSTD_FRAME)


def with_properties(source, folder, properties):
    """The same table, but given these before its rows, and without frames."""
    warehouse = Warehouse(folder)
    shutil.copytree(source.folder / "sim", warehouse.folder / "sim")
    warehouse.reconcile("2025-12", "sim/history", "--wiki", "commonswiki")
    with warehouse.table().transaction() as change:
        change.set_properties(properties).remove_properties(FRAME_SIZE)
    warehouse.reconcile("2025-12", "sim/history")
    warehouse.run("ingest", "sim/events")
    return warehouse


@pytest.fixture(scope="module")
def framed(tmp_path_factory):
    return large_pages.load(Warehouse(tmp_path_factory.mktemp("framed")))


def test_frames_change_no_row_for_any_reader(framed, tmp_path):
    whole = with_properties(framed, tmp_path, {})
    assert frames_of_hashes(largest_file(framed)) > 100 > 4 * frames_of_hashes(largest_file(whole))
    ours, theirs = (pl.read_parquet(largest_file(table)) for table in (framed, whole))
    assert ours.equals(theirs)
    assert_same_rows(
        *(table.sql(large_pages.TOTALS.format("history")) for table in (framed, whole))
    )
    patched = {"row_filter": "row_update_dt >= '2026-01-01T00:00:00+00:00'"}
    assert_same_rows(framed.rows(**patched), whole.rows(**patched))
    framed.run("check")


def test_a_table_made_with_tiny_pages_gets_the_usual_ones(framed, tmp_path):
    own = {"write.parquet.row-group-size-bytes": "50000000"}
    former = with_properties(framed, tmp_path, TINY_PAGES | own)
    for name, value in (framed.table().properties | own).items():
        if "parquet" in name:
            assert former.table().properties[name] == value
    assert frames_of_hashes(largest_file(former)) == frames_of_hashes(largest_file(framed))


@pytest.mark.parametrize("codec", ["snappy", "gzip", "lz4", "brotli", "uncompressed"])
def test_sql_and_pyiceberg_read_every_codec(warehouse, codec):
    warehouse.reconcile("2026-01")
    with warehouse.table().transaction() as change:
        change.set_properties({"write.parquet.compression-codec": codec})
    warehouse.ingest("--day", "2026-02-01")
    assert_same_rows(warehouse.sql_rows(), warehouse.rows())
