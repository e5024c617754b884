#include "store/run/key_audit.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <ranges>

#include "base/parallel.h"
#include "columnar/row_batch.h"
#include "iceberg/parquet/point_reader.h"
#include "iceberg/parquet/position_deletes.h"
#include "iceberg/spec/filter.h"
#include "store/table/layout.h"
#include "store/table/memory_shares.h"

namespace mwhist::store {
namespace {

using iceberg::Value;

// Files are sorted by the first three.
constexpr std::array<std::string_view, 9> kKeyColumns = {
    "wiki_id",      "page_id",    "event_timestamp", "revision_id",  "source",
    "event_entity", "event_type", "user_id",         "event_meta_id"};
constexpr std::size_t kProbedColumns = 4;
constexpr std::size_t kRowsProbedAtOnce = 1 << 16;

}  // namespace

Error AuditFailure(const std::string& reason) {
  return Failure("the audit failed, so nothing was published: {}", reason);
}

KeyAudit::KeyAudit(const iceberg::Table& table, std::vector<iceberg::ScanTask> others,
                   const Runtime& runtime)
    : table_(table),
      runtime_(runtime),
      columns_(ColumnsOf(table, kKeyColumns)),
      entries_({runtime.memory_limit / 12, runtime.scratch_dir}) {
  using Limits = std::numeric_limits<std::int64_t>;
  for (iceberg::ScanTask& task : others) {
    const auto [lower, upper] = BoundsOf(*task.file, *columns_.schema().Find("event_timestamp"));
    const bool is_known = lower != Value();
    others_.push_back({std::move(task), is_known ? std::get<std::int64_t>(lower) : Limits::min(),
                       is_known ? std::get<std::int64_t>(upper) : Limits::max()});
  }
  std::ranges::sort(others_, {}, &OtherFile::earliest);
  for (const OtherFile& file : others_) {
    if (reach_.empty() || reach_.rbegin()->second < file.earliest) {
      reach_[file.earliest] = file.latest;
    }
    reach_.rbegin()->second = std::max(reach_.rbegin()->second, file.latest);
  }
}

bool KeyAudit::OthersReach(std::int64_t time) const {
  const auto later = reach_.upper_bound(time);
  return later != reach_.begin() && time <= std::prev(later)->second;
}

void KeyAudit::Note(std::span<const model::Row> rows, bool added) {
  const std::scoped_lock lock(mutex_);
  auto wiki = wiki_numbers_.end();
  for (const model::Row& row : rows) {
    const std::optional<model::Key> key = model::KeyOf(row);
    if (!key) continue;
    if (wiki == wiki_numbers_.end() || wiki->first != row.wiki_id) {
      wiki = wiki_numbers_.try_emplace(std::string(row.wiki_id.value_or("")), wikis_.size()).first;
      if (wiki->second == wikis_.size()) wikis_.push_back(wiki->first);
    }
    const bool is_reading =
        !key->is_revision() && row.event_meta_id.value_or("").starts_with(model::kReadingIdPrefix);
    const LateRow late{{*key, wiki->second, added, is_reading},
                       row.page_id,
                       ToMicros(row.event_timestamp.value_or(Timestamp()))};
    // A snapshot row is new only in a reconcile, which has taken its wiki's others out.
    const bool is_late = added && row.source == model::kSourceEvents && OthersReach(late.time);
    entries_.Add(late.entry, {reinterpret_cast<const char*>(&late), is_late ? sizeof late : 0});
  }
}

void KeyAudit::Finish() {
  std::vector<LateRow> late;
  while (entries_.Peek() != nullptr) {
    const Entry first = entries_.Peek()->key;
    int added = 0;
    int removed = 0;
    for (const auto* next = entries_.Peek();
         next != nullptr && next->key.key == first.key && next->key.wiki == first.wiki;
         entries_.Pop(), next = entries_.Peek()) {
      ++(next->key.added ? added : removed);
      // Removed rows sort first.
      if (removed == 0 && !next->payload.empty()) {
        std::memcpy(static_cast<void*>(&late.emplace_back()), next->payload.data(),
                    sizeof(LateRow));
      }
    }
    // Rows that another engine has repeated may be moved together.
    if (added > std::max(removed, 1)) throw Repetition(first);
    if (added < removed && !first.is_reading)
      throw AuditFailure(Describe(first) + " would be lost");
    if (late.size() == kRowsProbedAtOnce) SearchOthers(late);
  }
  SearchOthers(late);
}

void KeyAudit::SearchOthers(std::vector<LateRow>& rows) const {
  std::ranges::sort(rows, {}, &LateRow::time);
  ParallelFor(MemoryShares(runtime_).workers, others_.size(), [&](std::size_t i) {
    const OtherFile& file = others_[i];
    const auto first = std::ranges::lower_bound(rows, file.earliest, {}, &LateRow::time);
    const auto end = std::ranges::upper_bound(rows, file.latest, {}, &LateRow::time);
    if (first < end) Search(file, {first, end});
  });
  rows.clear();
}

void KeyAudit::Search(const OtherFile& file, std::span<const LateRow> rows) const {
  const std::vector<iceberg::Field>& fields = columns_.schema().fields;
  const auto [first_wiki, last_wiki] = BoundsOf(*file.task.file, fields[0]);
  std::vector<iceberg::Probe> probes;
  std::vector<const Entry*> wanted;
  for (const auto& [entry, page_id, time] : rows) {
    const Value wiki = wikis_[entry.wiki];
    if (first_wiki != Value() && (wiki < first_wiki || wiki > last_wiki)) continue;
    probes.push_back({wiki, page_id ? Value(*page_id) : Value(), time,
                      entry.key.is_revision() ? Value(entry.key.low) : Value()});
    wanted.push_back(&entry);
  }
  if (probes.empty()) return;

  iceberg::PointReader reader(table_.storage(), *file.task.file, columns_);
  const auto ids = std::ranges::to<std::vector>(fields | std::views::take(kProbedColumns) |
                                                std::views::transform(&iceberg::Field::id));
  std::optional<std::vector<std::int64_t>> deleted;
  for (auto&& [entry, positions] : std::views::zip(wanted, reader.Find(ids, probes))) {
    if (positions.empty()) continue;
    if (!deleted) deleted = ReadDeletedPositions(table_.storage(), file.task);
    std::erase_if(positions, [&](auto at) { return std::ranges::binary_search(*deleted, at); });
    columnar::VisitRows(*reader.Take(positions), [&](std::span<const model::Row> found) {
      if (std::ranges::contains(found, std::optional(entry->key), model::KeyOf)) {
        throw Repetition(*entry);
      }
    });
  }
}

// The run took the key for new on the index's word.
IndexDamaged KeyAudit::Repetition(const Entry& entry) const {
  return IndexDamaged(AuditFailure(Describe(entry) + " would be in the table twice").what());
}

std::string KeyAudit::Describe(const Entry& entry) const {
  return model::Describe(wikis_[entry.wiki], entry.key);
}

}  // namespace mwhist::store
