#include "iceberg/parquet/point_reader.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "base/arrow_status.h"
#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/parquet_footer.h"
#include "iceberg/parquet/parquet_scanner.h"
#include "iceberg/parquet/point/key_columns.h"
#include "iceberg/parquet/point/row_fetch.h"

namespace mwhist::iceberg {
namespace {

using point::RowGroup;
using point::StoredField;
using Positions = std::span<const std::int64_t>;

Positions Within(Positions positions, std::int64_t first, std::int64_t rows) {
  return {std::ranges::lower_bound(positions, first),
          std::ranges::lower_bound(positions, first + rows)};
}

// Throws unless rows can be found by this field, with these values.
void CheckKey(const Field& field, std::size_t key, std::span<const Probe> probes) {
  const TypeId type = field.type.id;
  const bool bytes = type == TypeId::kString || type == TypeId::kBinary;
  if (!bytes && type != TypeId::kInt && type != TypeId::kLong &&
      (type < TypeId::kDate || type > TypeId::kTimestampTz)) {
    throw Failure("rows cannot be found by {}, a {}", field.name, ToString(field.type));
  }
  for (const Probe& probe : probes) {
    if (bytes ? std::holds_alternative<std::int64_t>(probe[key])
              : std::holds_alternative<std::string>(probe[key])) {
      throw Failure("a probe's value for {} is not a {}", field.name, ToString(field.type));
    }
  }
}

point::RangeReader OpenVerified(io::Storage& storage, const DataFile& file) {
  const auto input = OpenParquet(storage, file);
  return {input, file.path, VerifyParquetFooter(*input, file.path)};
}

}  // namespace

// Each operation first tries the decoder of single pages, and leaves to the library what that finds
// unfamiliar.
struct PointReader::State {
  State(io::Storage& storage, const DataFile& data_file, const Projection& columns)
      : file{
            .path = data_file.path, .spec_id = data_file.spec_id, .partition = data_file.partition},
        projection(columns),
        ranges(OpenVerified(storage, data_file)) {
    try {
      footer = point::ReadFooter(ranges);
      stored = point::LocateFields(footer, projection.schema());
      if (projection.by_name())
        std::ranges::fill(stored, StoredField{StoredField::Kind::kUnfamiliar});
    } catch (const point::Unfamiliar&) {
      throw Corrupt("{} is not a whole Parquet file: its footer is missing or damaged", file.path);
    }
  }

  DataFile file;
  const Projection& projection;
  point::RangeReader ranges;
  point::Footer footer;
  std::vector<StoredField> stored;  // For each field of the projection.
  point::PageDecoder decoder;

  // Where the projection has these fields.
  std::vector<int> Locate(std::span<const int> field_ids) const {
    const std::vector<Field>& fields = projection.schema().fields;
    std::vector<int> located;
    for (const int id : field_ids) {
      const auto found = std::ranges::find(fields, id, &Field::id);
      if (found == fields.end()) throw Failure("column {} is not among those to read", id);
      located.push_back(static_cast<int>(found - fields.begin()));
    }
    return located;
  }

  const point::Leaf* LeafOf(int field) const {
    return stored[field].leaves.empty() ? nullptr : stored[field].leaves.data();
  }

  // Returns false, having matched nothing, if the row group is unfamiliar.
  bool MatchByPages(const RowGroup& group, const std::vector<int>& keys, point::Matcher& matcher) {
    try {
      const bool any = matcher.Select([&](std::size_t key, const point::Key& value) {
        return LeafOf(keys[key]) == nullptr || point::MayHold(group, *LeafOf(keys[key]), value);
      });
      if (!any) return true;
      matcher.Match(group.first_row, group.rows, [&](std::size_t key) {
        point::Expect(LeafOf(keys[key]) != nullptr);
        return point::OpenPagedKeys(ranges, group, *LeafOf(keys[key]), decoder);
      });
      return true;
    } catch (const point::Unfamiliar&) {
      return false;
    }
  }

  // Null if the file is unfamiliar.
  std::shared_ptr<arrow::RecordBatch> TakeByPages(Positions positions,
                                                  const std::vector<int>& fields,
                                                  const std::shared_ptr<arrow::Schema>& schema) {
    std::vector<ColumnBuilder> builders;
    builders.reserve(fields.size());
    std::vector<point::WantedField> wanted;
    for (const int field : fields) {
      if (stored[field].kind == StoredField::Kind::kUnfamiliar) return nullptr;
      builders.emplace_back(projection.arrow_schema()->field(field)->type());
      if (LeafOf(field) != nullptr) wanted.push_back({&stored[field], &builders.back()});
    }
    try {
      for (const RowGroup& group : footer.row_groups) {
        const Positions here = Within(positions, group.first_row, group.rows);
        if (!here.empty()) point::FetchRows(ranges, group, here, wanted, decoder);
      }
    } catch (const point::Unfamiliar&) {
      return nullptr;
    }
    arrow::ArrayDataVector columns;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const Field& field = projection.schema().fields[fields[i]];
      columns.push_back(
          LeafOf(fields[i]) != nullptr
              ? builders[i].Finish()
              : Repeat(*projection.Absent(file, field), std::ssize(positions))->data());
    }
    auto batch = arrow::RecordBatch::Make(schema, std::ssize(positions), std::move(columns));
    // In a damaged file, a map's keys and values may differ in number.
    for (int i = 0; i < batch->num_columns(); ++i) {
      if (stored[fields[i]].leaves.size() > 1) Check(batch->column(i)->Validate(), file.path);
    }
    return batch;
  }

  std::shared_ptr<arrow::RecordBatch> TakeByLibrary(Positions positions,
                                                    const std::vector<int>& fields,
                                                    const std::shared_ptr<arrow::Schema>& schema) {
    if (positions.empty()) return Unwrap(arrow::RecordBatch::MakeEmpty(schema));
    ParquetScanner scanner(ranges.input(), file, projection, fields);
    arrow::RecordBatchVector parts;
    for (int i = 0; i < std::ssize(footer.row_groups); ++i) {
      const RowGroup& group = footer.row_groups[i];
      const Positions here = Within(positions, group.first_row, group.rows);
      if (here.empty()) continue;
      scanner.Start(i);
      for (std::int64_t first = group.first_row; first <= here.back();) {
        const auto batch = scanner.Next();
        if (!batch) throw Corrupt("{} holds fewer rows than its footer says", file.path);
        std::vector<std::int32_t> rows;
        for (const std::int64_t position : Within(here, first, batch->num_rows())) {
          rows.push_back(static_cast<std::int32_t>(position - first));
        }
        if (!rows.empty()) parts.push_back(TakeRows(batch, rows));
        first += batch->num_rows();
      }
    }
    return Unwrap(arrow::ConcatenateRecordBatches(parts), file.path);
  }

  std::shared_ptr<arrow::RecordBatch> Take(Positions positions, const std::vector<int>& fields,
                                           const std::shared_ptr<arrow::Schema>& schema) {
    const std::int64_t rows = footer.row_groups.empty() ? 0
                                                        : footer.row_groups.back().first_row +
                                                              footer.row_groups.back().rows;
    if (std::ranges::adjacent_find(positions, std::greater_equal()) != positions.end() ||
        Within(positions, 0, rows).size() != positions.size()) {
      throw Failure("the positions to read of {} do not ascend within its {} rows", file.path,
                    rows);
    }
    auto batch = TakeByPages(positions, fields, schema);
    return batch ? batch : TakeByLibrary(positions, fields, schema);
  }
};

PointReader::PointReader(io::Storage& storage, const DataFile& file, const Projection& projection)
    : state_(std::make_unique<State>(storage, file, projection)) {}

PointReader::~PointReader() = default;

std::vector<std::vector<std::int64_t>> PointReader::Find(std::span<const int> key_field_ids,
                                                         std::span<const Probe> probes) {
  State& state = *state_;
  const std::vector<int> keys = state.Locate(key_field_ids);
  point::Matcher matcher(probes, keys.size());
  for (std::size_t key = 0; key < keys.size(); ++key) {
    CheckKey(state.projection.schema().fields[keys[key]], key, probes);
  }
  std::optional<ParquetScanner> scanner;
  for (int i = 0; i < std::ssize(state.footer.row_groups); ++i) {
    const RowGroup& group = state.footer.row_groups[i];
    if (group.rows == 0 || state.MatchByPages(group, keys, matcher)) continue;
    if (!scanner) scanner.emplace(state.ranges.input(), state.file, state.projection, keys);
    scanner->Start(i);
    std::int64_t first = group.first_row;
    while (const auto batch = scanner->Next()) {
      matcher.Match(first, batch->num_rows(), [&](std::size_t key) {
        return point::OpenArrayKeys(batch->column(static_cast<int>(key)));
      });
      first += batch->num_rows();
    }
  }
  return std::move(matcher).Finish();
}

std::shared_ptr<arrow::RecordBatch> PointReader::Take(Positions positions) {
  return state_->Take(positions, AllFields(state_->projection), state_->projection.arrow_schema());
}

std::shared_ptr<arrow::RecordBatch> PointReader::Take(Positions positions,
                                                      std::span<const int> field_ids) {
  const std::vector<int> fields = state_->Locate(field_ids);
  arrow::FieldVector chosen;
  for (const int field : fields) chosen.push_back(state_->projection.arrow_schema()->field(field));
  return state_->Take(positions, fields, arrow::schema(std::move(chosen)));
}

}  // namespace mwhist::iceberg
