#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "model/rebuild/title_group.h"

namespace mwhist::model {

// Looks ahead in a group's entries. Their addresses give their order.
class TitleLog {
 public:
  explicit TitleLog(const TitleGroup& group);

  // Each is null if there is none.
  const GroupEntry* Next(GroupEntry::Kind kind, const GroupEntry& after) const;  // Of its title.
  const GroupEntry* NextAtTitle(const GroupEntry& after) const;  // Moves and merges to it count.
  const GroupEntry* FirstAtTitle(TitleId title, const GroupEntry& from) const;
  const GroupEntry* NextOfPage(const GroupEntry& after) const;

  // The deletions of its present title since it was saved.
  std::span<const GroupEntry* const> DeletionsOf(const GroupRevision& revision) const;

  // The title that a revision had just before an entry, by the moves and merges that lead from
  // there to its present title. It takes one of `steps_left` for each entry that it looks at.
  TitleId TitleBefore(const GroupEntry& entry, const GroupRevision& revision,
                      std::int64_t& steps_left) const;

 private:
  using Entries = std::vector<const GroupEntry*>;

  std::map<std::pair<TitleId, GroupEntry::Kind>, Entries> by_kind_;
  std::map<TitleId, Entries> by_title_;
  std::map<PageKey, Entries> by_page_;
};

}  // namespace mwhist::model
