"""A warehouse that can be put back as it was, and read without the engine that wrote it."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import Table

from bench import TABLE
from bench.measure import BenchError, bytes_in

Fingerprint = dict[str, Any]


def link_or_copy(source: str, target: str) -> None:
    """Data and index files never change. The catalog and other small files may."""
    path = Path(source)
    if path.suffix == ".parquet" or (path.suffix != ".db" and path.stat().st_size > 1 << 20):
        os.link(source, target)
    else:
        shutil.copy2(source, target)


def local(path: str) -> str:
    return path.removeprefix("file:").removeprefix("//")


def duckdb(script: str, folder: Path | None = None) -> Any:
    command = ["duckdb", "-no-init", "-bail", "-json"]
    return json.loads(subprocess.check_output(command, input=script, text=True, cwd=folder) or "[]")


def remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


class Warehouse:
    """Iceberg's paths are absolute, so a saved warehouse is always restored to where it was."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "live"
        self.saved = folder / "saved"

    def clear(self) -> None:
        remove(self.folder)

    def save(self) -> None:
        self.path.rename(self.saved)

    def restore(self) -> None:
        remove(self.path)
        shutil.copytree(self.saved, self.path, copy_function=link_or_copy)

    def table(self) -> Table:
        return SqlCatalog("mwhist", uri=f"sqlite:///{self.path}/catalog.db").load_table(TABLE)

    def sizes(self) -> dict[str, int]:
        data = [task.file for task in self.table().scan().plan_files()]
        return {
            "files": len(data),
            "rows": sum(file.record_count for file in data),
            "data_bytes": sum(file.file_size_in_bytes for file in data),
            "index_bytes": bytes_in(self.path / "index"),
        }

    def growth(self) -> dict[str, int]:
        """The bytes that the table's files, the patch log and the index have gained since saved."""
        rows = TABLE.replace(".", "/")
        folders = {"rows": f"{rows}/data", "log": f"{rows}_ledger/data", "index": "index"}
        return {
            name: bytes_in(self.path / folder) - bytes_in(self.saved / folder)
            for name, folder in folders.items()
        }

    def data_files(self) -> list[str]:
        return [local(task.file.file_path) for task in self.table().scan().plan_files()]

    def fingerprint(
        self, since: str = "1970-01-01", ignore: tuple[str, ...] = (), where: str = "true"
    ) -> Fingerprint:
        """Counts all rows, and sums a hash of every column of those written since that day.

        `where` picks among those. It may read all rows, deleted ones too, from `data`.
        """
        table = self.table()
        tasks = list(table.scan().plan_files())
        deletes = {d.file_path: d.record_count for task in tasks for d in task.delete_files}
        paths = [local(task.file.file_path) for task in tasks]
        without_deleted = f"""
            ANTI JOIN read_parquet({list(map(local, deletes))}, hive_partitioning = false) deleted
            ON parse_filename(deleted.file_path) = parse_filename(data.filename)
              AND deleted.pos = data.file_row_number"""
        columns = ", ".join(f.name for f in table.schema().fields if f.name not in ignore)
        query = f"""
            CREATE VIEW data AS SELECT *, filename, file_row_number
            FROM read_parquet({paths}, hive_partitioning = false);
            SELECT source, count(*) AS rows, sum(hash({columns}))::VARCHAR AS hash FROM data
            {without_deleted if deletes else ""}
            WHERE row_update_dt >= TIMESTAMPTZ '{since} 00:00:00+00' AND {where} GROUP BY source;"""
        return {
            "rows": sum(task.file.record_count for task in tasks) - sum(deletes.values()),
            "written": {group.pop("source"): group for group in duckdb(query)},
        }


def require_same(what: str, first: Fingerprint, second: Fingerprint) -> None:
    if first != second:
        raise BenchError(f"{what} gave different rows:\n  {first}\n  {second}")
