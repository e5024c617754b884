#pragma once

#include <cstdint>
#include <optional>

#include "model/log_entry.h"
#include "model/row.h"

namespace mwhist::model {

struct RevertStatus {
  Timestamp delivered;           // Of the event that brought it about.
  std::int64_t reverted_by = 0;  // A revision id, or 0.
  std::int64_t seconds = 0;
  bool is_revert = false;
  // It is for a snapshot row that was not reverted so far.
  bool is_first_by_events = false;
  bool overrules_snapshot = false;  // Even on whether the revision is a revert.

  bool SameAs(const RevertStatus& other) const {
    return reverted_by == other.reverted_by && seconds == other.seconds &&
           is_revert == other.is_revert;
  }
};

struct DeletionStatus {
  Timestamp delivered;
  bool is_deleted = false;
  // Unset if all that is known is that the revision is deleted.
  std::optional<bool> page_is_deleted;
};

// The page of a revision that has been on another than its own event or snapshot gave it.
struct Placement {
  std::int64_t page_id = 0;
  bool saves_baseline_state = false;  // The patch log has yet to get that of the stored row.
};

// What a byte diff is taken against, if its own event or reading gave none.
struct Parent {
  std::int64_t id = 0;
  std::optional<std::int64_t> bytes;
};

// What the rules say now about some aspects of a revision row. The others stay as they are.
struct RowPatch {
  std::optional<Tags> tags;
  std::optional<Visibility> visibility;
  // Parts that events have shown hidden since the last change of visibility.
  std::optional<Visibility> shown_hidden;
  std::optional<DeletionStatus> deletion;
  std::optional<Placement> placement;
  std::optional<RevertStatus> reverts;
  std::optional<Parent> parent;

  // Takes on each aspect that a later patch speaks of.
  void Merge(const RowPatch& later);

  // For memory and scratch files only. The decoded tags point into the bytes.
  void Encode(Encoder& out) const;
  static RowPatch Decode(Decoder& in);
};

// Gives a candidate row the values that it has before any patch.
void ResetPatches(Row& row, Hidden own_flags);

// Notes each change that an event makes to an events row in its control map.
void ApplyPatch(Row& row, const RowPatch& patch);

// Equal but for `control_map` and `row_update_dt`.
bool SameValues(const Row& first, const Row& second);

}  // namespace mwhist::model
