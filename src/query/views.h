#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "iceberg/table/table.h"

namespace mwhist::query {

// The settings on which the meaning of a query depends.
inline constexpr std::string_view kCommonSettings =
    "SET autoinstall_known_extensions = false;\n"
    "SET autoload_known_extensions = false;\n"
    "SET logging_level = 'error';\n"  // The shell prints warnings among the rows.
    "SET TimeZone = 'UTC';\n"
    "SET Calendar = 'gregorian';\n";

// One version of a table, and the names that it goes by in DuckDB.
class TableViews {
 public:
  // `at` is as in SqlOptions. The table must outlive this.
  TableViews(const iceberg::Table& table, const std::optional<std::string>& at);

  const iceberg::Table& table() const { return table_; }
  std::optional<iceberg::SnapshotId> snapshot() const { return snapshot_; }
  const iceberg::Schema& schema() const { return schema_; }
  bool is_history() const { return is_history_; }

  // Defines the query `rows` as `history` and `db.name`, then runs `library`, and defines the
  // metadata tables, as Spark does, as `history.files` and `db.name.files`. A script, if given,
  // gets only those that it may need.
  std::string Around(std::string_view rows, std::string_view library,
                     std::optional<std::string_view> script) const;

 private:
  const iceberg::Table& table_;
  std::optional<iceberg::SnapshotId> snapshot_;
  iceberg::Schema schema_;
  bool is_history_ = false;
};

}  // namespace mwhist::query
