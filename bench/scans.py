"""Other engines reading our files, beside the same rows in files with the usual pages."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog

from bench import DATABASE, ROOT, TABLE
from bench.lab import Lab
from bench.measure import BenchError, Figure, run, settle
from bench.warehouse import Warehouse

# Those that most questions touch.
COLUMNS = (
    "wiki_id, event_entity, event_timestamp, event_user_text_historical, page_id,"
    " page_title_historical, revision_id"
)
SIZES = ("small", "large")


def usual_copy(lab: Lab, ours: Warehouse) -> Warehouse:
    """Each file written again by Arrow with Iceberg's default sizes, in a table of its own."""
    usual = lab.warehouse("usual")
    usual.clear()
    (usual.path / "files").mkdir(parents=True)
    paths = {path: str(usual.path / "files" / Path(path).name) for path in ours.data_files()}
    for path, copy in paths.items():
        pq.write_table(
            pq.ParquetFile(path).read(),
            copy,
            compression="zstd",
            data_page_size=1 << 20,
            max_rows_per_page=20_000,
            dictionary_pagesize_limit=2 << 20,
            store_schema=False,
        )
    catalog = SqlCatalog(
        "mwhist", uri=f"sqlite:///{usual.path}/catalog.db", warehouse=usual.path.as_uri()
    )
    catalog.create_namespace(DATABASE)
    table = ours.table()
    catalog.create_table(TABLE, table.schema(), partition_spec=table.spec()).add_files(
        [*paths.values()]
    )
    return usual


def compare(lab: Lab, engines: dict[str, Callable[[Warehouse], Figure]]) -> dict[str, Figure]:
    figures: dict[str, Figure] = {}
    tables = {"small": lab.table(lab.scale.medium)}
    if lab.scale.has_large:
        tables["large"] = lab.table_of_one_month()
    for size, ours in tables.items():
        ours.restore()
        usual = usual_copy(lab, ours)
        settle(ours.path, usual.path)
        for engine, scan in engines.items():
            name = f"{engine}-{size}-files"
            pair = {f"{name}-ours": ours, f"{name}-usual": usual}
            figures |= lab.in_turns({key: partial(scan, table) for key, table in pair.items()})
            if len({figures[key].details["answer"] for key in pair}) > 1:
                raise BenchError(f"{engine} read other rows from the usual pages than from ours")
            for key, table in pair.items():
                figures[key].details["table"] = table.sizes()
        usual.clear()
    return figures


def scans(lab: Lab) -> dict[str, Figure]:
    def duckdb(warehouse: Warehouse) -> Figure:
        files = f"read_parquet({warehouse.data_files()}, hive_partitioning = false)"
        script = lab.scratch / "scan.sql"
        script.write_text(f"SELECT {{'answer': sum(hash({COLUMNS}))::VARCHAR}}::JSON FROM {files};")
        return run("duckdb", "-no-init", "-bail", "-list", "-noheader", "-f", script)

    def arrow(warehouse: Warehouse) -> Figure:
        figure = run(sys.executable, ROOT / "bench/peer/read_parquet.py", *warehouse.data_files())
        return Figure(figure.details["seconds"], details=figure.details)

    lab.scratch.mkdir(exist_ok=True)
    return compare(lab, {"duckdb": duckdb, "arrow": arrow})


def spark_scans(lab: Lab) -> dict[str, Figure]:
    def spark(warehouse: Warehouse) -> Figure:
        """The second time, as the first also compiles the reader."""
        figure = lab.spark.run(warehouse.path, "scan", "scan", columns=COLUMNS)
        _, seconds, answer = figure.details["steps"][-1]
        return replace(figure, seconds=seconds, details={"answer": answer})

    return compare(lab, {"spark": spark})
