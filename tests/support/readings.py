"""Loading readings with no wiki, through tests/tools/load_readings.cc."""

import pyarrow as pa
import pyarrow.parquet as pq

from support import recording
from support.warehouse import PROGRAM, finish

LOADER = PROGRAM.with_name("load_readings")


def load(warehouse, readings, *options):
    rows = [
        r.row | {"row_update_dt": r.read_at, "event_meta_id": f"{r.log_id} {r.revision_id}"}
        for r in readings
    ]
    stored = pa.Table.from_pylist(recording.projected("2026-01")).schema
    types = {"page_namespace_historical": pa.int32(), "event_meta_id": pa.string()}
    schema = [(f.name, types.get(f.name, f.type)) for f in stored if f.name != "control_map"]
    file = warehouse.folder / "readings.parquet"
    pq.write_table(pa.Table.from_pylist(rows, pa.schema(schema)), file)
    finish(warehouse.start("read", file, *options, program=LOADER))
