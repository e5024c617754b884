#include "sources/events/event_table.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/util/string.h>
#include <parquet/arrow/schema.h>
#include <simdjson.h>

#include "base/arrow_status.h"
#include "base/text.h"
#include "sources/events/event_mapper.h"

namespace mwhist::sources {
namespace {

using arrow::Type;

constexpr std::int64_t kBatchRows = 2048;

std::shared_ptr<arrow::Array> UuidTexts(const arrow::Array& uuids) {
  arrow::StringBuilder texts;
  for (const auto uuid : static_cast<const arrow::FixedSizeBinaryArray&>(uuids)) {
    std::string text = LowerCase(arrow::HexEncode(uuid.value_or("")));
    for (const int dash : {8, 13, 18, 23}) text.insert(uuid ? dash : 0, "-");
    Check(uuid ? texts.Append(text) : texts.AppendNull());
  }
  return Unwrap(texts.Finish());
}

// In one of the types that Cell reads. Numbers and dates of others are read from their text.
std::shared_ptr<arrow::Array> InPlainType(const std::shared_ptr<arrow::Array>& array) {
  constexpr std::array kPlain = {Type::STRUCT, Type::MAP,    Type::LIST,
                                 Type::STRING, Type::BOOL,   Type::INT64,
                                 Type::FLOAT,  Type::DOUBLE, Type::TIMESTAMP};
  const Type::type id = array->type_id();
  if (std::ranges::contains(kPlain, id)) return array;
  if (id == Type::EXTENSION)
    return InPlainType(static_cast<const arrow::ExtensionArray&>(*array).storage());
  if (array->type()->Equals(arrow::fixed_size_binary(16))) return UuidTexts(*array);
  std::shared_ptr<arrow::DataType> type = is_signed_integer(id) ? arrow::int64() : arrow::utf8();
  if (is_decimal(id)) type = arrow::float64();
  if (is_list(id)) type = arrow::list(array->type()->field(0));
  arrow::compute::CastOptions options;
  options.allow_invalid_utf8 = true;
  return arrow::compute::Cast(*array, type, options).ValueOr(array);
}

struct EventColumn {
  EventColumn(const std::shared_ptr<arrow::Array>& stored, std::string_view name)
      : array(InPlainType(stored)), type(array->type_id()), key(LowerCase(name)) {
    if (type == Type::LIST || type == Type::MAP)
      children.emplace_back(As<arrow::ListArray>().values(), "");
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

  // A float past 2^24 may have been rounded, and is no id.
  bool Get(double& real) const {
    if (column->type != Type::FLOAT) return Get<double>(real);
    real = column->As<arrow::FloatArray>().Value(row);
    return std::abs(real) < 0x1p24;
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
    if (column->type != Type::LIST && column->type != Type::MAP) return false;
    const auto& lists = column->As<arrow::ListArray>();
    for (std::int64_t item = lists.value_offset(row); item < lists.value_offset(row + 1); ++item) {
      visit(Cell{column->children.data(), item});
    }
    return true;
  }

  bool ForEachMember(auto visit) const {
    if (column->type == Type::MAP) {
      return ForEachItem([&](Cell entry) {
        std::string_view key;
        Cell{entry.column->children.data(), entry.row}.Get(key);
        visit(key, Cell{&entry.column->children[1], entry.row});
      });
    }
    // PHP writes an empty object as a list.
    if (column->type == Type::LIST) return column->As<arrow::ListArray>().value_length(row) == 0;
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
    if (column->type != Type::MAP && ForEachItem(add_item))
      return fmt::format("[{}]", fmt::join(parts, ","));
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

// Adds those that are read into `target`. A field of the wrong shape is read whole, to be rejected.
template <typename T>
void AddLeaves(const parquet::arrow::SchemaField& field, T target, std::vector<int>& leaves) {
  if constexpr (std::same_as<T, std::optional<model::User>>)
    return AddLeaves(field, model::User(), leaves);
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const parquet::arrow::SchemaField& child : field.children) {
    if (!model::HasFields<T> || field.field->type()->id() != Type::STRUCT) {
      AddLeaves(child, nullptr, leaves);
    } else if constexpr (model::HasFields<T>) {
      target.ForEachField([&](std::string_view name, auto member) {
        if (name == LowerCase(child.field->name())) AddLeaves(child, member, leaves);
      });
    }
  }
}

}  // namespace

EventTable::EventTable(const io::InputFile& file) : input_(file, kBatchRows), bytes_(file.size) {
  rows_ = input_.reader().parquet_reader()->metadata()->num_rows();
  const auto& columns = input_.reader().manifest().schema_fields;
  AddLeaves({arrow::field("", arrow::struct_({})), columns}, EventFields(), leaves_);
  const auto name = [](const auto& column) { return LowerCase(column.field->name()); };
  if (rows_ > 0 && !std::ranges::contains(columns, "meta", name)) {
    throw BadInput(
        "{}: this Parquet file has no column `meta`, so it holds no events; a monthly snapshot "
        "goes to `mwhist reconcile`",
        file.name());
  }
}

std::shared_ptr<arrow::RecordBatch> EventTable::Next() {
  if (rows_read_ == rows_) return nullptr;
  auto batch = batches_ ? input_.OrDamaged(batches_->Next()) : nullptr;
  // Arrow cannot read a nested dictionary across row groups. Past the last, the file lacks rows.
  while (!batch) {
    batches_ = input_.OrDamaged(input_.reader().GetRecordBatchReader({row_group_++}, leaves_));
    batch = input_.OrDamaged(batches_->Next());
  }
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
