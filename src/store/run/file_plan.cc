#include "store/run/file_plan.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

#include "store/table/layout.h"
#include "store/table/memory_shares.h"

namespace mwhist::store {
namespace {

// Some 35 MB: several make a day, so that all cores write.
constexpr std::size_t kMostFileRows = 500'000;
constexpr std::size_t kBusyDayRows = 20'000;
// Opening a file costs about as much as moving this many rows.
constexpr std::int64_t kTinyFileRows = 256;
constexpr std::int64_t kMostFoldedRows = 50'000;
// A PendingRow and its encoded row.
constexpr std::int64_t kBytesPerAbsorbedRow = 400;

// Like a binary counter, takes each file that is no larger than all taken so far. So a month keeps
// only logarithmically many small files, and each row is moved as often.
std::vector<iceberg::ScanTask> ChooseAbsorbed(std::vector<iceberg::ScanTask> files,
                                              std::int64_t rows, std::int64_t memory_bytes) {
  const std::int64_t most_rows =
      std::min(kMostFoldedRows, rows + (memory_bytes / kBytesPerAbsorbedRow));
  std::ranges::stable_sort(files, {},
                           [](const iceberg::ScanTask& task) { return task.file->rows; });
  std::size_t taken = 0;
  for (; taken < files.size(); ++taken) {
    const std::int64_t more = files[taken].file->rows;
    if (more > std::max(rows, kTinyFileRows) || rows + more > most_rows) break;
    rows += more;
  }
  files.resize(taken);
  return files;
}

}  // namespace

std::vector<PlannedFile> PlanFiles(const std::vector<std::vector<PendingRow>>& wikis,
                                   const PendingSnapshot& snapshot, bool fold) {
  const auto day_number = [](const PendingRow& row) {
    return DayOf(row.place.time).time_since_epoch().count();
  };
  std::unordered_map<std::int64_t, std::size_t> rows_on;
  for (const PendingRow& row : wikis | std::views::join) ++rows_on[day_number(row)];

  // By month, and then by busy day or none.
  std::map<std::pair<Month, std::optional<Day>>, std::vector<const PendingRow*>> groups;
  std::unordered_map<std::int64_t, std::vector<const PendingRow*>*> group_of;
  for (const auto& [number, rows] : rows_on) {
    const Day day{std::chrono::days(number)};
    group_of[number] =
        &groups[{MonthOf(day), rows >= kBusyDayRows ? std::optional(day) : std::nullopt}];
  }
  for (const PendingRow& row : wikis | std::views::join) group_of[day_number(row)]->push_back(&row);

  std::map<Month, std::vector<iceberg::ScanTask>> small_files;
  for (iceberg::ScanTask& task : fold ? snapshot.Files() : std::vector<iceberg::ScanTask>()) {
    const std::optional<Month> month = MonthOf(snapshot.table(), *task.file);
    if (month && task.file->rows < kMostFoldedRows) small_files[*month].push_back(std::move(task));
  }

  const std::int64_t memory_bytes = MemoryShares(snapshot.runtime()).absorbed;
  std::vector<PlannedFile> files;
  for (const auto& [period, rows] : groups) {
    const std::size_t parts = (rows.size() + kMostFileRows - 1) / kMostFileRows;
    for (const auto part : rows | std::views::chunk((rows.size() + parts - 1) / parts)) {
      files.push_back({{part.begin(), part.end()}});
    }
    if (period.second) continue;
    files.back().absorbed =
        ChooseAbsorbed(std::move(small_files[period.first]), std::ssize(rows), memory_bytes);
  }
  std::ranges::stable_sort(files, std::greater(),
                           [](const auto& file) { return file.rows.size(); });
  return files;
}

}  // namespace mwhist::store
