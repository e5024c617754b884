#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include <cmath>
#include <ranges>

#include "base/parallel.h"
#include "iceberg/actions/verify.h"
#include "iceberg/actions/verify/contents.h"
#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/parquet_scanner.h"

namespace mwhist::iceberg {
namespace {

bool IsNull(const Value& value) { return std::holds_alternative<std::monostate>(value); }

bool IsNan(const Value& value) {
  const auto* number = std::get_if<double>(&value);
  return number != nullptr && std::isnan(*number);
}

// What the rows so far hold in one primitive column.
class ColumnFacts {
 public:
  explicit ColumnFacts(const Field& field) : field_(&field) {}

  const Field& field() const { return *field_; }

  void See(const arrow::Array& array) {
    nulls_ += array.null_count();
    if (array.null_count() == array.length()) return;
    switch (array.type_id()) {
      case arrow::Type::BOOL:
        return SeeExtremes<arrow::BooleanArray>(array);
      case arrow::Type::INT32:
        return SeeExtremes<arrow::Int32Array>(array);
      case arrow::Type::INT64:
        return SeeExtremes<arrow::Int64Array>(array);
      case arrow::Type::TIMESTAMP:
        return SeeExtremes<arrow::TimestampArray>(array);
      case arrow::Type::STRING:
        return SeeExtremes<arrow::StringArray>(array);
      default:
        for (std::int64_t row = 0; row < array.length(); ++row) See(ValueAt(array, row));
    }
  }

  void Compare(const DataFile& file, Findings& findings) const {
    const ColumnMetrics* stated = file.Metrics(field_->id);
    if (stated == nullptr) return;
    const auto compare = [&](std::string_view what, std::optional<std::int64_t> count,
                             std::int64_t real) {
      if (!count || *count == real) return;
      findings.Add(damage::kWrongColumnCount, file.path, "{} has {} {}, but the manifest says {}",
                   field_->name, real, what, *count);
    };
    compare("values", stated->values, file.rows);
    compare("NULLs", stated->nulls, nulls_);
    compare("NaNs", stated->nans, nans_);
    if (IsNull(least_)) return;
    const Type& type = field_->type;
    const auto outside = [&](const Value& value, std::string_view side, const std::string& bound) {
      findings.Add(damage::kWrongBounds, file.path, "{} holds {}, beyond its {} bound of {}",
                   field_->name, FormatValue(type, value), side,
                   FormatValue(type, DecodeValue(type, bound)));
    };
    if (stated->lower && least_ < DecodeValue(type, *stated->lower)) {
      outside(least_, "lower", *stated->lower);
    }
    if (stated->upper && greatest_ > DecodeValue(type, *stated->upper)) {
      outside(greatest_, "upper", *stated->upper);
    }
  }

  // The values that stand for all under a transform that keeps their order.
  std::vector<Value> Extremes() const {
    std::vector<Value> values;
    if (nulls_ > 0) values.emplace_back();
    if (!IsNull(least_)) values.insert(values.end(), {least_, greatest_});
    return values;
  }

 private:
  void See(const Value& value) {
    if (IsNull(value)) return;
    if (IsNan(value)) {
      ++nans_;
      return;
    }
    if (IsNull(least_) || value < least_) least_ = value;
    if (IsNull(greatest_) || value > greatest_) greatest_ = value;
  }

  template <typename Array>
  void SeeExtremes(const arrow::Array& array) {
    const auto& values = static_cast<const Array&>(array);
    std::int64_t least = -1;
    std::int64_t greatest = -1;
    for (std::int64_t row = 0; row < values.length(); ++row) {
      if (values.IsNull(row)) continue;
      if (least < 0 || values.GetView(row) < values.GetView(least)) least = row;
      if (greatest < 0 || values.GetView(row) > values.GetView(greatest)) greatest = row;
    }
    See(ValueAt(array, least));
    See(ValueAt(array, greatest));
  }

  const Field* field_;
  std::int64_t nulls_ = 0;
  std::int64_t nans_ = 0;
  Value least_;
  Value greatest_;
};

// No reader uses the metrics of what lies in lists and maps.
void AddPrimitives(const std::vector<Field>& fields, std::vector<ColumnFacts>& columns) {
  for (const Field& field : fields) {
    if (field.type.id == TypeId::kStruct) AddPrimitives(field.type.children, columns);
    if (!field.type.nested()) columns.emplace_back(field);
  }
}

void CheckPartition(const DataFile& file, const PartitionSpec& spec, const ColumnFacts& column,
                    const arrow::Array& array, Findings& findings) {
  const Type& type = column.field().type;
  for (const auto& [field, stated] : std::views::zip(spec.fields, file.partition)) {
    if (field.source_id != column.field().id) continue;
    std::vector<Value> values = column.Extremes();
    if (field.transform.kind == Transform::Kind::kBucket) {
      for (std::int64_t row = 0; row < array.length(); ++row) values.push_back(ValueAt(array, row));
    }
    for (const Value& value : values) {
      const Value real = field.transform.Apply(type, value);
      if (real == stated) continue;
      findings.Add(damage::kWrongPartition, file.path,
                   "it is in partition {}={}, but has a row of {}", field.name,
                   field.transform.Format(type, stated), field.transform.Format(type, real));
      break;
    }
  }
}

}  // namespace

bool CheckRows(const Table& table, const DataFilePtr& file, const Projection& projection,
               Findings& findings, const std::function<void(const arrow::RecordBatch&)>& visit) {
  return findings.Attempt(file->path, [&] {
    const PartitionSpec& spec = table.metadata().spec(file->spec_id);
    std::vector<ColumnFacts> columns;
    AddPrimitives(projection.schema().fields, columns);
    std::int64_t rows = 0;
    ParquetScanner scanner(OpenParquet(table.storage(), *file), *file, projection,
                           AllFields(projection));
    while (const auto batch = scanner.NextInFile()) {
      ThrowIfStopRequested();
      rows += batch->num_rows();
      for (ColumnFacts& column : columns) {
        const auto array = ColumnOf(*batch, projection.schema(), column.field().id);
        column.See(*array);
        CheckPartition(*file, spec, column, *array, findings);
      }
      visit(*batch);
    }
    if (rows != file->rows) {
      findings.Add(damage::kWrongRowCount, file->path, "it has {} rows, but the manifest says {}",
                   rows, file->rows);
      return;
    }
    for (const ColumnFacts& column : columns) column.Compare(*file, findings);
  });
}

}  // namespace mwhist::iceberg
