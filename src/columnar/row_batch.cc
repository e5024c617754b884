#include "columnar/row_batch.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_generate.h>

#include <algorithm>
#include <array>
#include <limits>
#include <type_traits>

#include "base/arrow_status.h"
#include "model/state.h"

namespace mwhist::columnar {
namespace {

using model::ControlMap;
using model::Row;
using model::TextList;

using BufferPtr = std::shared_ptr<arrow::Buffer>;
using DataPtr = std::shared_ptr<arrow::ArrayData>;
template <typename Record, typename T>
using Member = std::optional<T> Record::*;

// Calls `visit(name, member)` for each column.
template <typename Record>
void ForEachMember(auto visit) {
  if constexpr (std::is_same_v<Record, Row>) {
    model::ForEachColumn([&](const auto& column) { visit(column.name, column.member); });
  } else {
    Record::ForEachColumn([&](const char* name, auto member, const char*) { visit(name, member); });
  }
}

// Few enough rows to stay in the processor's cache while each column takes its turn.
constexpr std::size_t kRowsInCache = 256;

template <typename T>
std::shared_ptr<arrow::DataType> ArrowType() {
  if constexpr (std::is_same_v<T, std::string_view>) return arrow::utf8();
  if constexpr (std::is_same_v<T, std::int64_t>) return arrow::int64();
  if constexpr (std::is_same_v<T, std::int32_t>) return arrow::int32();
  if constexpr (std::is_same_v<T, bool>) return arrow::boolean();
  if constexpr (std::is_same_v<T, Timestamp>) {
    return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  }
  if constexpr (std::is_same_v<T, TextList>) {
    return arrow::list(arrow::field("element", arrow::utf8()));
  }
  if constexpr (std::is_same_v<T, ControlMap>) return arrow::map(arrow::utf8(), arrow::utf8());
}

template <typename T>
BufferPtr Allocate(std::size_t count) {
  return Unwrap(arrow::AllocateBuffer(static_cast<std::int64_t>(count * sizeof(T))));
}

template <typename Record, typename Test>
BufferPtr Bitmap(std::span<const Record> rows, Test test) {
  BufferPtr bits = Unwrap(arrow::AllocateEmptyBitmap(std::ssize(rows)));
  arrow::internal::GenerateBitsUnrolled(bits->mutable_data(), 0, std::ssize(rows),
                                        [&, row = rows.begin()] mutable { return test(*row++); });
  return bits;
}

// The offsets and bytes of a utf8 array, given upper bounds on their sizes.
class TextBuffers {
 public:
  TextBuffers(std::size_t most_items, std::size_t most_bytes) {
    if (most_bytes > std::numeric_limits<std::int32_t>::max()) {
      throw Failure("a batch of rows holds over 2 GB of text in one column");
    }
    offsets_ = Allocate<std::int32_t>(most_items + 1);
    bytes_ = Allocate<char>(most_bytes);
    ends_ = offsets_->mutable_data_as<std::int32_t>();
    text_ = bytes_->mutable_data_as<char>();
    ends_[0] = 0;
  }

  std::int32_t size() const { return size_; }

  void Append(std::string_view item) {
    std::ranges::copy(item, text_ + used_);
    used_ += static_cast<std::int32_t>(item.size());
    ends_[++size_] = used_;
  }

  DataPtr Finish() const {
    return arrow::ArrayData::Make(arrow::utf8(), size_,
                                  {nullptr, offsets_, arrow::SliceBuffer(bytes_, 0, used_)}, 0);
  }

 private:
  BufferPtr offsets_;
  BufferPtr bytes_;
  std::int32_t* ends_;
  char* text_;
  std::int32_t size_ = 0;
  std::int32_t used_ = 0;
};

// Each Encode adds a column's values to `into`, which has its validity bitmap already.
template <typename Record, typename T>
void Encode(std::span<const Record> rows, Member<Record, T> member, arrow::ArrayData& into) {
  T* value = into.buffers.emplace_back(Allocate<T>(rows.size()))->template mutable_data_as<T>();
  for (const Record& row : rows) *value++ = (row.*member).value_or(T{});
}

template <typename Record>
void Encode(std::span<const Record> rows, Member<Record, bool> member, arrow::ArrayData& into) {
  into.buffers.push_back(
      Bitmap(rows, [&](const Record& row) { return (row.*member).value_or(false); }));
}

template <typename Record>
void Encode(std::span<const Record> rows, Member<Record, std::string_view> member,
            arrow::ArrayData& into) {
  std::size_t bytes = 0;
  for (const Record& row : rows) bytes += (row.*member).value_or(std::string_view()).size();
  TextBuffers text(rows.size(), bytes);
  for (const Record& row : rows) text.Append((row.*member).value_or(std::string_view()));
  const DataPtr array = text.Finish();
  into.buffers = {into.buffers[0], array->buffers[1], array->buffers[2]};
}

// `append` adds a value's items and returns how many there are so far.
template <typename Record, typename T, typename Append>
BufferPtr ListOffsets(std::span<const Record> rows, Member<Record, T> member, Append append) {
  BufferPtr offsets = Allocate<std::int32_t>(rows.size() + 1);
  auto* end = offsets->mutable_data_as<std::int32_t>();
  *end = 0;
  for (const Record& row : rows) {
    const auto& value = row.*member;
    end[1] = value ? append(*value) : end[0];
    ++end;
  }
  return offsets;
}

template <typename Record>
void Encode(std::span<const Record> rows, Member<Record, TextList> member, arrow::ArrayData& into) {
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (const Record& row : rows) {
    const TextList list = (row.*member).value_or(TextList());
    count += std::ranges::distance(list);
    bytes += list.packed().size();
  }
  TextBuffers items(count, bytes);
  into.buffers.push_back(ListOffsets(rows, member, [&](TextList list) {
    for (const std::string_view item : list) items.Append(item);
    return items.size();
  }));
  into.child_data = {items.Finish()};
}

template <typename Record>
void Encode(std::span<const Record> rows, Member<Record, ControlMap> member,
            arrow::ArrayData& into) {
  constexpr std::size_t kLongestTime = std::size("-32767-12-31T23:59:59.999999Z");
  std::size_t count = 0;
  std::size_t key_bytes = 0;
  for (const Record& row : rows) {
    const auto& times = row.*member;
    if (!times) continue;
    for (const model::Stream stream : model::kStreams) {
      if (!(*times)[stream]) continue;
      ++count;
      key_bytes += model::kStreamNames[stream].size();
    }
  }
  std::string text;
  TextBuffers keys(count, key_bytes);
  TextBuffers values(count, count * kLongestTime);
  into.buffers.push_back(ListOffsets(rows, member, [&](const ControlMap& times) {
    for (const model::Stream stream : model::kStreams) {
      const auto& time = times[stream];
      if (!time) continue;
      keys.Append(model::kStreamNames[stream]);
      FormatTimestampInto(*time, text);
      values.Append(text);
    }
    return keys.size();
  }));
  into.child_data = {arrow::ArrayData::Make(into.type->field(0)->type(), keys.size(), {nullptr},
                                            {keys.Finish(), values.Finish()}, 0)};
}

// Reads the values of an array of the Arrow type that stands for T.
template <typename T>
class Decoder {
 public:
  explicit Decoder(const arrow::Array& array) : values_(array.data()->GetValues<T>(1)) {}
  T At(std::int64_t index, Arena& /*arena*/) const { return values_[index]; }

 private:
  const T* values_;
};

template <>
class Decoder<bool> {
 public:
  explicit Decoder(const arrow::Array& array)
      : array_(static_cast<const arrow::BooleanArray*>(&array)) {}
  bool At(std::int64_t index, Arena& /*arena*/) const { return array_->Value(index); }

 private:
  const arrow::BooleanArray* array_;
};

template <>
class Decoder<std::string_view> {
 public:
  explicit Decoder(const arrow::Array& array)
      : array_(static_cast<const arrow::StringArray*>(&array)) {}
  std::string_view At(std::int64_t index, Arena& /*arena*/) const { return array_->GetView(index); }

 private:
  const arrow::StringArray* array_;
};

template <>
class Decoder<TextList> {
 public:
  explicit Decoder(const arrow::Array& array)
      : lists_(static_cast<const arrow::ListArray*>(&array)),
        items_(static_cast<const arrow::StringArray*>(lists_->values().get())) {}

  // NULL items, which only another engine can write, are left out.
  TextList At(std::int64_t index, Arena& arena) const {
    const std::int32_t first = lists_->value_offset(index);
    const std::int32_t last = lists_->value_offset(index + 1);
    if (first == last) return {};
    char* const packed =
        arena.Allocate(items_->value_offset(last) - items_->value_offset(first) + (last - first));
    char* end = packed;
    for (std::int32_t item = first; item < last; ++item) {
      if (items_->IsNull(item)) continue;
      end = std::ranges::copy(items_->GetView(item), end).out;
      *end++ = TextList::kItemEnd;
    }
    return TextList({packed, end});
  }

 private:
  const arrow::ListArray* lists_;
  const arrow::StringArray* items_;
};

template <>
class Decoder<ControlMap> {
 public:
  explicit Decoder(const arrow::Array& array)
      : maps_(static_cast<const arrow::MapArray*>(&array)),
        keys_(static_cast<const arrow::StringArray*>(maps_->keys().get())),
        values_(static_cast<const arrow::StringArray*>(maps_->items().get())) {}

  ControlMap At(std::int64_t index, Arena& /*arena*/) const {
    ControlMap times;
    for (auto entry = maps_->value_offset(index); entry < maps_->value_offset(index + 1); ++entry) {
      const auto stream = model::StreamNamed(keys_->GetView(entry));
      if (stream && values_->IsValid(entry))
        times[*stream] = ParseTimestamp(values_->GetView(entry));
    }
    return times;
  }

 private:
  const arrow::MapArray* maps_;
  const arrow::StringArray* keys_;
  const arrow::StringArray* values_;
};

// Compares how values lie in memory, and so not the names or nullability of nested fields.
bool SameLayout(const arrow::DataType& left, const arrow::DataType& right) {
  if (left.id() != right.id()) return false;
  if (left.id() == arrow::Type::TIMESTAMP) {
    return static_cast<const arrow::TimestampType&>(left).unit() ==
           static_cast<const arrow::TimestampType&>(right).unit();
  }
  return std::ranges::equal(left.fields(), right.fields(), [](const auto& one, const auto& other) {
    return SameLayout(*one->type(), *other->type());
  });
}

// Copies a batch's columns into rows, and leaves the rows' other members alone.
template <typename Record>
class RowFiller {
 public:
  explicit RowFiller(const arrow::RecordBatch& batch) {
    int position = 0;
    ForEachMember<Record>([&](std::string_view, auto member) {
      Add(batch, *SchemaOf<Record>()->field(position++), member);
    });
  }

  void Fill(std::int64_t first, std::span<Record> rows, Arena& arena) const {
    for (const auto& fill : columns_) fill(first, rows, arena);
  }

 private:
  template <typename T>
  void Add(const arrow::RecordBatch& batch, const arrow::Field& field, Member<Record, T> member) {
    const std::shared_ptr<arrow::Array> array = batch.GetColumnByName(field.name());
    if (!array || array->null_count() == array->length()) return;
    if (!SameLayout(*array->type(), *field.type())) {
      throw Failure("column {} has type {}, but mwhist needs {}", field.name(),
                    array->type()->ToString(), field.type()->ToString());
    }
    columns_.emplace_back(
        [array, member](std::int64_t index, std::span<Record> rows, Arena& arena) {
          const Decoder<T> decoder(*array);
          const std::uint8_t* validity = array->null_bitmap_data();
          const std::int64_t offset = array->offset();
          for (Record& row : rows) {
            if (validity == nullptr || arrow::bit_util::GetBit(validity, offset + index)) {
              row.*member = decoder.At(index, arena);
            } else {
              (row.*member).reset();
            }
            ++index;
          }
        });
  }

  std::vector<std::function<void(std::int64_t, std::span<Record>, Arena&)>> columns_;
};

// Builds a batch's columns. Those of one type that hold only NULLs share an array.
template <typename Record>
class ColumnEncoder {
 public:
  explicit ColumnEncoder(std::span<const Record> rows) : rows_(rows) {}

  template <typename T>
  DataPtr Column(const std::shared_ptr<arrow::DataType>& type, Member<Record, T> member) {
    std::int64_t nulls = 0;
    BufferPtr validity = Bitmap(rows_, [&](const Record& row) {
      const bool present = (row.*member).has_value();
      nulls += present ? 0 : 1;
      return present;
    });
    if (nulls == std::ssize(rows_)) return AllNull(type);
    if (nulls == 0) validity = nullptr;
    DataPtr data = arrow::ArrayData::Make(type, std::ssize(rows_), {std::move(validity)}, nulls);
    Encode(rows_, member, *data);
    return data;
  }

 private:
  DataPtr AllNull(const std::shared_ptr<arrow::DataType>& type) {
    DataPtr& shared = all_null_[type->id()];
    if (!shared) shared = Unwrap(arrow::MakeArrayOfNull(type, std::ssize(rows_)))->data();
    return shared;
  }

  std::span<const Record> rows_;
  std::array<DataPtr, arrow::Type::MAX_ID> all_null_;
};

}  // namespace

template <typename Record>
const std::shared_ptr<arrow::Schema>& SchemaOf() {
  static const std::shared_ptr<arrow::Schema> schema = [] {
    arrow::FieldVector fields;
    ForEachMember<Record>([&]<typename T>(std::string_view name, Member<Record, T>) {
      fields.push_back(arrow::field(std::string(name), ArrowType<T>()));
    });
    return arrow::schema(std::move(fields));
  }();
  return schema;
}

template <typename Record>
std::shared_ptr<arrow::RecordBatch> BatchOf(std::span<const Record> rows) {
  const std::shared_ptr<arrow::Schema>& schema = SchemaOf<Record>();
  ColumnEncoder<Record> encoder(rows);
  std::vector<DataPtr> columns;
  ForEachMember<Record>([&](std::string_view, auto member) {
    columns.push_back(encoder.Column(schema->fields()[columns.size()]->type(), member));
  });
  return arrow::RecordBatch::Make(schema, std::ssize(rows), std::move(columns));
}

template <typename Record>
std::vector<Record> RecordsOf(const arrow::RecordBatch& batch, Arena& arena) {
  const RowFiller<Record> filler(batch);
  const auto count = static_cast<std::size_t>(batch.num_rows());
  std::vector<Record> rows;
  rows.reserve(count);
  while (rows.size() < count) {
    const std::int64_t first = std::ssize(rows);
    rows.resize(std::min(count, rows.size() + kRowsInCache));
    filler.Fill(first, std::span(rows).subspan(first), arena);
  }
  return rows;
}

#define MWHIST_COLUMNAR(Record)                                                  \
  template const std::shared_ptr<arrow::Schema>& SchemaOf<Record>();             \
  template std::shared_ptr<arrow::RecordBatch> BatchOf(std::span<const Record>); \
  template std::vector<Record> RecordsOf(const arrow::RecordBatch&, Arena&);
MWHIST_COLUMNAR(Row)
MWHIST_COLUMNAR(model::PageRow)
MWHIST_COLUMNAR(model::UserRow)
MWHIST_COLUMNAR(model::PresentDay)
#undef MWHIST_COLUMNAR

void VisitRows(const arrow::RecordBatch& batch,
               const std::function<void(std::span<const Row>)>& visit) {
  const RowFiller<Row> filler(batch);
  std::vector<Row> rows;
  Arena arena;
  for (std::int64_t first = 0; first < batch.num_rows(); first += std::ssize(rows)) {
    rows.resize(std::min<std::size_t>(kRowsInCache, batch.num_rows() - first));
    filler.Fill(first, rows, arena);
    visit(rows);
    arena.Clear();
  }
}

}  // namespace mwhist::columnar
