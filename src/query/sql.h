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

enum class SqlFormat : std::uint8_t { kTable, kCsv, kJson, kJsonLines, kParquet };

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
  // For Parquet's key-value metadata, as `mwhist.provenance`. May be empty.
  std::string provenance;
};

// Runs the statements and prints their rows on standard output. Unless as a table, the last must
// be the only query. If one fails, it throws with DuckDB's message.
void RunSql(const iceberg::Table& table, std::string_view script, const SqlOptions& options,
            const Runtime& runtime);

// Runs statements of which the last is a COPY, and returns how many rows that wrote.
std::int64_t CopySql(const iceberg::Table& table, std::string_view script,
                     const SqlOptions& options, const Runtime& runtime);

// The options of a COPY that writes Parquet.
std::string ParquetCopyOptions(const SqlOptions& options);

// The last statement's rows, which must be few, as an array of objects.
nlohmann::ordered_json FetchSql(const iceberg::Table& table, std::string_view script,
                                const SqlOptions& options, const Runtime& runtime);

// Returns when the user quits the shell.
void StartSqlShell(const iceberg::Table& table, const SqlOptions& options, const Runtime& runtime);

}  // namespace mwhist::query
