#include "query/sql.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/error.h"
#include "base/posix_io.h"
#include "base/text.h"
#include "iceberg/table/scan.h"
#include "query/duckdb_shell.h"
#include "query/library.h"
#include "query/metadata_query.h"
#include "query/snapshot_query.h"
#include "query/state_views.h"
#include "query/text.h"
#include "store/table/layout.h"

namespace mwhist::query {
namespace {

// The state of the table to query.
struct Version {
  std::optional<iceberg::SnapshotId> snapshot;
  const iceberg::Schema* schema = nullptr;
};

// As in Spark, a branch has the current columns, and a past state those that it had then.
Version Resolve(const iceberg::TableMetadata& metadata, const std::optional<std::string>& at) {
  const bool is_now = !at || (at == "now" && !metadata.refs.contains(*at));
  if (is_now) return {metadata.HeadId(), &metadata.schema()};
  const iceberg::Snapshot& snapshot = metadata.ResolveSnapshot(*at);
  const auto ref = metadata.refs.find(*at);
  const bool is_branch = ref != metadata.refs.end() && !ref->second.is_tag;
  const bool current = is_branch || !snapshot.schema_id;
  return {snapshot.id, current ? &metadata.schema() : &metadata.schema(*snapshot.schema_id)};
}

// A folder for DuckDB to spill into, which a killed shell would otherwise leave behind.
class SpillFolder {
 public:
  explicit SpillFolder(const Runtime& runtime)
      : path_(runtime.scratch_dir / ("mwhist-sql-" + runtime.NewUuid())) {
    // DuckDB makes only the last level. Queries that need no spill work without it.
    std::error_code ignored;
    std::filesystem::create_directories(runtime.scratch_dir, ignored);
  }
  SpillFolder(const SpillFolder&) = delete;
  SpillFolder& operator=(const SpillFolder&) = delete;
  ~SpillFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::string Settings(const Runtime& runtime, const SpillFolder& spill) {
  // DuckDB counts neither its own code nor its Parquet buffers.
  const std::int64_t uncounted = std::min(runtime.memory_limit / 16 * 7, std::int64_t{256} << 20);
  return fmt::format(
      "SET autoinstall_known_extensions = false;\n"
      "SET autoload_known_extensions = false;\n"
      "SET logging_level = 'error';\n"  // The shell prints warnings among the rows.
      "SET TimeZone = 'UTC';\n"
      "SET Calendar = 'gregorian';\n"
      "SET parquet_metadata_cache = true;\n"
      "SET threads = {};\n"
      "SET memory_limit = '{}B';\n"
      "SET temp_directory = {};\n",
      runtime.threads, runtime.memory_limit - uncounted, SqlString(spill.path().string()));
}

// Defines the table as `history` and `db.name`, and its metadata tables, as Spark does, as
// `history.files` and `db.name.files`. A script, if given, gets only those that it may need.
std::string Views(const iceberg::Table& table, const SqlOptions& options, FileBridge& files,
                  int threads, std::optional<std::string_view> script) {
  // DuckDB keeps these names of databases for itself.
  constexpr auto kReserved = std::to_array<std::string_view>({"main", "memory", "system", "temp"});
  const bool has_full_name = !std::ranges::contains(kReserved, LowerCase(table.name().database));
  const std::string database = SqlName(table.name().database);
  const std::string full_name = database + "." + SqlName(table.name().name);

  const Version version = Resolve(table.metadata(), options.at);
  const auto of_history = store::AsHistorySchema(table.metadata(), *version.schema);
  const iceberg::Schema& schema = of_history ? *of_history : *version.schema;
  StateViews state(table, version.snapshot, options.prune, files, threads);
  const std::string library = of_history ? LibraryViews(script, std::ref(state)) : "";
  std::string sql = fmt::format(
      "CREATE VIEW history AS {};\nATTACH ':memory:' AS history;\n",
      SnapshotQuery(table, Scan(table, version.snapshot, state.history_filter(), threads), schema,
                    files, threads));
  for (const auto& [name, tasks] : options.more_tables) {
    sql += fmt::format("CREATE VIEW {} AS {};\n", SqlName(name),
                       SnapshotQuery(table, tasks, schema, files, threads));
  }
  sql += library;
  sql.insert(0, files.Setup());
  if (has_full_name) {
    sql += fmt::format(
        "ATTACH IF NOT EXISTS ':memory:' AS {0};\n"
        "CREATE VIEW {1} AS FROM memory.main.history;\n"
        "CREATE SCHEMA IF NOT EXISTS {1};\n",
        database, full_name);
  }
  for (const std::string_view name : iceberg::kMetadataTableNames) {
    if (script && !MayMentionPart(*script, name)) continue;
    sql += fmt::format(
        "CREATE TABLE memory.main.iceberg_{0} AS {1};\n"
        "CREATE VIEW IF NOT EXISTS history.{0} AS FROM memory.main.iceberg_{0};\n",
        name, MetadataQuery(iceberg::Inspect(table, name, version.snapshot)));
    if (has_full_name) {
      sql += fmt::format("CREATE VIEW {1}.{0} AS FROM memory.main.iceberg_{0};\n", name, full_name);
    }
  }
  return sql;
}

// The shell's own CSV and JSON modes exit with 0 when a query fails midway, and the second quotes
// booleans and sums. COPY does neither.
std::string CopyingLast(std::vector<SqlStatement> statements, SqlFormat format) {
  const SqlStatement last = statements.back();
  if (!last.IsQuery()) {
    throw UsageError(
        "for CSV or JSON, the last statement must be a query such as SELECT; "
        "run others with --format table");
  }
  if (std::ranges::count_if(statements, &SqlStatement::IsQuery) > 1) {
    throw UsageError(
        "CSV or JSON can hold only one query's rows; run each query on its own, or use --format "
        "table");
  }
  // A quote left open would swallow the wrapping, and the error would then point at that.
  if (SplitStatements(fmt::format("{}\n;next", last.text)).size() == 1) {
    return std::string(last.text);
  }
  statements.pop_back();
  // Some others print too, such as EXPLAIN and CALL.
  std::string script = ".output stderr\n";
  for (const SqlStatement& statement : statements) script += fmt::format("{}\n;\n", statement.text);
  return script +
         fmt::format(".output\n.mode trash\nCOPY (FROM (\n{}\n)) TO '/dev/stdout' (FORMAT {});\n",
                     last.text, format == SqlFormat::kCsv ? "csv, HEADER" : "json");
}

void Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) {
    throw SystemFailure(LastSystemError(), "cannot write to standard output");
  }
}

// Prints JSON lines as one array.
class JsonArray {
 public:
  void Add(std::string_view piece) {
    while (!piece.empty()) {
      if (at_line_start_) Print(is_open_ ? ",\n" : "[");
      is_open_ = true;
      const std::string_view line = piece.substr(0, piece.find('\n'));
      Print(line);
      at_line_start_ = line.size() < piece.size();
      piece.remove_prefix(std::min(line.size() + 1, piece.size()));
    }
  }
  void Close() const { Print(is_open_ ? "]\n" : "[]\n"); }

 private:
  bool is_open_ = false;
  bool at_line_start_ = true;
};

using SqlOutput = std::function<void(std::string_view)>;

void Execute(const iceberg::Table& table, const std::string& script, const SqlOptions& options,
             const SqlOutput& output, const Runtime& runtime) {
  const SpillFolder spill(runtime);
  FileBridge files(table.storage(), options.verifies_headers);
  const std::string setup =
      Settings(runtime, spill) + Views(table, options, files, runtime.threads, script);
  try {
    RunDuckDb({setup + script, files.is_serving()}, output);
  } catch (const Error&) {
    files.RethrowFailure();
    throw;
  }
}

}  // namespace

void RunSql(const iceberg::Table& table, std::string_view script, const SqlOptions& options,
            const Runtime& runtime) {
  const std::vector<SqlStatement> statements = SplitStatements(script);
  if (statements.empty()) throw UsageError("the query is empty");
  if (options.format == SqlFormat::kTable) {
    // DuckDB ignores a failed write, so it prints by itself only where it needs the width.
    Execute(table, fmt::format(".maxrows -1\n{}", script), options,
            isatty(STDOUT_FILENO) != 0 ? nullptr : Print, runtime);
  } else if (options.format == SqlFormat::kJson) {
    JsonArray array;
    Execute(
        table, CopyingLast(statements, options.format), options,
        [&](std::string_view piece) { array.Add(piece); }, runtime);
    array.Close();
  } else {
    Execute(table, CopyingLast(statements, options.format), options, Print, runtime);
  }
}

std::int64_t CopySql(const iceberg::Table& table, std::string_view script,
                     const SqlOptions& options, const Runtime& runtime) {
  std::string printed;
  Execute(
      table, fmt::format(".mode trash\n.changes on\n{}", script), options,
      [&](std::string_view piece) { printed += piece; }, runtime);
  return std::stoll(printed.substr(printed.rfind("\nchanges:") + 1 + std::strlen("changes:")));
}

nlohmann::ordered_json FetchSql(const iceberg::Table& table, std::string_view script,
                                const SqlOptions& options, const Runtime& runtime) {
  std::string lines;
  Execute(
      table, CopyingLast(SplitStatements(script), SqlFormat::kJsonLines), options,
      [&](std::string_view piece) { lines += piece; }, runtime);
  if (!lines.empty()) lines.pop_back();
  std::ranges::replace(lines, '\n', ',');
  return nlohmann::ordered_json::parse('[' + lines + ']');
}

void StartSqlShell(const iceberg::Table& table, const SqlOptions& options, const Runtime& runtime) {
  constexpr auto kModes = std::to_array<std::string_view>({"duckbox", "csv", "json", "jsonlines"});
  const SpillFolder spill(runtime);
  FileBridge files(table.storage(), options.verifies_headers);
  const std::string setup = fmt::format(
      "{}{}.mode {}\n"
      ".print Query the table as history, in UTC. DESCRIBE history lists its columns; "
      ".quit ends.\n",
      Settings(runtime, spill), Views(table, options, files, runtime.threads, std::nullopt),
      kModes.at(static_cast<std::size_t>(options.format)));
  RunDuckDbShell({setup, files.is_serving()});
  files.RethrowFailure();
}

}  // namespace mwhist::query
