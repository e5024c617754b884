#include "sources/events/event_table.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>
#include <simdjson.h>

#include <numeric>

#include "base/arrow_status.h"
#include "base/text.h"
#include "sources/events/event_mapper.h"

namespace mwhist::sources {
namespace {

using arrow::Type;

constexpr std::int64_t kBatchRows = 2048;

// In one of the types that Cell reads. Numbers and dates of others are read from their text.
std::shared_ptr<arrow::Array> InPlainType(const std::shared_ptr<arrow::Array>& array) {
  constexpr std::array kPlain = {Type::STRUCT, Type::LIST,   Type::STRING,   Type::BOOL,
                                 Type::INT64,  Type::DOUBLE, Type::TIMESTAMP};
  const Type::type id = array->type_id();
  if (std::ranges::contains(kPlain, id)) return array;
  std::shared_ptr<arrow::DataType> type = is_signed_integer(id) ? arrow::int64() : arrow::utf8();
  if (id == Type::LARGE_LIST) type = arrow::list(array->type()->field(0));
  arrow::compute::CastOptions options;
  options.allow_invalid_utf8 = true;
  return arrow::compute::Cast(*array, type, options).ValueOr(array);
}

struct EventColumn {
  EventColumn(const std::shared_ptr<arrow::Array>& stored, std::string_view name)
      : array(InPlainType(stored)), type(array->type_id()), key(LowerCase(name)) {
    if (type == Type::LIST) children.emplace_back(As<arrow::ListArray>().values(), "");
    for (int i = 0; type == Type::STRUCT && i < array->num_fields(); ++i) {
      children.emplace_back(As<arrow::StructArray>().field(i), array->type()->field(i)->name());
    }
    is_utf8 = type == Type::STRING ? As<arrow::StringArray>().ValidateUTF8().ok()
                                   : std::ranges::all_of(children, &EventColumn::is_utf8);
  }

  template <typename Array>
  const Array& As() const {
    return static_cast<const Array&>(*array);
  }

  std::shared_ptr<arrow::Array> array;
  Type::type type;
  std::string key;
  std::vector<EventColumn> children;
  bool is_utf8 = true;
};

// A value for EventMapper.
struct Cell {
  const EventColumn* column;
  std::int64_t row;

  bool is_null() const { return column->array->IsNull(row); }

  template <typename T>
  bool Get(T& value) const {
    using Arrow = arrow::CTypeTraits<std::conditional_t<std::is_arithmetic_v<T>, T, std::string>>;
    if (column->type != Arrow::ArrowType::type_id || is_null()) return false;
    value = column->As<typename Arrow::ArrayType>().GetView(row);
    return true;
  }

  // One that is absurd stays so, and is rejected as such.
  bool Get(Timestamp& time) const {
    constexpr std::int64_t kFarMicros = 300'000'000'000'000'000;
    if (column->type != Type::TIMESTAMP) return false;
    const std::int64_t value = column->As<arrow::TimestampArray>().Value(row);
    const auto unit = static_cast<const arrow::TimestampType&>(*column->array->type()).unit();
    const std::int64_t scale = std::array{1'000'000, 1000, 1, 1}.at(unit);
    time = FromMicros(unit == arrow::TimeUnit::NANO
                          ? value / 1000
                          : std::clamp(value, -kFarMicros / scale, kFarMicros / scale) * scale);
    return true;
  }

  bool ForEachItem(auto visit) const {
    if (column->type != Type::LIST) return false;
    const auto& lists = column->As<arrow::ListArray>();
    for (std::int64_t item = lists.value_offset(row); item < lists.value_offset(row + 1); ++item) {
      visit(Cell{column->children.data(), item});
    }
    return true;
  }

  bool ForEachMember(auto visit) const {
    if (column->type != Type::STRUCT) return false;
    for (const EventColumn& member : column->children) visit(member.key, Cell{&member, row});
    return true;
  }

  std::string ToJson() const {
    if (is_null()) return "null";
    std::vector<std::string> parts;
    const auto add_item = [&](Cell item) { parts.push_back(item.ToJson()); };
    const auto add_member = [&](std::string_view key, Cell member) {
      if (!member.is_null()) parts.push_back(JsonString(key) + ':' + member.ToJson());
    };
    if (ForEachItem(add_item)) return fmt::format("[{}]", fmt::join(parts, ","));
    if (ForEachMember(add_member)) return fmt::format("{{{}}}", fmt::join(parts, ","));
    if (std::string_view text; Get(text)) return JsonString(text);
    if (Timestamp time; Get(time)) return JsonString(FormatTimestamp(time));
    std::string text = Unwrap(column->array->GetScalar(row))->ToString();
    return is_primitive(column->type) ? text : JsonString(text);
  }

  // It passes on bytes that are not UTF-8.
  static std::string JsonString(std::string_view text) {
    simdjson::builder::string_builder quoted;
    quoted.escape_and_append_with_quotes(text);
    return std::string(quoted.view().value());
  }
};

// Whether the field at this dotted path, or a list that the path lies in, is read into `target`.
template <typename T>
bool IsRead(std::string_view path, T target) {
  if constexpr (std::same_as<T, std::optional<model::User>>) return IsRead(path, model::User());
  bool is_read = !model::HasFields<T>;
  if constexpr (model::HasFields<T>) {
    const std::string_view key = path.substr(0, path.find('.'));
    target.ForEachField([&](std::string_view name, auto member) {
      if (name == key) is_read = IsRead(path.substr(std::min(key.size() + 1, path.size())), member);
    });
  }
  return is_read;
}

}  // namespace

EventTable::EventTable(const io::InputFile& file) : input_(file, kBatchRows), bytes_(file.size) {
  const auto footer = input_.reader().parquet_reader()->metadata();
  if (footer->num_rows() == 0) return;
  std::vector<int> leaves;
  bool has_meta = false;
  for (int leaf = 0; leaf < footer->num_columns(); ++leaf) {
    const std::string path = LowerCase(footer->schema()->Column(leaf)->path()->ToDotString());
    if (!IsRead(path, EventFields())) continue;
    leaves.push_back(leaf);
    has_meta = has_meta || path.starts_with("meta.");
  }
  if (!has_meta) {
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

std::shared_ptr<arrow::RecordBatch> EventTable::Next() {
  if (rows_read_ == rows_) return nullptr;
  std::shared_ptr<arrow::RecordBatch> batch = input_.OrDamaged(batches_->Next());
  if (!batch) input_.CheckSound(arrow::Status::Invalid("it lacks some of its rows"));
  rows_read_ += batch->num_rows();
  return batch;
}

void ParseEventRows(const arrow::RecordBatch& rows, Timestamp now,
                    const std::function<void(const ParsedRecord&, std::string_view json)>& visit) {
  const EventColumn events(Unwrap(rows.ToStructArray()), "");
  EventMapper mapper;
  for (Cell event{&events, 0}; event.row < rows.num_rows(); ++event.row) {
    const ParsedRecord& parsed = events.is_utf8 || simdjson::validate_utf8(event.ToJson())
                                     ? mapper.Map(event, now)
                                     : mapper.Malformed("the row's text is not UTF-8");
    visit(parsed, parsed.is_reject() ? event.ToJson() : "");
  }
}

}  // namespace mwhist::sources
