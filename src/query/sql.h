#pragma once

// SQL on any Iceberg table, by DuckDB, in UTC. The table goes by `history` and by its full name,
// and its metadata tables by names such as `history.snapshots`. A history table also has the views
// of sql/views/.

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/runtime.h"
#include "iceberg/spec/filter.h"
#include "iceberg/table/table.h"

namespace mwhist::query {

enum class SqlFormat : std::uint8_t { kTable, kCsv, kJson, kJsonLines };

struct SqlOptions {
  SqlFormat format = SqlFormat::kTable;
  // A snapshot id, tag, branch or time. Unset for the current snapshot.
  std::optional<std::string> at;
  // Leaves out of `history` the files that cannot pass it. The script must still filter the rows.
  iceberg::Filter prune;
  // Files with the table's columns, each list under a name for the script. That may be `history`.
  std::map<std::string, std::vector<iceberg::ScanTask>> more_tables;
  // See FileBridge.
  bool verifies_headers = false;
};

// Runs the statements and prints their rows on standard output. For CSV or JSON, the last must be
// the only query. Throws if one fails, after DuckDB has said why on standard error.
void RunSql(const iceberg::Table& table, std::string_view script, const SqlOptions& options,
            const Runtime& runtime);

// Runs statements of which the last is a COPY, and returns how many rows that wrote.
std::int64_t CopySql(const iceberg::Table& table, std::string_view script,
                     const SqlOptions& options, const Runtime& runtime);

// The last statement's rows, which must be few, as an array of objects.
nlohmann::ordered_json FetchSql(const iceberg::Table& table, std::string_view script,
                                const SqlOptions& options, const Runtime& runtime);

// Returns when the user quits the shell.
void StartSqlShell(const iceberg::Table& table, const SqlOptions& options, const Runtime& runtime);

}  // namespace mwhist::query
