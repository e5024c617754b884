#include "sources/events/event_table.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_dict.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <iterator>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "sources/events/event_parser.h"
#include "sources/parquet_input.h"

namespace mwhist::sources {
namespace {

constexpr std::int64_t kBatchRows = 2048;

void AppendQuoted(std::string_view text, std::string& out) {
  out += '"';
  const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  for (auto next = text.begin(); next != text.end();) {
    const auto end = std::find_if(next, text.end(), needs_escape);
    out.append(next, end);
    if (end == text.end()) break;
    fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<unsigned char>(*end));
    next = end + 1;
  }
  out += '"';
}

// Writes the values of one array, which must outlive it, as JSON.
class JsonColumn {
 public:
  JsonColumn(const arrow::Array& array, std::string_view name) : array_(&array) {
    AppendQuoted(LowerCase(name), key_);
    key_ += ':';
    if (array.type_id() == arrow::Type::STRUCT) {
      const auto& members = As<arrow::StructArray>();
      for (int i = 0; i < members.num_fields(); ++i) {
        children_.emplace_back(*members.field(i), array.type()->field(i)->name());
      }
    } else if (array.type_id() == arrow::Type::LIST) {
      children_.emplace_back(*As<arrow::ListArray>().values(), "");
    } else if (array.type_id() == arrow::Type::LARGE_LIST) {
      children_.emplace_back(*As<arrow::LargeListArray>().values(), "");
    } else if (array.type_id() == arrow::Type::DICTIONARY) {
      children_.emplace_back(*As<arrow::DictionaryArray>().dictionary(), "");
    }
  }

  void Append(std::int64_t row, std::string& out) const {
    if (array_->IsNull(row)) {
      out += "null";
      return;
    }
    switch (array_->type_id()) {
      case arrow::Type::STRUCT:
        return AppendObject(row, out);
      case arrow::Type::LIST:
        return AppendList(As<arrow::ListArray>(), row, out);
      case arrow::Type::LARGE_LIST:
        return AppendList(As<arrow::LargeListArray>(), row, out);
      case arrow::Type::DICTIONARY:
        return children_[0].Append(As<arrow::DictionaryArray>().GetValueIndex(row), out);
      case arrow::Type::DOUBLE:
        fmt::format_to(std::back_inserter(out), "{}", As<arrow::DoubleArray>().Value(row));
        return;
      case arrow::Type::STRING:
      case arrow::Type::BINARY:
        return AppendQuoted(As<arrow::BinaryArray>().GetView(row), out);
      case arrow::Type::BOOL:
        out += As<arrow::BooleanArray>().Value(row) ? "true" : "false";
        return;
      case arrow::Type::INT64:
        out += fmt::format_int(As<arrow::Int64Array>().Value(row)).c_str();
        return;
      case arrow::Type::TIMESTAMP:
        return AppendQuoted(FormatTimestamp(TimeAt(row)), out);
      default:
        // Numbers and dates of other types are read from their text.
        return AppendQuoted(array_->GetScalar(row).ValueOrDie()->ToString(), out);
    }
  }

 private:
  template <typename Array>
  const Array& As() const {
    return static_cast<const Array&>(*array_);
  }

  void AppendObject(std::int64_t row, std::string& out) const {
    out += '{';
    for (const JsonColumn& member : children_) {
      if (member.array_->IsNull(row)) continue;
      if (out.back() != '{') out += ',';
      out += member.key_;
      member.Append(row, out);
    }
    out += '}';
  }

  template <typename Lists>
  void AppendList(const Lists& lists, std::int64_t row, std::string& out) const {
    out += '[';
    for (std::int64_t item = lists.value_offset(row); item < lists.value_offset(row + 1); ++item) {
      if (out.back() != '[') out += ',';
      children_[0].Append(item, out);
    }
    out += ']';
  }

  // One that is absurd stays so, and is rejected as such.
  Timestamp TimeAt(std::int64_t row) const {
    constexpr std::int64_t kFarMicros = 300'000'000'000'000'000;
    const std::int64_t value = As<arrow::TimestampArray>().Value(row);
    const auto unit = static_cast<const arrow::TimestampType&>(*array_->type()).unit();
    if (unit == arrow::TimeUnit::NANO) return FromMicros(value / 1000);
    const std::int64_t scale = unit == arrow::TimeUnit::MICRO   ? 1
                               : unit == arrow::TimeUnit::MILLI ? 1000
                                                                : 1'000'000;
    return FromMicros(std::clamp(value, -kFarMicros / scale, kFarMicros / scale) * scale);
  }

  const arrow::Array* array_;
  std::string key_;
  std::vector<JsonColumn> children_;
};

std::vector<int> NeededLeaves(const parquet::SchemaDescriptor& schema) {
  std::vector<int> leaves;
  for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
    if (IsEventField(LowerCase(schema.Column(leaf)->path()->ToDotString()))) leaves.push_back(leaf);
  }
  return leaves;
}

}  // namespace

class EventTable::Reader {
 public:
  explicit Reader(const io::InputFile& file) : input_(file, kBatchRows), bytes_(file.size) {
    const auto footer = input_.reader().parquet_reader()->metadata();
    const std::vector<int> leaves = NeededLeaves(*footer->schema());
    if (footer->num_rows() == 0) return;
    if (std::ranges::none_of(leaves, [&](int leaf) {
          return LowerCase(footer->schema()->GetColumnRoot(leaf)->name()) == "meta";
        })) {
      throw BadInput(
          "{}: this Parquet file has no column `meta`, so it holds no events; a monthly snapshot "
          "goes to `mwhist reconcile`",
          file.name());
    }
    rows_ = footer->num_rows();
    std::vector<int> row_groups(footer->num_row_groups());
    std::ranges::iota(row_groups, 0);
    batches_ = input_.OrDamaged(input_.reader().GetRecordBatchReader(row_groups, leaves));
  }

  std::size_t Read(std::span<char> into) {
    std::size_t filled = 0;
    while (filled < into.size() && (taken_ < lines_.size() || NextLines())) {
      const std::size_t count = lines_.copy(into.data() + filled, into.size() - filled, taken_);
      filled += count;
      taken_ += count;
    }
    return filled;
  }

  std::int64_t stored_bytes_read() const {
    if (rows_read_ == rows_) return bytes_;
    return bytes_ / rows_ * rows_read_;
  }

 private:
  bool NextLines() {
    if (rows_read_ == rows_) return false;
    const std::shared_ptr<arrow::RecordBatch> batch = input_.OrDamaged(batches_->Next());
    if (!batch) input_.CheckSound(arrow::Status::Invalid("it lacks some of its rows"));
    const std::shared_ptr<arrow::StructArray> rows = input_.OrDamaged(batch->ToStructArray());
    const JsonColumn events(*rows, "");
    lines_.clear();
    taken_ = 0;
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      events.Append(row, lines_);
      lines_ += '\n';
    }
    rows_read_ += batch->num_rows();
    return true;
  }

  ParquetInput input_;
  std::int64_t bytes_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::int64_t rows_ = 0;
  std::int64_t rows_read_ = 0;
  std::string lines_;
  std::size_t taken_ = 0;
};

EventTable::EventTable(const io::InputFile& file) : reader_(std::make_unique<Reader>(file)) {}
EventTable::~EventTable() = default;

std::size_t EventTable::Read(std::span<char> into) { return reader_->Read(into); }
std::int64_t EventTable::stored_bytes_read() const { return reader_->stored_bytes_read(); }

}  // namespace mwhist::sources
