"""Each metric for one wiki: beside an empty query, on a longer history, and beside plain DuckDB."""

import json
from functools import partial
from pathlib import Path

from bench import PROGRAMS, ROOT
from bench.lab import DAY_30, MONTH, Lab
from bench.measure import BenchError, Figure, run, settle
from bench.warehouse import Warehouse

METRICS = sorted(path.stem for path in (ROOT / "sql/metrics").iterdir())
# What any query costs, and one that must open every file.
FLOORS = {"select-1": "SELECT 1", "select-history": "SELECT 1 FROM history LIMIT 1"}
# Its 60 days of retention are over before the events start.
OLD_MONTH = "2025-10"


def metric(lab: Lab, warehouse: Warehouse, name: str, wiki: str, month: str = "") -> Figure:
    dates = (f"--from={month}", f"--to={month}") if month else ()
    figure = lab.mwhist(warehouse, "metric", name, f"--wiki={wiki}", *dates)
    if month and name == "edits" and not figure.details["rows"][0]["edits"]:
        raise BenchError(f"{wiki} has no edits in {month}")
    return figure


def largest_wiki(lab: Lab, warehouse: Warehouse) -> str:
    question = ("metric", "edits", "--per-wiki", "--by=year", f"--from={MONTH[:4]}")
    rows = lab.mwhist(warehouse, *question).details["rows"]
    return str(max(rows, key=lambda row: row["edits"] or 0)["wiki"])


def plain_script(name: str, wiki: str, copy: Path, answer: Path) -> str:
    """The metric's own SQL on the copy, with the views that derive the state from the rows."""
    shown = run(PROGRAMS / "mwhist", "--json", "metric", name, f"--wiki={wiki}", "--show-sql")
    macros, query = shown.details["sql"].rstrip(";\n").split("\n\n", 1)
    needed = ("page_state", "user_state", "is_suppressed_since", "is_name_hidden_since")
    views = "".join((ROOT / f"sql/views/{view}.sql").read_text() for view in needed)
    return (
        f"SET TimeZone = 'UTC'; SET parquet_metadata_cache = true;"
        f" CREATE VIEW history AS FROM '{copy}';"
        f" CREATE MACRO own_columns(t) AS TABLE FROM query_table(t);\n"
        f"{views}{macros}\nCOPY (\n{query}) TO '{answer}' (ARRAY);"
    )


def over_all_time(lab: Lab, warehouse: Warehouse, wiki: str) -> dict[str, Figure]:
    lab.scratch.mkdir(exist_ok=True)
    copy, script, answer = (lab.scratch / f for f in ("copy.parquet", "metric.sql", "answer.json"))
    lab.mwhist(warehouse, "export", copy, "--unmasked")
    settle(lab.scratch)
    figures: dict[str, Figure] = {}
    for name in METRICS:
        script.write_text(plain_script(name, wiki, copy, answer))
        figures |= lab.in_turns(
            {
                f"metric-{name}": partial(metric, lab, warehouse, name, wiki),
                f"duckdb-{name}": partial(run, "duckdb", "-no-init", "-bail", "-f", script),
            }
        )
        ours = [list(row.values())[:-2] for row in figures[f"metric-{name}"].details.pop("rows")]
        counted = [row for row in ours if row[-1] is not None]
        theirs = [list(row.values()) for row in json.loads(answer.read_text())]
        # A state that is worked out from the rows gives other figures.
        reads_state = "_state" in script.read_text().partition("CREATE OR REPLACE MACRO")[2]
        if not counted or not theirs or (not reads_state and counted != theirs):
            raise BenchError(f"{name} differs from DuckDB's answer")
    copy.unlink()
    return figures


def metrics(lab: Lab) -> dict[str, Figure]:
    warehouse = lab.table_after_29_days()
    warehouse.restore()
    lab.ingest(warehouse, lab.light_days() / DAY_30, "--day", DAY_30)
    settle(warehouse.path)
    wiki = largest_wiki(lab, warehouse)
    jobs = {name: partial(lab.mwhist, warehouse, "sql", query) for name, query in FLOORS.items()}
    for name in METRICS:
        jobs[f"month-{name}"] = partial(metric, lab, warehouse, name, wiki, OLD_MONTH)
        jobs[f"fresh-month-{name}"] = partial(metric, lab, warehouse, name, wiki, DAY_30[:7])
    return lab.in_turns(jobs) | over_all_time(lab, warehouse, wiki)


def metrics_at_scale(lab: Lab) -> dict[str, Figure]:
    """Two tables whose months are alike, of which one has many more."""
    tables = {"short": lab.table_of_short_history(), "long": lab.table(lab.scale.large)}
    jobs = {}
    for length, warehouse in tables.items():
        lab.afresh(warehouse)
        wiki = largest_wiki(lab, warehouse)
        for name in METRICS:
            jobs[f"{length}-history-{name}"] = partial(
                metric, lab, warehouse, name, wiki, OLD_MONTH
            )
    return lab.in_turns(jobs)
