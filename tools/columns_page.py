"""Prints docs/columns.md from the schema that the built program gives a new table."""

import subprocess
import tempfile
from pathlib import Path

from pyiceberg.catalog.sql import SqlCatalog

ROOT = Path(__file__).resolve().parent.parent
HEADING = """\
# Columns

These are the history table's own columns, and any of them may be NULL. [The table](table.md) has
the rules behind them, and the [glossary](glossary.md) the terms. The page is generated from their
declaration in `src/model/row.h`, by `./dev exec python tools/columns_page.py > docs/columns.md`.

| Column | Type | Meaning |
|---|---|---|
"""


def page() -> str:
    with tempfile.TemporaryDirectory() as warehouse:
        events = ROOT / "data/recording/events"
        options = ["--warehouse", warehouse, "--table", "a.b", "--day", "2026-01-01"]
        subprocess.run(
            [ROOT / "build/release/mwhist", "ingest", events, *options],
            check=True,
            capture_output=True,
        )
        catalog = SqlCatalog("mwhist", uri=f"sqlite:///{warehouse}/catalog.db")
        fields = catalog.load_table("a.b").schema().fields
        catalog.close()
    return HEADING + "".join(f"| `{f.name}` | `{f.field_type}` | {f.doc} |\n" for f in fields)


if __name__ == "__main__":
    print(page(), end="")
