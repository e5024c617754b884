#include "model/rebuild/title_log.h"

#include <algorithm>
#include <iterator>

namespace mwhist::model {
namespace {

std::span<const GroupEntry* const> EntriesOf(const auto& lists, const auto& key) {
  const auto found = lists.find(key);
  if (found == lists.end()) return {};
  return found->second;
}

const GroupEntry* FirstEntryAfter(std::span<const GroupEntry* const> entries,
                                  const GroupEntry& after) {
  const auto next = std::ranges::upper_bound(entries, &after);
  return next == entries.end() ? nullptr : *next;
}

}  // namespace

TitleLog::TitleLog(const TitleGroup& group) {
  for (const GroupEntry& entry : group.entries) {
    by_kind_[{entry.title, entry.kind}].push_back(&entry);
    by_title_[entry.title].push_back(&entry);
    if (entry.target != 0) by_title_[entry.target].push_back(&entry);
    by_page_[entry.page].push_back(&entry);
  }
}

const GroupEntry* TitleLog::Next(GroupEntry::Kind kind, const GroupEntry& after) const {
  return FirstEntryAfter(EntriesOf(by_kind_, std::pair(after.title, kind)), after);
}

const GroupEntry* TitleLog::NextAtTitle(const GroupEntry& after) const {
  return FirstEntryAfter(EntriesOf(by_title_, after.title), after);
}

const GroupEntry* TitleLog::FirstAtTitle(TitleId title, const GroupEntry& from) const {
  const auto entries = EntriesOf(by_title_, title);
  const auto first = std::ranges::lower_bound(entries, &from);
  return first == entries.end() ? nullptr : *first;
}

const GroupEntry* TitleLog::NextOfPage(const GroupEntry& after) const {
  return FirstEntryAfter(EntriesOf(by_page_, after.page), after);
}

std::span<const GroupEntry* const> TitleLog::DeletionsOf(const GroupRevision& revision) const {
  const auto all = EntriesOf(by_kind_, std::pair(revision.title, GroupEntry::Kind::kDelete));
  return {std::ranges::lower_bound(all, revision.saved, {}, &GroupEntry::time), all.end()};
}

TitleId TitleLog::TitleBefore(const GroupEntry& entry, const GroupRevision& revision,
                              std::int64_t& steps_left) const {
  using enum GroupEntry::Kind;
  TitleId title = revision.title;
  const auto deletions = DeletionsOf(revision);
  const GroupEntry* last = revision.is_deleted && !deletions.empty() ? deletions.back() : nullptr;
  while (--steps_left >= 0) {
    const auto entries = EntriesOf(by_title_, title);
    const auto end = last != nullptr ? std::ranges::lower_bound(entries, last) : entries.end();
    if (end == entries.begin() || *std::prev(end) < &entry) break;
    last = *std::prev(end);
    const bool takes_it =
        last->kind == kMove || (last->kind == kMerge && last->until >= revision.time);
    if (takes_it && last->target == title) title = last->title;
  }
  return title;
}

}  // namespace mwhist::model
