#pragma once

#include <compare>
#include <cstdint>

#include "model/key.h"

namespace mwhist::model {

// Where a revision stands in its page's history.
struct HistoryPosition {
  Timestamp time;
  std::int64_t id = 0;

  auto operator<=>(const HistoryPosition&) const = default;
};

// A revision, as its page's history knows it.
struct Revision {
  Timestamp time;
  std::int64_t id = 0;
  std::int64_t parent_id = 0;
  ContentId content = kUnknownContent;
  bool from_snapshot = false;
  bool reverted = false;  // As the table says now.

  HistoryPosition position() const { return {time, id}; }
};

// Whether a revision is a revert, given the id of the last one before it with the same content. It
// is not if that is its parent, as with the no-change revisions that moves and protections leave.
constexpr bool IsRevert(const Revision& revision, std::int64_t previous_id) {
  return revision.parent_id != previous_id;
}

}  // namespace mwhist::model
