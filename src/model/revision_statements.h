#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/planner.h"

namespace mwhist::model {

// What the patch log, with what a plan adds to it, says of one revision. Tags are left out.
struct RevisionStatements {
  std::optional<Visibility> visibility;  // The last change.
  std::vector<Visibility> shown_hidden;
  std::vector<RevisionReading> readings;  // The oldest first.

  static RevisionStatements Of(Key key, const Planner& planner);

  // Gives the patch the revision's hidden parts. `suppressed` is when the last suppression of its
  // page was delivered. With no `initial` parts, those that nothing tells of stay as in the row.
  void PatchVisibility(std::optional<Timestamp> suppressed, std::optional<Visibility> initial,
                       RowPatch& patch) const;
};

// All that was shown hidden at that time or later.
Visibility ShownSince(std::span<const Visibility> shown, Timestamp time);

}  // namespace mwhist::model
