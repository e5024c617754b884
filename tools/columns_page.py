"""Prints docs/columns.md from the schema that the built program gives a new table."""

import subprocess
import tempfile
from pathlib import Path

from pyiceberg.catalog.sql import SqlCatalog

ROOT = Path(__file__).resolve().parent.parent
HEADING = """\
# Columns

These are the columns of the history table and of the two state tables, and any of them may be NULL.
[The table](table.md) and [Pages and users](state.md) have the rules behind them, and the
[glossary](glossary.md) the terms. The page is generated from `src/model/row.h` and `state.h`, by
`./dev exec python tools/columns_page.py > docs/columns.md`.
"""
TABLES = {"History": "a.b", "Pages": "a.b_pages", "Users": "a.b_users"}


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
        text = HEADING
        for title, name in TABLES.items():
            text += f"\n## {title}\n\n| Column | Type | Meaning |\n|---|---|---|\n"
            for field in catalog.load_table(name).schema().fields:
                text += f"| `{field.name}` | `{field.field_type}` | {field.doc} |\n"
        catalog.close()
    return text


if __name__ == "__main__":
    print(page(), end="")
