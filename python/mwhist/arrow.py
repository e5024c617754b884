"""What `--format parquet` printed, as Arrow."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

# Parquet has no type for a length of time, so the program writes one as this.
INTERVAL = pa.struct([("microseconds", pa.int64())])


def with_durations(rows: pa.Table) -> pa.Table:
    for index, field in enumerate(rows.schema):
        if field.type == INTERVAL:
            [microseconds] = rows.column(index).flatten()
            rows = rows.set_column(index, field.name, microseconds.cast(pa.duration("us")))
    return rows


def read_table(file: IO[bytes]) -> pa.Table:
    with file, pa.OSFile(f"/dev/fd/{file.fileno()}") as source:
        return with_durations(pq.ParquetFile(source).read())


def read_batches(file: IO[bytes], batch_size: int) -> pa.RecordBatchReader:
    """The file has no name, so its space is freed when the reader goes."""
    with file:
        parquet = pq.ParquetFile(pa.OSFile(f"/dev/fd/{file.fileno()}"), pre_buffer=False)

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in parquet.iter_batches(batch_size):
            yield from with_durations(pa.Table.from_batches([batch])).to_batches()

    schema = with_durations(parquet.schema_arrow.empty_table()).schema
    return pa.RecordBatchReader.from_batches(schema, batches())
