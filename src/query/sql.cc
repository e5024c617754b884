#include "query/sql.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/assets.h"
#include "base/error.h"
#include "base/posix_io.h"
#include "iceberg/table/scan.h"
#include "query/duckdb_shell.h"
#include "query/library.h"
#include "query/snapshot_query.h"
#include "query/state_views.h"
#include "query/text.h"
#include "query/views.h"

namespace mwhist::query {
namespace {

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
      "{}SET parquet_metadata_cache = true;\n"
      "SET threads = {};\n"
      "SET memory_limit = '{}B';\n"
      "SET temp_directory = {};\n",
      kCommonSettings, runtime.threads, runtime.memory_limit - uncounted,
      SqlString(spill.path().string()));
}

// Whether it has any of the macros that sql/later_hidings.sql redefines.
bool MasksRows(std::string_view library) {
  constexpr std::array kMacros = {"with_later_hidings", "is_suppressed_since",
                                  "is_name_hidden_since"};
  return std::ranges::any_of(kMacros, [&](const char* name) { return library.contains(name); });
}

// Defines the table and its views. A script, if given, gets only those that it may need.
std::string Views(const iceberg::Table& table, const SqlOptions& options, FileBridge& files,
                  int threads, std::optional<std::string_view> script) {
  const TableViews views(table, options.at);
  StateViews state(table, views.snapshot(), options.prune, files, threads);
  const std::optional<iceberg::SnapshotId> head = table.metadata().HeadId();
  auto tables = options.more_tables;
  std::string library;
  if (views.is_history() && views.snapshot() != head && MasksRows(LibraryViews(script))) {
    const std::string later(Assets().at("sql/later_hidings.sql"));
    const auto both = script.transform([&](auto own) { return fmt::format("{}\n{}", own, later); });
    library = LibraryViews(both, std::ref(state)) + later;
    tables["later_history"] = Scan(table, head, state.wiki_filter(), threads);
  } else if (views.is_history()) {
    library = LibraryViews(script, std::ref(state));
  }
  // State that is worked out from the history needs more of it than the caller may know.
  if (state.is_derived() || !tables.contains("history")) {
    tables["history"] = Scan(table, views.snapshot(), state.history_filter(), threads);
  }
  std::string rows;
  for (const auto& [name, tasks] : tables) {
    std::string query = SnapshotQuery(table, tasks, views.schema(), files, threads);
    if (name == "history") {
      rows = std::move(query);
    } else {
      library.insert(0, fmt::format("CREATE VIEW {} AS {};\n", SqlName(name), query));
    }
  }
  return files.Setup() + views.Around(rows, library, script);
}

// DuckDB would write a sum of integers as a float. It cannot write a negative interval, and few
// readers know any. The other overloads keep narrower integers from being taken for sums.
constexpr std::string_view kParquetMacro = R"(CREATE TEMP MACRO mwhist_for_parquet(v) AS v,
    (v HUGEINT) AS v::BIGINT, (v INTERVAL) AS {'microseconds': epoch_us(v)},
    (v INTEGER) AS v, (v BIGINT) AS v, (v UBIGINT) AS v,
    (v HUGEINT[]) AS v::BIGINT[], (v INTERVAL[]) AS [{'microseconds': epoch_us(i)} FOR i IN v],
    (v INTEGER[]) AS v, (v BIGINT[]) AS v, (v UBIGINT[]) AS v;
)";

// To keep Parquet's rows in order, each thread holds some that DuckDB does not spill.
constexpr std::int64_t kParquetThreadBytes = 250'000'000;

// The shell's own CSV and JSON modes exit with 0 when a query fails midway, and the second quotes
// booleans and sums. COPY does neither.
std::string CopyingLast(std::vector<SqlStatement> statements, const SqlOptions& options) {
  const SqlStatement last = statements.back();
  if (!last.IsQuery()) {
    throw UsageError(
        "the last statement must be a query such as SELECT, but starts with `{}`; check its "
        "spelling, or run it with `mwhist sql --format table`",
        last.Opener());
  }
  if (std::ranges::count_if(statements, &SqlStatement::IsQuery) > 1) {
    throw UsageError(
        "CSV, JSON or Parquet can hold only one query's rows; run each query on its own, or use "
        "--format table");
  }
  // A quote left open would swallow the wrapping, and the error would then point at that.
  if (SplitStatements(fmt::format("{}\n;next", last.text)).size() == 1) {
    return std::string(last.text);
  }
  statements.pop_back();
  // Some others print too, such as EXPLAIN and CALL.
  std::string script = ".output stderr\n";
  for (const SqlStatement& statement : statements) script += fmt::format("{}\n;\n", statement.text);
  std::string_view columns = "*";
  std::string format = options.format == SqlFormat::kCsv ? "FORMAT csv, HEADER" : "FORMAT json";
  if (options.format == SqlFormat::kParquet) {
    script += kParquetMacro;
    columns = "mwhist_for_parquet(COLUMNS(*))";
    format = ParquetCopyOptions(options) + ", COMPRESSION snappy, ROW_GROUP_SIZE 32768";
  }
  return script +
         fmt::format(
             ".output\n.mode trash\nCOPY (SELECT {} FROM (\n{}\n)) TO '/dev/stdout' ({});\n",
             columns, last.text, format);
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

std::string ParquetCopyOptions(const SqlOptions& options) {
  if (options.provenance.empty()) return "FORMAT parquet";
  return fmt::format("FORMAT parquet, KV_METADATA {{'mwhist.provenance': {}}}",
                     SqlString(options.provenance));
}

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
        table, CopyingLast(statements, options), options,
        [&](std::string_view piece) { array.Add(piece); }, runtime);
    array.Close();
  } else {
    Runtime limited = runtime;
    if (options.format == SqlFormat::kParquet) {
      limited.threads = static_cast<int>(
          std::clamp<std::int64_t>(runtime.memory_limit / kParquetThreadBytes, 1, runtime.threads));
    }
    Execute(table, CopyingLast(statements, options), options, Print, limited);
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
      table, CopyingLast(SplitStatements(script), {.format = SqlFormat::kJsonLines}), options,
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
