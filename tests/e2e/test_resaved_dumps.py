"""A dump that someone has loaded into a data frame, and saved again."""

import bz2
import csv
import re
import subprocess

import pandas as pd
import polars as pl
import pytest

from support import recording
from support.compare import assert_same_rows
from support.state import assert_same_state
from support.warehouse import Warehouse

[DUMP] = (recording.dumps("2026-02") / "alphawiki").iterdir()
NAMES = re.findall(
    r'^    \{"(\w+)"',
    (recording.ROOT / "src/sources/baseline/dump_layout.h").read_text(),
    re.MULTILINE,
)
LISTS = [name for name in NAMES if re.search("groups|blocks|bot_by|tags|parts$", name)]


def frame(names=NAMES, **options):
    """With types guessed, so that ids are floats wherever some are missing."""
    as_published = {"sep": "\t", "quoting": csv.QUOTE_NONE, "header": None}
    return pd.read_csv(
        DUMP, names=names, **as_published | {"keep_default_na": False, "na_values": [""]} | options
    )


def texts():
    return frame(dtype=str, na_values=[])


def timed():
    rows = frame()
    times = {name: pd.to_datetime(rows[name], utc=True) for name in NAMES if "timestamp" in name}
    return rows.assign(**times)


def with_printed_lists():
    rows = frame()
    return rows.assign(**{name: rows[name].dropna().astype(str).str.split(",") for name in LISTS})


def saved_twice(path):
    frame(names=None).to_csv(path)
    pd.read_csv(path, keep_default_na=False, na_values=[""]).reset_index().to_csv(path)


def by_duckdb(path):
    plain = path.with_name("plain.tsv")
    plain.write_bytes(bz2.decompress(DUMP.read_bytes()))
    rows = f"read_csv('{plain}', delim = '\t', quote = '', header = false, sample_size = -1)"
    subprocess.run(["duckdb", "-c", f"COPY (FROM {rows}) TO '{path}'"], check=True)


def like_r(path):
    """As write.csv does: row names, text in quotes, NA for NULL, and 1e+02 where that is short."""

    def spelled(value):
        if pd.isna(value) or isinstance(value, bool):
            return "NA" if pd.isna(value) else str(value).upper()
        if isinstance(value, str):
            return '"' + value.replace('"', '""') + '"'
        return f"{value:.0e}" if value == 100 else f"{value:.0f}"

    rows = [["", *NAMES], *([str(n), *row] for n, row in enumerate(frame().to_numpy(), 1))]
    path.write_text("".join(",".join(map(spelled, row)) + "\n" for row in rows))


SAVED = {
    "pandas.csv": lambda path: frame().to_csv(path),
    "no header.csv.bz2": lambda path: texts().to_csv(path, index=False, header=False),
    "numbered.csv": lambda path: frame(names=None).to_csv(path),
    "index alone.csv": lambda path: frame().to_csv(path, header=False),
    "saved twice.csv": saved_twice,
    "all-time.tsv.bz2": lambda path: frame().to_csv(path, sep="\t", index=False, header=False),
    "quoted.tsv": lambda path: frame().to_csv(path, sep="\t", quoting=csv.QUOTE_NONNUMERIC),
    "decimal commas.csv": lambda path: frame().to_csv(path, sep=";", decimal=","),
    "spreadsheet.csv": lambda path: texts().to_csv(
        path, index=False, sep=";", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "times.csv.gz": lambda path: timed().to_csv(path, index=False),
    "slashes.csv": lambda path: timed().to_csv(path, date_format="%Y/%m/%d %-H:%M:%S"),
    "dots.csv": lambda path: timed().to_csv(path, date_format="%d.%m.%Y %T", float_format="%.9E"),
    "month names.csv": lambda path: timed().to_csv(path, date_format="%-d %b %Y %T"),
    "printed lists.csv": lambda path: with_printed_lists().to_csv(path),
    "hive nulls.tsv": lambda path: frame().to_csv(path, sep="\t", index=False, na_rep="\\N"),
    "r.csv": like_r,
    "duckdb.csv": by_duckdb,
    "polars.csv": lambda path: pl.from_pandas(texts()).write_csv(path),
    "pandas.parquet": lambda path: frame().to_parquet(path, index=True, row_group_size=500),
    "texts.parquet": lambda path: texts().to_parquet(path),
    "times.parquet": lambda path: timed().to_parquet(path),
    "duckdb.parquet": by_duckdb,
    "partitioned": lambda path: frame().to_parquet(
        path, partition_cols=["wiki_db", "event_entity"]
    ),
}
USUAL = {"pandas.csv", "all-time.tsv.bz2", "spreadsheet.csv", "r.csv", "pandas.parquet"}


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("published"))
    warehouse.reconcile("2026-02", DUMP)
    return warehouse


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name in USUAL else pytest.mark.more) for name in SAVED],
)
def test_it_reconciles_like_the_original(warehouse, published, name):
    SAVED[name](warehouse.folder / name)
    assert warehouse.reconcile("2026-02", name).stderr == ""
    assert_same_rows(warehouse.rows(), published.rows())
    assert_same_state(warehouse, published)


@pytest.mark.parametrize(
    ("name", "column", "value", "message"),
    [
        ("a.csv", "event_comment", "two\nlines", "a.csv:9: a quote is not closed"),
        ("a.csv", "event_timestamp", "1/2/2026 0:11:08", "a.csv:9: event_timestamp"),
        ("a.csv", "event_timestamp", "02.01.2026 00:11", "a.csv:9: event_timestamp"),
        ("a.csv", "event_timestamp", "31.02.2026 00:11:08", "a.csv:9: event_timestamp"),
        ("a.csv", "revision_id", "1.23457e+11", "a.csv:9: revision_id"),
        ("a.parquet", "page_id", "seven", "a.parquet:8: page_id"),
    ],
)
def test_what_cannot_be_read_back_is_refused_with_its_place(
    warehouse, name, column, value, message
):
    rows = texts()
    rows.loc[7, column] = value
    (rows.to_csv if name.endswith("csv") else rows.to_parquet)(warehouse.folder / name)
    assert message in warehouse.reconcile("2026-02", name, code=65).stderr


def test_a_first_row_that_pandas_took_for_the_header_is_named(warehouse):
    frame(names=None, header=0).to_csv(warehouse.folder / "a.csv", index=False)
    assert "header=None" in warehouse.reconcile("2026-02", "a.csv", code=65).stderr


def test_titles_that_pandas_took_for_missing_are_reported(warehouse):
    frame(keep_default_na=True).to_csv(warehouse.folder / "a.csv")
    assert "no title for page 58" in warehouse.reconcile("2026-02", "a.csv", "--threads=1").stderr


def test_a_missing_year_is_noticed_in_any_form(warehouse):
    texts().to_parquet(warehouse.folder / "2026-02.alphawiki.2025.parquet")
    refusal = warehouse.reconcile("2026-02", "2026-02.alphawiki.2025.parquet", code=65).stderr
    assert "the dumps of alphawiki lack 2026" in refusal
