#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "iceberg/spec/filter.h"
#include "store/table/history_table.h"

namespace mwhist::analytics {

// The wikis and days that a question is about.
struct Selection {
  store::Wikis wikis;  // Empty for all.
  std::optional<Day> from;
  std::optional<Day> to;  // Inclusive.

  Period period() const { return {from ? *from : kLongAgo, to ? EndOf(*to) : kFarAhead}; }

  // Throws if the table has none of it, saying what it has, or if it has lost a column. It looks at
  // the current snapshot unless given another.
  void Check(const store::HistoryTable& table,
             std::optional<iceberg::SnapshotId> snapshot = {}) const;
  // The same, but it lets pass days up to `now` of which the table may have no rows for want of
  // data.
  void CheckOrUnknown(const store::HistoryTable& table, Timestamp now,
                      std::optional<iceberg::SnapshotId> snapshot = {}) const;

  // SQL conditions on a column or parameter.
  std::string WikiCondition(std::string_view wiki) const;
  std::string TimeCondition(std::string_view time) const;
};

// An SQL condition that the column or parameter lies in the period.
std::string TimeCondition(std::string_view time, Period period);

// Passes the files of a history table that may have rows of the wikis in the period.
iceberg::Filter FilterFor(const iceberg::Table& table, const store::Wikis& wikis, Period period);

}  // namespace mwhist::analytics
