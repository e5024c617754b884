"""Taking over a table that Spark created and filled, as Wikimedia's jobs do."""

import pyarrow.parquet as pq
import pytest

from support import recording
from support.compare import RUN_COLUMNS, assert_same_rows
from support.warehouse import TABLE, Warehouse

LAST_DAYS = ("--from", "2026-03-06", "--to", "2026-03-10")
# A row does not show when these were set, so an older value can outlast a late reconcile.
UNDATED = ("revision_tags", "revision_deleted_parts")


def fill_by_spark(spark, warehouse, source, query="SELECT * FROM {}"):
    """Makes Spark's own table, unsorted and with no properties, of the rows that `source` has."""
    file = warehouse.folder / "rows.parquet"
    pq.write_table(source.table().scan().to_arrow(), file)
    spark.sql(
        warehouse,
        f"CREATE TABLE {TABLE} USING iceberg PARTITIONED BY (months(event_timestamp))"
        f" AS {query.format(f'parquet.`{file}`')}",
    )


def patches(rows):
    revisions = [row for row in rows if row["revision_id"]]
    return {(r["wiki_id"], r["revision_id"], name): r[name] for r in revisions for name in UNDATED}


def data_files(warehouse):
    return {task.file.file_path for task in warehouse.table().scan().plan_files()}


@pytest.fixture
def twin(tmp_path):
    """What mwhist makes of January's snapshot, all of February and five days of March."""
    twin = Warehouse(tmp_path / "twin")
    twin.reconcile("2026-01")
    twin.ingest("--from", "2026-02-01", "--to", "2026-03-05", "--no-gate")
    return twin


def test_an_adopted_table_goes_on_as_our_own_would(spark, warehouse, twin):
    fill_by_spark(spark, warehouse, twin)
    files, head = data_files(warehouse), warehouse.head()
    assert "mwhist adopt" in warehouse.ingest(*LAST_DAYS, code=1).stderr
    assert warehouse.json("adopt", "--dry-run")["baselines"] == dict.fromkeys(
        recording.WIKIS, "2026-01"
    )
    assert (warehouse.head(), len(warehouse.catalog().list_tables("wmf_mediawiki"))) == (head, 1)

    assert "2026-01" in warehouse.run("adopt", "--snapshot", "2026-02", code=2).stderr
    warehouse.run("adopt", "--through", "2026-03-05")
    assert data_files(warehouse) == files
    assert warehouse.json("check")["findings"] == []
    for field in ("baselines", "complete_days", "watermark", "rows"):
        assert warehouse.json("status")[field] == twin.json("status")[field]
    assert "already" in warehouse.run("adopt", code=2).stderr

    # The late reconcile must keep March's tags, visibility and deletions, which it has never seen.
    adopted = patches(twin.rows())
    for each in (warehouse, twin):
        each.reconcile("2026-02")
        each.ingest(*LAST_DAYS)
    rows = spark.rows(warehouse, f"SELECT * FROM {TABLE}")
    assert_same_rows(rows, twin.rows(), (*RUN_COLUMNS, *UNDATED))
    ours, wanted, snapshot = map(patches, (rows, twin.rows(), recording.projected("2026-02")))
    of_march = {key for key, value in wanted.items() if value and value != snapshot.get(key)}
    assert len(of_march) > 100
    for key, value in ours.items():
        assert value == wanted[key] or (
            key not in of_march and value in (adopted.get(key), snapshot.get(key))
        )
    assert not any(task.delete_files for task in warehouse.table().scan().plan_files())


def test_a_column_of_sparks_own_is_kept(spark, tmp_path, february, march):
    warehouse = Warehouse(tmp_path / "theirs")
    fill_by_spark(spark, warehouse, february, "SELECT *, 1 AS extra FROM {}")
    warehouse.run("adopt")
    warehouse.ingest(*recording.MARCH)
    expected = [row | {"extra": 1 if row["source"] == "snapshot" else None} for row in march.rows()]
    assert_same_rows(spark.rows(warehouse, f"SELECT * FROM {TABLE}"), expected, RUN_COLUMNS)


@pytest.mark.parametrize(
    ("query", "code", "words"),
    [
        (
            "SELECT * FROM {0} UNION ALL SELECT * FROM {0} WHERE revision_id = 7",
            65,
            "revision 7 of",
        ),
        ("SELECT wiki_id, event_timestamp FROM {}", 1, "lacks the column"),
    ],
)
def test_a_table_that_breaks_the_rules_is_left_alone(spark, warehouse, march, query, code, words):
    fill_by_spark(spark, warehouse, march, query)
    before = warehouse.table().metadata_location
    assert words in warehouse.run("adopt", code=code).stderr
    assert warehouse.table().metadata_location == before
