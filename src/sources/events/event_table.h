#pragma once

#include <parquet/arrow/schema.h>

#include <functional>

#include "sources/events/parsed_record.h"
#include "sources/parquet_input.h"

namespace mwhist::sources {

// A Parquet file of one of Hive's event tables. Throws BadInput if it is damaged.
class EventTable {
 public:
  explicit EventTable(const io::InputFile& file);

  int row_groups() const { return static_cast<int>(rows_before_.size()) - 1; }

  // A reject comes with its JSON, to be mended and ingested like any other. Rows count from 1.
  using Visitor = std::function<void(const ParsedRecord&, std::string_view json, std::int64_t row)>;
  // Shows each row in turn. Several threads may each read a row group.
  void Read(int row_group, Timestamp now, const Visitor& visit) const;

 private:
  ParquetInput input_;
  parquet::arrow::SchemaField root_;
  std::vector<int> leaves_;  // Those that events are made from.
  std::vector<std::int64_t> rows_before_ = {0};
};

}  // namespace mwhist::sources
