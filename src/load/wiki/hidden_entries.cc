#include "load/wiki/hidden_entries.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "iceberg/table/scan.h"
#include "model/key.h"
#include "store/table/layout.h"
#include "store/table/row_files.h"

namespace mwhist::load {
namespace {

// An account's row is dated at its registration, which comes a little before its entry.
constexpr std::chrono::minutes kMostBeforeEntry{10};

std::vector<iceberg::ScanTask> FilesAround(const iceberg::Table& table, const std::string& wiki,
                                           const HiddenEntries& hidden) {
  const auto& time = *table.metadata().schema().Find("event_timestamp");
  std::vector<iceberg::ScanTask> files =
      Scan(table, table.metadata().HeadId(), store::FilterFor(table, {wiki}, model::kSourceEvents));
  std::erase_if(files, [&](const iceberg::ScanTask& task) {
    return std::ranges::none_of(hidden | std::views::values, [&](const model::LogRecord& entry) {
      return MayMatch(*task.file,
                      {iceberg::Predicate::AtLeast(time, ToMicros(entry.time - kMostBeforeEntry)),
                       iceberg::Predicate::Less(time, ToMicros(entry.time) + 1)});
    });
  });
  return files;
}

model::Row Blanked(model::Row row, const model::LogRecord& entry) {
  model::ForEachColumn([&](auto column) {
    if (column.masking == model::Masking::kActor) (row.*column.member).reset();
  });
  if (!entry.title) row.page_title_historical = row.user_text_historical = std::nullopt;
  row.control_map.reset();
  row.row_update_dt.reset();
  row.other_columns = {};
  return row;
}

}  // namespace

void BlankHiddenEntries(const store::HistoryTable& table, const std::string& wiki,
                        const HiddenEntries& hidden,
                        const std::function<void(const model::RebuiltRow&)>& take) {
  if (hidden.empty()) return;
  const auto blank = [&](const model::Row& row) {
    const std::string_view meta_id = row.event_meta_id.value_or("");
    if (row.wiki_id != wiki || !meta_id.starts_with(model::kReadingIdPrefix)) return;
    const auto entry = hidden.find(
        ParseNumber<std::int64_t>(meta_id.substr(model::kReadingIdPrefix.size())).value_or(0));
    if (entry != hidden.end()) take({Blanked(row, entry->second), entry->first});
  };
  const iceberg::Projection columns(table.rows.metadata());
  for (const iceberg::ScanTask& file : FilesAround(table.rows, wiki, hidden)) {
    store::ReadRows(table.rows.storage(), file, columns,
                    [&](std::span<const model::Row> rows) { std::ranges::for_each(rows, blank); });
  }
}

}  // namespace mwhist::load
