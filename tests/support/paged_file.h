#pragma once

#include <arrow/array.h>
#include <arrow/io/memory.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/point/key_columns.h"
#include "iceberg/parquet/point/row_fetch.h"

namespace mwhist::testing {

// A Parquet file as our decoder alone reads it. Where PointReader would turn to the library, this
// throws point::Unfamiliar. The bytes must outlive it.
class PagedFile {
 public:
  PagedFile(std::string_view bytes, iceberg::Schema schema)
      : schema_(std::move(schema)),
        file_(std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes)),
              "made.parquet", /*is_ours=*/true),
        footer_(iceberg::point::ReadFooter(file_)),
        stored_(LocateFields(footer_, schema_)) {}

  const iceberg::point::Footer& footer() const { return footer_; }

  // `field` is a position in the schema. `positions` ascend within the row group.
  std::shared_ptr<arrow::Array> Take(std::size_t field, const iceberg::point::RowGroup& group,
                                     std::span<const std::int64_t> positions) {
    iceberg::ColumnBuilder builder(ToArrow(schema_.fields[field].type));
    const iceberg::point::WantedField wanted{&Familiar(field), &builder};
    FetchRows(file_, group, positions, {&wanted, 1}, decoder_);
    return arrow::MakeArray(builder.Finish());
  }

  // The positions in the row group at which a field of integers or bytes has the value.
  std::vector<std::int64_t> Find(std::size_t field, const iceberg::point::RowGroup& group,
                                 const iceberg::Value& value) {
    const iceberg::point::Leaf& leaf = Familiar(field).leaves[0];
    const std::vector<std::vector<iceberg::Value>> probes = {{value}};
    iceberg::point::Matcher matcher(probes, 1);
    if (matcher.Select([&](std::size_t, const auto& key) { return MayHold(group, leaf, key); })) {
      matcher.Match(group.first_row, group.rows,
                    [&](std::size_t) { return OpenPagedKeys(file_, group, leaf, decoder_); });
    }
    return std::move(matcher).Finish()[0];
  }

 private:
  const iceberg::point::StoredField& Familiar(std::size_t field) const {
    iceberg::point::Expect(!stored_[field].leaves.empty());
    return stored_[field];
  }

  iceberg::Schema schema_;
  iceberg::point::RangeReader file_;
  iceberg::point::Footer footer_;
  std::vector<iceberg::point::StoredField> stored_;
  iceberg::point::PageDecoder decoder_;
};

}  // namespace mwhist::testing
