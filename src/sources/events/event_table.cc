#include "sources/events/event_table.h"

#include <arrow/type.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <simdjson.h>

#include "base/parallel.h"
#include "base/text.h"
#include "sources/events/event_column.h"
#include "sources/events/event_mapper.h"

namespace mwhist::sources {
namespace {

// Few enough for all of their columns to stay in the core's cache.
constexpr std::int64_t kEventsAtOnce = 512;

// Adds those that are read into `target`. A field of the wrong shape is read whole, to be rejected.
template <typename T>
void AddLeaves(const parquet::arrow::SchemaField& field, T target, std::vector<int>& leaves) {
  if constexpr (std::same_as<T, std::optional<model::User>>)
    return AddLeaves(field, model::User(), leaves);
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const parquet::arrow::SchemaField& child : field.children) {
    if (!model::HasFields<T> || field.field->type()->id() != arrow::Type::STRUCT) {
      AddLeaves(child, nullptr, leaves);
    } else if constexpr (model::HasFields<T>) {
      target.ForEachField([&](std::string_view name, auto member) {
        if (name == LowerCase(child.field->name())) AddLeaves(child, member, leaves);
      });
    }
  }
}

}  // namespace

EventTable::EventTable(const io::InputFile& file)
    : input_(file, kEventsAtOnce),
      root_{arrow::field("", arrow::struct_({})), input_.reader().manifest().schema_fields} {
  const auto metadata = input_.reader().parquet_reader()->metadata();
  for (int group = 0; group < metadata->num_row_groups(); ++group) {
    rows_before_.push_back(rows_before_.back() + metadata->RowGroup(group)->num_rows());
  }
  if (rows_before_.back() != metadata->num_rows()) {
    input_.CheckSound(arrow::Status::Invalid("its row groups lack some of its rows"));
  }
  AddLeaves(root_, EventFields(), leaves_);
  const auto name = [](const auto& column) { return LowerCase(column.field->name()); };
  if (metadata->num_rows() > 0 &&
      (leaves_.empty() || !std::ranges::contains(root_.children, "meta", name))) {
    throw BadInput(
        "{}: this Parquet file has no column `meta`, so it holds no events; a monthly snapshot "
        "goes to `mwhist reconcile`",
        file.name());
  }
}

void EventTable::Read(int row_group, Timestamp now, const Visitor& visit) const {
  std::int64_t row = rows_before_[row_group];
  const std::int64_t end = rows_before_[row_group + 1];
  if (row >= end) return;
  input_.Reading([&] {
    const auto group = input_.reader().parquet_reader()->RowGroup(row_group);
    EventColumn events(root_, leaves_, *group);
    EventMapper mapper;
    while (row < end) {
      ThrowIfStopRequested();
      const std::int64_t rows = std::min(kEventsAtOnce, end - row);
      events.Read(rows);
      if (std::ssize(events.slots) != rows) throw parquet::ParquetException("a row has no start");
      const bool is_utf8 = events.IsUtf8();
      for (Cell event{&events, 0}; event.row < rows; ++event.row) {
        const ParsedRecord& parsed = is_utf8 || simdjson::validate_utf8(event.ToJson())
                                         ? mapper.Map(event, now)
                                         : mapper.Malformed("the row's text is not UTF-8");
        visit(parsed, parsed.is_reject() ? event.ToJson() : "", ++row);
      }
    }
  });
}

}  // namespace mwhist::sources
