#pragma once

#include <cstdint>
#include <string_view>

#include "base/external_sorter.h"
#include "store/run/staged_run.h"
#include "store/table/memory_shares.h"

namespace mwhist::store {

// One wiki's candidates and log entries, where they are too many for a step. It sorts them once,
// and cuts them into steps: first tags and visibility, so that those wait for their revisions in
// the patch log; and then page by page, each from its oldest revision on.
class SortedInput {
 public:
  explicit SortedInput(const MemoryShares& shares)
      : step_bytes_(shares.step), sorter_(shares.sort) {}

  // `encoded` is what its Encode gives.
  void Add(const model::CandidateRow& candidate, std::string_view encoded);
  void Add(const model::LogEntry& entry, std::string_view encoded);

  // Call it once, and last.
  void ApplyTo(StagedRun& staged, std::string_view wiki);

 private:
  struct Order {
    bool is_of_page = false;
    std::int64_t subject = 0;  // The id of the page, or else of the revision.
    bool is_candidate = false;
    model::HistoryPosition position;
    // If a step ends between two candidates to a key, the likely winner is the one that it has.
    bool is_recovered = false;

    auto operator<=>(const Order&) const = default;
  };

  // Takes a step's worth of one kind into the batch, and returns how many bytes of a step that is.
  std::int64_t Take(bool of_pages, WikiBatch& batch);

  std::int64_t step_bytes_;
  ExternalSorter<Order> sorter_;
};

}  // namespace mwhist::store
