#include "model/revision_statements.h"

#include <algorithm>
#include <tuple>

namespace mwhist::model {

RevisionStatements RevisionStatements::Of(Key key, const Planner& planner) {
  using enum LogEntryKind;
  RevisionStatements all;
  const auto take = [&](const LogEntry& entry) {
    if (entry.kind == kVisibility) KeepLatest(all.visibility, Visibility::Of(entry));
    if (entry.kind == kShownHidden) all.shown_hidden.push_back(Visibility::Of(entry));
    if (entry.kind == kRevisionReading)
      all.readings.emplace_back(RevisionReading::Of(entry)).tags = {};
  };
  for (const LogEntryKind kind : {kVisibility, kShownHidden, kRevisionReading}) {
    std::ranges::for_each(planner.wiki.past.LogEntries(kind, key), take);
  }
  std::ranges::for_each(std::ranges::equal_range(planner.statements, key, {}, &LogEntry::subject),
                        take);
  std::ranges::sort(all.readings, {}, [](const RevisionReading& reading) {
    return std::tuple(reading.read_at, reading.is_deleted, reading.page_id,
                      reading.page_is_deleted);
  });
  return all;
}

// The last change or reading sets the hidden parts, and what events show since adds to them. A
// wiki does not tell that a deleted revision's comment is visible, so for the comment the last
// reading of a deleted revision does not count.
void RevisionStatements::PatchVisibility(std::optional<Timestamp> suppressed,
                                         std::optional<Visibility> initial, RowPatch& patch) const {
  std::optional<Visibility> whole = visibility;
  if (suppressed) KeepLatest(whole, {*suppressed, kAllHidden, Stream::kPageChange});
  std::optional<Visibility> partial;
  std::vector<Visibility> shown = shown_hidden;
  for (const RevisionReading& reading : readings) {
    KeepLatest(reading.is_deleted ? partial : whole, {reading.read_at, reading.hidden});
    if (reading.is_deleted && reading.hidden.comment) {
      shown.push_back({reading.read_at, {.comment = true}});
    }
  }
  patch.visibility = whole ? whole : initial;
  Visibility since = ShownSince(shown, whole ? whole->delivered : Timestamp::min());
  if (partial && (!whole || Supersedes(*partial, *whole))) {
    partial->keeps_comment = !patch.visibility;
    partial->hidden.comment = patch.visibility && patch.visibility->hidden.comment;
    patch.visibility = partial;
    since.hidden =
        ShownSince(shown, partial->delivered).hidden | Hidden{.comment = since.hidden.comment};
  }
  if (since.hidden.any()) patch.shown_hidden = since;
}

Visibility ShownSince(std::span<const Visibility> shown, Timestamp time) {
  Visibility all{.stream = Stream::kPageChange};
  for (const Visibility& one : shown) {
    if (one.delivered < time) continue;
    all.delivered = std::max(all.delivered, one.delivered);
    all.hidden = all.hidden | one.hidden;
  }
  return all;
}

}  // namespace mwhist::model
