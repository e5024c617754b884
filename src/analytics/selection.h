#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "store/table/history_table.h"

namespace mwhist::analytics {

// The wikis and days that a question is about.
struct Selection {
  store::Wikis wikis;  // Empty for all.
  std::optional<Day> from;
  std::optional<Day> to;  // Inclusive.

  // Throws if the table has none of it, saying what it has, or if it has lost a column.
  void Check(const store::HistoryTable& table) const;
  // The same, but it lets pass days up to `now` of which the table may have no rows for want of
  // data.
  void CheckOrUnknown(const store::HistoryTable& table, Timestamp now) const;

  // SQL conditions on a column or parameter.
  std::string WikiCondition(std::string_view wiki) const;
  std::string TimeCondition(std::string_view time) const;
};

}  // namespace mwhist::analytics
