#include "store/state/update.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <deque>
#include <ranges>

#include "base/parallel.h"
#include "columnar/row_batch.h"
#include "iceberg/parquet/point_reader.h"
#include "iceberg/parquet/position_deletes.h"
#include "iceberg/parquet/sorted_writer.h"
#include "model/state_rules.h"
#include "store/table/file_difference.h"
#include "store/table/memory_shares.h"
#include "store/table/state_files.h"

namespace mwhist::store {
namespace {

using model::PageRow;
using model::UserRow;

// A small file is absorbed if it has at most so many times the rows of the new one, or very few. So
// a row moves only logarithmically often, and as few files stay.
constexpr std::int64_t kAbsorbedRatio = 3;
constexpr std::int64_t kFewStateRows = 1024;
// Any file is, once more than one in so many of its rows are deleted.
constexpr std::int64_t kRowsPerDeletedRow = 2;

// Whether the news has more than retractions and patches, which need a stored row.
bool IsWhole(const PageRow& news) { return news.page_is_deleted.has_value(); }
bool IsWhole(const UserRow& news) { return news.user_was_ever_bot.has_value(); }

// A file of a state table, as an update finds and changes it.
struct StateFile {
  StateFile(iceberg::ScanTask of, const iceberg::Schema& schema)
      : task(std::move(of)),
        wikis(BoundsOf(*task.file, schema.fields[0])),
        ids(BoundsOf(*task.file, schema.fields[1])) {}

  iceberg::ScanTask task;
  std::pair<iceberg::Value, iceberg::Value> wikis;
  std::pair<iceberg::Value, iceberg::Value> ids;
  std::once_flag has_read_deleted;
  std::vector<std::int64_t> deleted;
  std::vector<std::int64_t> replaced;
};

template <typename Record>
class TableUpdate {
 public:
  using Stretch = SightingSorter<Record>::Stretch;
  // As model::Revise. Each thread makes its own.
  using Reviser =
      std::function<std::optional<Record>(const Record&, std::span<const Record>, const Record&)>;

  explicit TableUpdate(PendingSnapshot& snapshot)
      : snapshot_(snapshot),
        table_(snapshot.table()),
        columns_(table_.metadata()),
        key_ids_{columns_.schema().fields[0].id, columns_.schema().fields[1].id},
        writer_(table_,
                {.order = table_.metadata().sort_order(),
                 .memory_budget = 2 * MemoryShares(snapshot.runtime()).sightings.memory_bytes},
                snapshot.runtime()) {
    for (iceberg::ScanTask& task : snapshot.Files()) {
      files_.emplace_back(std::move(task), columns_.schema());
    }
  }

  // Safe to call from several threads.
  void Apply(const Stretch& news, const Reviser& revise) {
    std::vector<bool> is_stored(news.merged.size());
    for (StateFile& file : files_) Search(file, news, revise, is_stored);
    std::vector<Record> added;
    for (const auto& [row, stored] : std::views::zip(news.merged, is_stored)) {
      if (!stored && IsWhole(row)) added.push_back(row);
    }
    Write(added);
  }

  void Finish(StateUpkeep upkeep) {
    if (written_ == 0) return;
    for (StateFile& file : files_) {
      std::ranges::sort(file.replaced);
      if (!file.replaced.empty()) snapshot_.DeleteRows(file.task, file.deleted, file.replaced);
    }
    for (const iceberg::ScanTask& file : ChooseAbsorbed(upkeep)) {
      ReadState<Record>(table_.storage(), file, [&](std::span<Record> rows) { Write(rows); });
      snapshot_.Remove(file);
    }
    for (const iceberg::DataFilePtr& file : writer_.Finish()) snapshot_.Adopt(file);
  }

 private:
  void Write(std::span<const Record> rows) {
    if (!rows.empty()) writer_.Add(*columnar::BatchOf<Record>(rows));
    written_ += std::ssize(rows);
  }

  // The positions of the live rows that the news is about, each with the index of its news.
  std::vector<std::pair<std::int64_t, std::size_t>> Find(
      StateFile& file, const Stretch& news, std::optional<iceberg::PointReader>& reader) const {
    std::vector<iceberg::Probe> probes;
    std::vector<std::size_t> asked;
    for (const auto& [index, row] : std::views::enumerate(news.merged)) {
      const std::string_view wiki = row.wiki_id.value();
      if (!iceberg::Allows<std::int64_t>(file.ids, row.id()) ||
          !iceberg::Allows<std::string>(file.wikis, wiki))
        continue;
      probes.push_back({std::string(wiki), row.id()});
      asked.push_back(index);
    }
    std::vector<std::pair<std::int64_t, std::size_t>> found;
    if (probes.empty()) return found;
    reader.emplace(table_.storage(), *file.task.file, columns_);
    for (const auto& [index, positions] : std::views::zip(asked, reader->Find(key_ids_, probes))) {
      for (const std::int64_t position : positions) found.emplace_back(position, index);
    }
    if (found.empty()) return found;
    std::call_once(file.has_read_deleted,
                   [&] { file.deleted = ReadDeletedPositions(table_.storage(), file.task); });
    std::erase_if(found, [&](const auto& match) {
      return std::ranges::binary_search(file.deleted, match.first);
    });
    std::ranges::sort(found);
    return found;
  }

  void Search(StateFile& file, const Stretch& news, const Reviser& revise,
              std::vector<bool>& is_stored) {
    const auto* first = std::get_if<std::string>(&file.wikis.first);
    const auto* last = std::get_if<std::string>(&file.wikis.second);
    if (first != nullptr && last != nullptr &&
        (*first > news.merged.back().wiki_id || *last < news.merged.front().wiki_id)) {
      return;
    }
    std::optional<iceberg::PointReader> reader;
    const auto found = Find(file, news, reader);
    if (found.empty()) return;
    const std::vector<std::int64_t> positions(std::from_range, found | std::views::keys);
    const auto batch = reader.value().Take(positions);
    Arena text;
    const std::vector<Record> rows = columnar::RecordsOf<Record>(*batch, text);
    std::vector<Record> revised;
    std::vector<std::int64_t> replaced;
    const auto key = [](const Record& row) { return std::pair(row.wiki_id, row.id()); };
    for (const auto& [match, stored] : std::views::zip(found, rows)) {
      const auto [position, index] = match;
      if (is_stored[index]) {
        throw Failure("{} holds id {} of {} twice; run `mwhist check`", table_.name().ToString(),
                      stored.id(), stored.wiki_id.value());
      }
      is_stored[index] = true;
      const std::optional<Record> row =
          revise(stored, std::ranges::equal_range(news.retracted, key(stored), {}, key),
                 news.merged[index]);
      if (!row) continue;
      revised.push_back(*row);
      replaced.push_back(position);
    }
    Write(revised);
    const std::scoped_lock lock(mutex_);
    file.replaced.append_range(replaced);
  }

  std::vector<iceberg::ScanTask> ChooseAbsorbed(StateUpkeep upkeep) const {
    const std::int64_t target =
        iceberg::WriterOptions::From(table_.metadata().properties).target_file_bytes;
    std::multimap<std::int64_t, iceberg::ScanTask> by_rows;
    for (const iceberg::ScanTask& file : snapshot_.Files()) {
      by_rows.emplace(LiveRows(table_.storage(), file), file);
    }
    std::vector<iceberg::ScanTask> absorbed;
    std::int64_t rows = written_;
    for (const auto& [live, file] : by_rows) {
      const bool is_small =
          file.file->bytes < target / 2 && live <= std::max(kAbsorbedRatio * rows, kFewStateRows);
      const bool is_worn = (file.file->rows - live) * kRowsPerDeletedRow > file.file->rows;
      const bool is_folded = upkeep.folds && (is_small || is_worn);
      const bool is_copied = upkeep.copies_on_write && !file.deletes.empty();
      if (!is_folded && !is_copied) continue;
      absorbed.push_back(file);
      rows += live;
    }
    return absorbed;
  }

  PendingSnapshot& snapshot_;
  const iceberg::Table& table_;
  iceberg::Projection columns_;
  std::array<int, 2> key_ids_;
  std::deque<StateFile> files_;
  iceberg::SortedWriter writer_;
  std::atomic<std::int64_t> written_ = 0;
  std::mutex mutex_;
};

}  // namespace

StateUpdate::StateUpdate(const Runtime& runtime)
    : pages_(MemoryShares(runtime).sightings, model::Merge, /*skips_copies=*/false),
      users_(MemoryShares(runtime).sightings, model::Merge, /*skips_copies=*/false) {}

void StateUpdate::Add(std::span<const News> news) {
  std::vector<PageRow> pages;
  std::vector<UserRow> users;
  pages.reserve(news.size());
  users.reserve(news.size());
  for (const auto& [row, shown] : news) {
    const auto [page_id, is_redirect] = shown;
    if (const auto user = UserShownBy(*row)) users.push_back(*user);
    std::optional<PageRow> page;
    if (page_id == row->page_id) {
      page = PageShownBy(*row, is_redirect);
    } else {
      model::Row unmoved = *row;
      unmoved.page_id = page_id;
      page = PageShownBy(unmoved, is_redirect);
    }
    if (page) pages.push_back(*page);
  }
  pages_.Add(pages);
  users_.Add(users);
}

void StateUpdate::Retract(const model::Row& row) {
  if (const auto page = PageShownBy(row, std::nullopt)) pages_.Retract(*page);
  if (const auto user = UserShownBy(row)) users_.Retract(*user);
}

void StateUpdate::Patch(const model::Row& before, const model::Row& after) {
  if (before.revision_deleted_parts == after.revision_deleted_parts) return;
  const std::optional<UserRow> old = NameShownBy(before);
  const std::optional<UserRow> name = NameShownBy(after);
  if (!old || !name || old == name) return;
  users_.Retract(*old);
  users_.Add({&*name, 1});
}

void StateUpdate::Apply(PendingSnapshot& pages, PendingSnapshot& users, const RevisionIndex& index,
                        const model::NamespaceMap& namespaces, StateUpkeep upkeep) {
  const Runtime& runtime = pages.runtime();
  runtime.reporter->Stage("Updating pages and users", 0);
  TableUpdate<PageRow> of_pages(pages);
  TableUpdate<UserRow> of_users(users);
  const auto update_pages = [&] {
    std::string_view wiki;
    std::unique_ptr<model::WikiPast> past;
    const auto revise = [&](const PageRow& stored, auto retracted, const PageRow& news) {
      if (!past || wiki != news.wiki_id) past = index.PastOf(wiki = news.wiki_id.value());
      return Revise(stored, retracted, news, *past);
    };
    for (auto some = pages_.Take(); !some.merged.empty(); some = pages_.Take()) {
      ThrowIfStopRequested();
      model::ApplyNamespaces(some.merged, namespaces);
      of_pages.Apply(some, revise);
    }
  };
  const auto update_users = [&] {
    for (auto some = users_.Take(); !some.merged.empty(); some = users_.Take()) {
      ThrowIfStopRequested();
      of_users.Apply(some, [](const auto&... parts) { return Revise(parts...); });
    }
  };
  // The threads start on different tables, as each sorter serves one at a time.
  const int workers = MemoryShares(runtime).workers;
  ParallelFor(workers, workers, [&](std::size_t worker) {
    if (worker % 2 == 0) update_users();
    update_pages();
    update_users();
  });
  ParallelFor(workers, kStateKinds.size(), [&](std::size_t kind) {
    kind == kPages ? of_pages.Finish(upkeep) : of_users.Finish(upkeep);
  });
}

}  // namespace mwhist::store
