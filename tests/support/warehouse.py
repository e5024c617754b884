"""The real program on a folder of its own, and PyIceberg to read back what it wrote."""

import json
import os
import subprocess
import time
from pathlib import Path

import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from sqlalchemy import NullPool, create_engine

from support import recording

PROGRAM = Path(os.environ.get("MWHIST_UNDER_TEST", recording.ROOT / "build/release/mwhist"))
TABLE = "wmf_mediawiki.mediawiki_history_incremental_v1"


class Warehouse:
    def __init__(self, folder):
        """`folder` is the program's working and home folder; the warehouse is made inside it."""
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.path = folder / "warehouse"

    def arguments(self):
        return ["--warehouse", self.path]

    def start(self, *args, env=None, program=PROGRAM):
        """Starts the program as a user would who has nothing activated."""
        return subprocess.Popen(
            [program, *self.arguments(), *map(str, args)],
            cwd=self.folder,
            env={"PATH": os.defpath, "HOME": str(self.folder), **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def run(self, *args, code=0, stdin="", env=None):
        """Runs the program to its end, and asserts its exit code."""
        return finish(self.start(*args, env=env), code, stdin)

    def json(self, *args, **options):
        return json.loads(self.run("--json", *args, **options).stdout)

    def sql(self, query, *args, **options):
        return json.loads(self.run("sql", query, "--format", "json", *args, **options).stdout)

    def sql_rows(self, *args):
        """The table's rows as `sql` reads them, in the same Python types as `rows` gives."""
        self.run("sql", "COPY history TO 'sql_rows.parquet'", *args)
        return pq.read_table(self.folder / "sql_rows.parquet").to_pylist()

    def reconcile(self, month, *args, **options):
        """Reconciles the paths in `args`, or with no `args` the recording's snapshot."""
        args = args or [recording.history(month)]
        return self.run("reconcile", "--snapshot", month, *args, **options)

    def ingest(self, *args, events=recording.EVENTS, **options):
        """Ingests the recording, or other `events`, with the recording's namespace map."""
        return self.run("ingest", events, "--namespaces", recording.NAMESPACES, *args, **options)

    def make_files_old(self):
        """Old enough for orphan removal to delete those that no table names."""
        last_week = time.time() - 7 * 86_400
        for file in self.path.rglob("*"):
            os.utime(file, (last_week, last_week))

    def catalog(self):
        self.path.mkdir(exist_ok=True)
        uri = f"sqlite:///{self.path}/catalog.db"
        catalog = SqlCatalog("mwhist", uri=uri, warehouse=f"file://{self.path}")
        catalog.engine.dispose()
        catalog.engine = create_engine(uri, poolclass=NullPool)  # Leaves no connection open.
        return catalog

    def table(self, name=TABLE):
        return self.catalog().load_table(name)

    def rows(self, name=TABLE, **scan):
        """The table's rows as PyIceberg reads them. `scan` goes to its Table.scan."""
        return self.table(name).scan(**scan).to_arrow().combine_chunks().to_pylist()

    def head(self):
        """The id of the published snapshot, or None if there is none or no table."""
        catalog = self.catalog()
        if not catalog.table_exists(TABLE):
            return None
        return catalog.load_table(TABLE).metadata.current_snapshot_id


def finish(process, code=0, stdin=""):
    """Waits for a started program. `code` is the exit code expected, or a collection of them."""
    try:
        stdout, stderr = process.communicate(stdin, timeout=300)
    finally:
        process.kill()
    expected = [code] if isinstance(code, int) else code
    assert process.returncode in expected, (
        f"exit {process.returncode} from {' '.join(map(str, process.args))}\n{stdout}{stderr}"
    )
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
