#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/external_sorter.h"
#include "model/rebuild/accounts.h"
#include "model/rebuild/row_output.h"

namespace mwhist::model {

// Works out which account each log entry is about, and makes the user rows.
class UserLog {
 public:
  // It has two sorters.
  UserLog(Accounts& accounts, const SortSpace& space)
      : accounts_(accounts), newest_first_(space), by_account_(space) {}

  // Takes all entries of the log, from the oldest on.
  void Add(const LogRecord& entry, std::string_view encoded);
  // Gives the accounts their earlier names and groups, and their blocks as of `now`. Requires that
  // all accounts are known.
  void Resolve(Timestamp now);
  // Requires Resolve.
  void WriteRows(const RowOutput& out);

 private:
  struct Order {
    std::int64_t user_id = 0;
    Timestamp time;
    std::int64_t log_id = 0;
    std::int64_t last_revision_id = 0;

    auto operator<=>(const Order&) const = default;
  };

  std::optional<TextList> BlocksAfter(const LogRecord& entry, Timestamp now);
  void WriteRow(const RowOutput& out, const Account& account, std::string_view type,
                const std::optional<Actor>& actor, const Moment& moment);

  Accounts& accounts_;
  ExternalSorter<Order, std::greater<>> newest_first_;
  ExternalSorter<Order> by_account_;
  std::int64_t last_revision_id_ = 0;
  bool has_entries_ = false;
  std::string groups_;
  std::string present_groups_;
  std::string actor_groups_;
};

}  // namespace mwhist::model
