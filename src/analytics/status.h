#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/table/completeness.h"
#include "store/table/workspace.h"

namespace mwhist::analytics {

// Whose days are asked about, and what makes one complete.
struct DayQuery {
  store::Wikis wikis;                      // Empty for all.
  std::optional<store::Streams> required;  // Else as the day's runs said.

  bool IsFor(std::string_view wiki) const { return wikis.empty() || wikis.contains(wiki); }
};

// Consecutive days that lack the same streams.
struct DaySpan {
  Day first;
  Day last;
  store::Streams missing;  // Empty if they are complete.
};

struct SignsOfLoss {
  std::int64_t missing_parents = 0;
  std::int64_t skipped_revision_ids = 0;
  std::optional<std::int64_t> skipped_log_ids;  // Unset unless the wiki's log has been read.
};

struct Status {
  std::string location;  // Where the files really are.
  std::string metadata_location;
  std::optional<std::string> moved_from;  // The location in the metadata, if that is another.
  std::optional<iceberg::SnapshotId> snapshot;
  store::Ledger ledger;
  // From the end of the oldest baseline, or else the first day of events, to the last day covered.
  // Days in doubt are among them.
  std::vector<DaySpan> days;
  // The last time that any stream covers, and what is missing up to it.
  std::optional<Timestamp> covered_until;
  std::vector<store::Hole> holes;
  store::Doubts doubts;
  std::int64_t rows = 0;
  std::int64_t data_files = 0;
  std::int64_t delete_files = 0;
  std::int64_t bytes = 0;
  std::int64_t log_entries = 0;
  std::int64_t log_bytes = 0;
  std::int64_t index_bytes = 0;
  // By wiki. Unset if they were not asked for, or could not be counted.
  std::optional<std::map<std::string, SignsOfLoss>> signs_of_loss;
};

// Takes no writer slot, and reads no data file but to count signs of loss. Throws if there is no
// such history table.
Status ReadStatus(const store::Workspace& workspace, const DayQuery& query,
                  bool counts_losses = false);

}  // namespace mwhist::analytics
