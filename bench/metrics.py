"""Each metric for one wiki, beside DuckDB running the same SQL on one plain Parquet file."""

import json
import subprocess
from functools import partial

from bench import PROGRAMS, ROOT
from bench.lab import DAY_30, Lab
from bench.measure import BenchError, Figure, run, settle

METRICS = sorted(path.stem for path in (ROOT / "sql/metrics").iterdir())


def metrics(lab: Lab) -> dict[str, Figure]:
    """For the wiki with the most rows."""
    warehouse = lab.table_after_29_days()
    warehouse.restore()
    lab.ingest(warehouse, lab.light_days() / DAY_30, "--day", DAY_30)
    lab.scratch.mkdir(exist_ok=True)
    copy, script = lab.scratch / "copy.parquet", lab.scratch / "metric.sql"
    lab.mwhist(warehouse, "export", copy, "--unmasked")
    settle(warehouse.path, lab.scratch)
    largest = f"SELECT mode(wiki_id) FROM '{copy}'"
    duckdb = ("duckdb", "-no-init", "-bail")
    wiki = subprocess.check_output(
        [*duckdb, "-list", "-noheader", "-c", largest], text=True
    ).strip()

    library = subprocess.check_output([PROGRAMS / "mwhist", "sql", "--show-views"], text=True)
    figures: dict[str, Figure] = {}
    for name in METRICS:
        command = ("metric", name, f"--wiki={wiki}")
        sql = subprocess.check_output([PROGRAMS / "mwhist", *command, "--show-sql"], text=True)
        macros, query = sql.rstrip(";\n").split("\n\n", 1)
        answer = lab.scratch / "answer.json"
        script.write_text(
            f"SET TimeZone = 'UTC'; SET parquet_metadata_cache = true;"
            f" CREATE VIEW history AS FROM '{copy}';\n{library}"
            f"{macros}\nCOPY (\n{query}) TO '{answer}' (ARRAY);"
        )
        ours = lab.repeat(partial(lab.mwhist, warehouse, *command))
        theirs = lab.repeat(partial(run, *duckdb, "-f", script))
        rows = [list(row.values())[:-2] for row in ours.details.pop("rows")]
        if rows != [list(row.values()) for row in json.loads(answer.read_text())]:
            raise BenchError(f"{name} differs from DuckDB's answer")
        figures |= {f"metric-{name}": ours, f"duckdb-{name}": theirs}
    copy.unlink()
    return figures
