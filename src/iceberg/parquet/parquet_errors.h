#pragma once

// The Parquet library's failures as errors that name the file and have a cause.

#include <parquet/exception.h>

#include <string_view>

#include "base/arrow_status.h"

namespace mwhist::iceberg {

template <typename Work>
auto WithParquetErrors(std::string_view path, Work work) {
  try {
    return work();
  } catch (const parquet::ParquetStatusException& error) {
    throw Failure(CauseOf(error.status()), "{}: {}", path, error.status().message());
  } catch (const parquet::ParquetException& error) {
    throw Failure("{}: {}", path, error.what());
  }
}

// For reading. A read that fails has its own cause, so whatever has none is a fault of the bytes.
template <typename Work>
auto Decoding(std::string_view path, Work work) {
  try {
    return WithParquetErrors(path, work);
  } catch (const Error& error) {
    throw error.Or(Cause::kCorrupt);
  }
}

// For the library's translation of a schema that it has parsed. It refuses some that other engines
// read, such as the maps with optional keys that Hive, Presto and Trino once wrote.
inline void CheckSchema(const arrow::Status& status, std::string_view path) {
  if (status.ok()) return;
  throw Unsupported(
      "{} lays out a column in a way that the Parquet library refuses ({}); rewrite the file with "
      "an engine that reads it, such as Spark",
      path, status.message());
}

}  // namespace mwhist::iceberg
