"""Reads every column of some Parquet files with Arrow, and prints how long that took."""

import json
import sys
import time

import pyarrow.parquet as pq

start = time.perf_counter()
rows = sum(len(batch) for path in sys.argv[1:] for batch in pq.ParquetFile(path).iter_batches())
print(json.dumps({"answer": rows, "seconds": time.perf_counter() - start}))
