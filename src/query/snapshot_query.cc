#include "query/snapshot_query.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>
#include <set>
#include <vector>

#include "base/parallel.h"
#include "io/uri.h"
#include "query/file_layout.h"
#include "query/text.h"
#include "query/types.h"

namespace mwhist::query {
namespace {

using iceberg::ScanTask;
using Tasks = std::vector<const ScanTask*>;
// What DuckDB opens for each of the table's paths.
using Paths = std::map<std::string_view, std::string>;

// These threads mostly wait for the network.
constexpr int kRemoteFootersAtOnce = 16;

// DuckDB takes a path with wildcards in it for a pattern, and in a pattern \ for a separator.
std::string FilePattern(const std::string& path) {
  if (path.find_first_of("*?[") == std::string::npos) return SqlString(path);
  std::string pattern;
  for (const char c : path) {
    if (c == '*' || c == '?' || c == '[') {
      pattern += {'[', c, ']'};
    } else {
      pattern += c == '\\' ? '?' : c;
    }
  }
  return SqlString(pattern);
}

// A column that the files lack. Its value may be each file's own, from its partition.
std::string AbsentColumn(const iceberg::Field& field, const Tasks& tasks,
                         const iceberg::Projection& projection) {
  std::vector<std::string> values;
  for (const ScanTask* task : tasks) {
    values.push_back(SqlLiteral(field.type, *projection.Absent(*task->file, field)));
  }
  if (std::ranges::count(values, values.front()) == std::ssize(values)) return values.front();
  return SqlList(values, std::identity()) + "[file_index::BIGINT + 1]";
}

// Joins on the file's place in the list, which is cheaper than its path and has one spelling.
std::string WithoutDeleted(const Tasks& tasks, const Paths& paths) {
  std::set<std::string_view> delete_files;
  for (const ScanTask* task : tasks) {
    for (const auto& file : task->deletes) delete_files.insert(file->path);
  }
  if (delete_files.empty()) return "";
  return fmt::format(
      "\nANTI JOIN (SELECT place::UBIGINT AS place, pos"
      " FROM read_parquet({}, hive_partitioning = false)"
      " JOIN (SELECT unnest({}) AS file_path, unnest(range({})) AS place) USING (file_path)"
      ") deleted ON deleted.place = data.file_index AND deleted.pos = data.file_row_number",
      SqlList(delete_files, [&](std::string_view path) { return FilePattern(paths.at(path)); }),
      SqlList(tasks, [](const ScanTask* task) { return SqlString(task->file->path); }),
      tasks.size());
}

std::string Select(const FileLayout& layout, const Tasks& tasks,
                   const iceberg::Projection& projection, const Paths& paths) {
  std::vector<std::string> columns;
  for (const auto& [field, stored] : std::views::zip(projection.schema().fields, layout.columns)) {
    columns.push_back(fmt::format("{} AS {}",
                                  stored.empty() ? AbsentColumn(field, tasks, projection) : stored,
                                  SqlName(field.name)));
  }
  // DuckDB would guess the size from the first file, and then build its joins on the wrong side.
  std::int64_t rows = 0;
  for (const ScanTask* task : tasks) rows += task->file->rows;
  return fmt::format(
      "SELECT {}\nFROM read_parquet({}, hive_partitioning = false, explicit_cardinality = {},"
      " schema = MAP {{{}}}) data{}",
      fmt::join(columns, ", "),
      SqlList(tasks, [&](const ScanTask* task) { return FilePattern(paths.at(task->file->path)); }),
      rows, fmt::join(layout.sources, ", "), WithoutDeleted(tasks, paths));
}

}  // namespace

std::string SelectNothing(const iceberg::Schema& schema) {
  const auto column = [](const iceberg::Field& field) {
    return fmt::format("NULL::{} AS {}", SqlType(field.type), SqlName(field.name));
  };
  return fmt::format("SELECT {} WHERE false",
                     fmt::join(schema.fields | std::views::transform(column), ", "));
}

std::string SnapshotQuery(const iceberg::Table& table, const std::vector<ScanTask>& tasks,
                          const iceberg::Schema& schema, FileBridge& files, int threads) {
  if (tasks.empty()) return SelectNothing(schema);
  const iceberg::Projection projection(table.metadata(), schema);
  if (io::IsRemote(table.storage().Resolve(tasks.front().file->path)))
    threads = std::max(threads, kRemoteFootersAtOnce);

  Paths paths;
  std::vector<const iceberg::DataFile*> delete_files;
  for (const ScanTask& task : tasks) {
    paths.try_emplace(task.file->path);
    for (const iceberg::DataFilePtr& file : task.deletes) {
      if (paths.try_emplace(file->path).second) delete_files.push_back(file.get());
    }
  }
  ParallelFor(threads, delete_files.size(), [&](std::size_t i) {
    paths.at(delete_files[i]->path) = files.Offer(*delete_files[i]).path;
  });
  // Files without deletes are read apart, as they need no join.
  std::map<FileLayout, std::map<bool, Tasks>> groups;
  std::mutex mutex;
  ParallelFor(threads, tasks.size(), [&](std::size_t i) {
    const iceberg::DataFile& file = *tasks[i].file;
    FileBridge::Offered offered = files.Offer(file);
    FileLayout layout = LayoutOf(file, *offered.footer, projection);
    const std::scoped_lock lock(mutex);
    paths.at(file.path) = std::move(offered.path);
    groups[std::move(layout)][tasks[i].deletes.empty()].push_back(&tasks[i]);
  });

  std::vector<std::string> selects;
  for (auto& [layout, parts] : groups) {
    for (Tasks& part : parts | std::views::values) {
      std::ranges::sort(part);  // Back into the order of the scan.
      selects.push_back(Select(layout, part, projection, paths));
    }
  }
  return fmt::format("{}", fmt::join(selects, "\nUNION ALL\n"));
}

}  // namespace mwhist::query
