"""Reads every revision of an XML dump with mwxml, and prints how many there were."""

import json
import sys
from pathlib import Path

import mwxml

with Path(sys.argv[1]).open("rb") as file:
    count = sum(1 for page in mwxml.Dump.from_file(file) for _ in page)
print(json.dumps({"revisions": count}))
