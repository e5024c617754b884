#include "store/run/fetch.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <ranges>

#include "base/parallel.h"
#include "iceberg/parquet/point_reader.h"
#include "iceberg/parquet/position_deletes.h"
#include "store/index/block.h"
#include "store/table/layout.h"
#include "store/table/memory_shares.h"
#include "store/table/other_columns.h"

namespace mwhist::store {
namespace {

using iceberg::Allows;
using iceberg::Value;

constexpr std::array<std::string_view, 4> kProbeColumns = {"wiki_id", "page_id", "event_timestamp",
                                                           "revision_id"};
constexpr std::size_t kRowsFetchedAtOnce = 4096;
// Each takes some 500 bytes while it is matched.
constexpr std::size_t kProbesAtOnce = 16384;

// Page and user rows are told apart by their keys once fetched.
iceberg::Probe ProbeFor(const WantedRow& row) {
  const model::Change& change = *row.change;
  const std::optional<std::int64_t> page = change.stored->page_id;
  return {std::string(row.wiki), page ? Value(*page) : Value(), ToMicros(change.stored->time),
          change.key.is_revision() ? Value(change.key.low) : Value()};
}

// A position in a file, and the index of a wanted row that may be there.
using Match = std::pair<std::int64_t, std::size_t>;

class Fetcher {
 public:
  Fetcher(PendingSnapshot& snapshot, std::span<const WantedRow> wanted,
          const std::function<bool(std::size_t, const model::Row&)>& replaces)
      : snapshot_(snapshot),
        table_(snapshot.table()),
        wanted_(wanted),
        replaces_(replaces),
        columns_(table_.metadata()),
        keys_(ColumnsOf(table_, kProbeColumns).schema()),
        found_(wanted.size()) {
    for (const iceberg::Field& field : keys_.fields) key_ids_.push_back(field.id);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      Assert(wanted[i].change->stored.has_value(), "a wanted row is stored");
      by_month_[MonthOf(wanted[i].change->stored->time)].push_back(i);
    }
  }

  void Run() {
    std::vector<iceberg::ScanTask> files = snapshot_.Files();
    // Recent months hold most of the work, and their paths sort last.
    std::ranges::reverse(files);
    ParallelFor(MemoryShares(snapshot_.runtime()).workers, files.size(),
                [&](std::size_t i) { Search(files[i]); });
    const auto missing = std::ranges::find(found_, false, [](const auto& f) { return f.load(); });
    if (missing != found_.end()) {
      throw IndexDamaged(fmt::format("the revision index lists {}, which the table lacks",
                                     Describe(static_cast<std::size_t>(missing - found_.begin()))));
    }
  }

 private:
  std::string Describe(std::size_t index) const {
    return model::Describe(wanted_[index].wiki, wanted_[index].change->key);
  }

  // The wanted rows that the file's partition and bounds allow.
  std::vector<std::size_t> Candidates(const iceberg::DataFile& file) const {
    auto months = std::ranges::subrange(by_month_.begin(), by_month_.end());
    if (const std::optional<Month> month = MonthOf(table_, file)) {
      months = {by_month_.lower_bound(*month), by_month_.upper_bound(*month)};
    }
    if (months.empty()) return {};

    const auto wikis = BoundsOf(file, keys_.fields[0]);
    const auto pages = BoundsOf(file, keys_.fields[1]);
    const auto times = BoundsOf(file, keys_.fields[2]);
    const auto revisions = BoundsOf(file, keys_.fields[3]);
    const auto within_bounds = [&](std::size_t index) {
      const model::Change& change = *wanted_[index].change;
      const auto& [page, time] = *change.stored;
      return (!change.key.is_revision() || Allows<std::int64_t>(revisions, change.key.low)) &&
             Allows<std::int64_t>(times, ToMicros(time)) &&
             (!page || Allows<std::int64_t>(pages, *page)) &&
             Allows<std::string>(wikis, wanted_[index].wiki);
    };
    std::vector<std::size_t> candidates;
    for (const auto& [month, indexes] : months) {
      std::ranges::copy_if(indexes, std::back_inserter(candidates), within_bounds);
    }
    return candidates;
  }

  // In ascending order.
  std::vector<Match> FindMatches(iceberg::PointReader& reader,
                                 std::span<const std::size_t> candidates) const {
    std::vector<Match> matches;
    std::vector<iceberg::Probe> probes;
    for (const auto some : candidates | std::views::chunk(kProbesAtOnce)) {
      probes.clear();
      for (const std::size_t index : some) probes.push_back(ProbeFor(wanted_[index]));
      for (const auto& [index, positions] : std::views::zip(some, reader.Find(key_ids_, probes))) {
        for (const std::int64_t position : positions) matches.emplace_back(position, index);
      }
    }
    std::ranges::sort(matches);
    return matches;
  }

  void Search(const iceberg::ScanTask& task) {
    const std::vector<std::size_t> candidates = Candidates(*task.file);
    if (candidates.empty()) return;
    iceberg::PointReader reader(table_.storage(), *task.file, columns_);
    const std::vector<Match> matches = FindMatches(reader, candidates);
    if (matches.empty()) return;

    std::vector<std::int64_t> deleted = ReadDeletedPositions(table_.storage(), task);
    std::vector<std::int64_t> live;
    for (const auto& [position, index] : matches) {
      const bool repeats = !live.empty() && live.back() == position;
      if (!repeats && !std::ranges::binary_search(deleted, position)) live.push_back(position);
    }
    std::vector<std::int64_t> replaced;
    auto match = matches.begin();
    for (const auto positions : live | std::views::chunk(kRowsFetchedAtOnce)) {
      Arena text;
      const std::shared_ptr<arrow::RecordBatch> batch = reader.Take(positions);
      const std::vector<model::Row> rows = RowsOf(*batch, text);
      for (const auto& [position, row] : std::views::zip(positions, rows)) {
        for (; match != matches.end() && match->first <= position; ++match) {
          if (match->first == position && Offer(match->second, row)) replaced.push_back(position);
        }
      }
    }
    if (!replaced.empty()) snapshot_.DeleteRows(task, std::move(deleted), replaced);
  }

  bool Offer(std::size_t index, const model::Row& row) {
    if (model::KeyOf(row) != wanted_[index].change->key) return false;
    if (found_[index].exchange(true)) {
      throw Failure("the table holds {} twice; run `mwhist check`", Describe(index));
    }
    snapshot_.runtime().reporter->Advance(1);
    return replaces_(index, row);
  }

  PendingSnapshot& snapshot_;
  const iceberg::Table& table_;
  std::span<const WantedRow> wanted_;
  const std::function<bool(std::size_t, const model::Row&)>& replaces_;
  iceberg::Projection columns_;
  iceberg::Schema keys_;
  std::vector<int> key_ids_;
  std::map<Month, std::vector<std::size_t>> by_month_;
  std::vector<std::atomic<bool>> found_;
};

}  // namespace

void FetchAndDelete(PendingSnapshot& snapshot, std::span<const WantedRow> wanted,
                    const std::function<bool(std::size_t, const model::Row&)>& replaces) {
  if (wanted.empty()) return;
  snapshot.runtime().reporter->Stage("Fetching old rows", std::ssize(wanted));
  Fetcher(snapshot, wanted, replaces).Run();
}

}  // namespace mwhist::store
