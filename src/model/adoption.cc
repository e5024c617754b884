#include "model/adoption.h"

#include <algorithm>

#include "model/deletions.h"

namespace mwhist::model {

std::optional<Month> BaselineShownBy(const Row& row) {
  if (row.source == kSourceEvents || !row.row_update_dt) return std::nullopt;
  const Month month = MonthOf(*row.row_update_dt);
  if (*row.row_update_dt + std::chrono::seconds(1) != EndOf(month)) return std::nullopt;
  return month;
}

void AddLogEntriesShownBy(const Row& row, Arena& arena, std::vector<LogEntry>& entries) {
  const bool from_events = row.source == kSourceEvents;
  if (!row.event_timestamp || (!from_events && (!row.row_update_dt || BaselineShownBy(row))))
    return;
  const Timestamp time = *row.event_timestamp;

  if (from_events && row.event_entity == kEntityPage && row.page_id &&
      (row.event_type == "delete" || row.event_type == "restore")) {
    const Deletion deletion = {
        .time = time, .deleted = row.event_type == "delete", .title = TitleIdOf(row)};
    entries.push_back(
        {LogEntryKind::kDeletion, Key::OfPage(*row.page_id), time, arena.Keep(deletion.Payload())});
    entries.push_back(PageOfTitle(deletion.title, *row.page_id, arena));
  }
  if (row.event_entity != kEntityRevision || !row.revision_id) return;

  // The values held when the row was last written. A stamp of midnight ends the day before it.
  const Timestamp as_of =
      std::max(time, row.row_update_dt.value_or(time) - std::chrono::microseconds(1));
  const auto add = [&](LogEntryKind kind, std::string_view payload) {
    entries.push_back({kind, Key::OfRevision(*row.revision_id), as_of, arena.Keep(payload)});
  };
  if (const TextList tags = row.revision_tags.value_or(TextList()); !tags.empty()) {
    add(LogEntryKind::kTags, tags.packed());
  }
  if (const Hidden hidden = HiddenIn(row.revision_deleted_parts); hidden.any()) {
    add(LogEntryKind::kVisibility, Visibility{.hidden = hidden}.Payload());
  }
}

}  // namespace mwhist::model
