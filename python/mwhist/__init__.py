"""The editing history of MediaWiki wikis, as Arrow tables.

    edits = mwhist.open("warehouse").metric("edits").to_pandas()

All that is here starts the mwhist program, and holds none of its rules.
"""

from mwhist.program import MwhistError, NotYetError, Program
from mwhist.run import MwhistWarning
from mwhist.warehouse import Warehouse
from mwhist.warehouse import open as open

# Without `open`, so that `import *` does not hide Python's own.
__all__ = ["MwhistError", "MwhistWarning", "NotYetError", "Program", "Warehouse"]


def airflow_provider_info() -> dict[str, str]:
    return {"package-name": "mwhist", "name": "mwhist", "description": "MediaWiki history tables"}
