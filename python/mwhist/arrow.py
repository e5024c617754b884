"""What `--format parquet` printed, as Arrow."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

# Parquet has no type for a length of time, so the program writes one as this.
INTERVAL = pa.struct([("microseconds", pa.int64())])


def durations(intervals: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    [microseconds] = intervals.flatten()
    return microseconds.cast(pa.duration("us"))


def with_durations(rows: pa.Table) -> pa.Table:
    for index, field in enumerate(rows.schema):
        if field.type == INTERVAL:
            rows = rows.set_column(index, field.name, durations(rows.column(index)))
        elif field.type == pa.list_(INTERVAL):
            lists = rows.column(index).combine_chunks()
            items = durations(lists.values)
            lists = pa.ListArray.from_arrays(lists.offsets, items, mask=lists.is_null())
            rows = rows.set_column(index, field.name, lists)
    return rows


def open_parquet(file: IO[bytes]) -> pq.ParquetFile:
    """The file has no name, so its space is freed when the result goes."""
    with file:
        parquet = pq.ParquetFile(pa.OSFile(f"/dev/fd/{file.fileno()}"), pre_buffer=False)
    for column in parquet.schema:
        if column.converted_type == "INTERVAL":
            raise TypeError(f"{column.path} is a nested INTERVAL; take epoch_us() of it")
    return parquet


def read_table(file: IO[bytes]) -> pa.Table:
    return with_durations(open_parquet(file).read())


def read_batches(file: IO[bytes], batch_size: int) -> pa.RecordBatchReader:
    parquet = open_parquet(file)

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in parquet.iter_batches(batch_size):
            yield from with_durations(pa.Table.from_batches([batch])).to_batches()

    schema = with_durations(parquet.schema_arrow.empty_table()).schema
    return pa.RecordBatchReader.from_batches(schema, batches())
