// Revisions that a snapshot holds more than once.

#include <algorithm>
#include <mutex>
#include <ranges>
#include <tuple>

#include "base/parallel.h"
#include "iceberg/spec/filter.h"
#include "load/reconcile/baseline.h"
#include "model/row_codec.h"
#include "store/table/row_files.h"

namespace mwhist::load {
namespace {

// More than so many, plus one in so many of a wiki's rows, mean that some input was given twice.
constexpr std::int64_t kFewRepeats = 20;
constexpr std::int64_t kRowsPerRepeat = 100;

// The least is kept: one that is not deleted, then the one that hides more, whatever their order.
using CopyRank = std::tuple<bool, std::int64_t, std::string>;

CopyRank RankOfCopy(const model::Row& row) {
  std::string encoded;
  model::EncodeRow(row, encoded);
  return {row.revision_is_deleted_by_page_deletion == true,
          -static_cast<std::int64_t>(row.revision_deleted_parts.value_or(model::TextList()).size()),
          std::move(encoded)};
}

class Repeats {
 public:
  Repeats(Baseline& baseline, const store::IndexUpdate::RepeatedKeys& keys, const Runtime& runtime)
      : baseline_(baseline),
        runtime_(runtime),
        snapshot_(baseline.table->rows, std::nullopt, runtime) {
    for (const auto& [wiki, of_wiki] : keys) {
      for (const model::Key key : of_wiki) revisions_[wiki][key.low];
    }
    for (const iceberg::DataFilePtr& file : baseline.files) snapshot_.Add(file);
  }

  void Drop() {
    const std::vector<iceberg::ScanTask> files = FindCopies();
    ParallelFor(runtime_.threads, files.size(), [&](std::size_t i) {
      store::RewriteFile(snapshot_, files[i],
                         [&](const model::Row& row) { return IsSurplus(row); });
    });
    baseline_.files.clear();
    for (const iceberg::ScanTask& task : snapshot_.Files()) {
      baseline_.files.push_back(task.file);
      baseline_.uncommitted.Add(task.file->path);
    }
    snapshot_.uncommitted().set_kept(true);
    for (const iceberg::ScanTask& task : files) baseline_.uncommitted.Discard(task.file->path);
  }

 private:
  struct Revision {
    std::optional<CopyRank> best;
    bool is_kept = false;
  };

  Revision* Find(const model::Row& row) {
    const auto wiki = revisions_.find(row.wiki_id.value_or(""));
    if (wiki == revisions_.end() || row.event_entity != model::kEntityRevision ||
        !row.revision_id) {
      return nullptr;
    }
    const auto found = wiki->second.find(*row.revision_id);
    return found == wiki->second.end() ? nullptr : &found->second;
  }

  // Chooses among each revision's copies, and returns the files that hold any.
  std::vector<iceberg::ScanTask> FindCopies() {
    const iceberg::TableMetadata& metadata = snapshot_.table().metadata();
    std::vector<iceberg::Filter> filters;
    filters.reserve(revisions_.size());
    for (const auto& [wiki, of_wiki] : revisions_) {
      filters.push_back({iceberg::Predicate::Equal(*metadata.schema().Find("wiki_id"), wiki),
                         iceberg::Predicate::In(*metadata.schema().Find("revision_id"),
                                                {std::from_range, of_wiki | std::views::keys})});
    }
    const std::vector<iceberg::ScanTask> files = snapshot_.Files();
    std::vector<iceberg::ScanTask> holders;
    ParallelFor(runtime_.threads, files.size(), [&](std::size_t i) {
      const auto may_hold = [&](const iceberg::Filter& filter) {
        return MayMatch(*files[i].file, filter);
      };
      if (std::ranges::none_of(filters, may_hold)) return;
      bool holds = false;
      store::ReadRows(snapshot_.table().storage(), files[i], {metadata, metadata.schema()},
                      [&](auto rows) {
                        for (const model::Row& row : rows) holds |= Consider(row);
                      });
      const std::scoped_lock lock(mutex_);
      if (holds) holders.push_back(files[i]);
    });
    return holders;
  }

  // Returns whether the row is such a copy.
  bool Consider(const model::Row& row) {
    Revision* revision = Find(row);
    if (revision == nullptr) return false;
    CopyRank rank = RankOfCopy(row);
    const std::scoped_lock lock(mutex_);
    if (!revision->best || rank < *revision->best) revision->best = std::move(rank);
    return true;
  }

  bool IsSurplus(const model::Row& row) {
    Revision* revision = Find(row);
    if (revision == nullptr) return false;
    const std::scoped_lock lock(mutex_);
    if (RankOfCopy(row) == revision->best && !std::exchange(revision->is_kept, true)) return false;
    sources::WikiExtent& extent = baseline_.read.wikis.find(*row.wiki_id)->second;
    --extent.rows;
    const Month month = MonthOf(*row.event_timestamp);
    if (--extent.rows_by_month[month] == 0) extent.rows_by_month.erase(month);
    return true;
  }

  Baseline& baseline_;
  const Runtime& runtime_;
  store::PendingSnapshot snapshot_;
  std::mutex mutex_;
  std::map<std::string, std::map<std::int64_t, Revision>, std::less<>> revisions_;
};

[[noreturn]] void RefuseRepeats(const std::string& wiki, const std::vector<model::Key>& keys) {
  throw BadInput(
      "the snapshot holds {} twice, and at least {} more: was a file given twice? Nothing was "
      "published",
      model::Describe(wiki, std::ranges::min(keys)), keys.size() - 1);
}

}  // namespace

std::int64_t DropRepeatedRevisions(const store::Workspace& workspace, Baseline& baseline) {
  const store::IndexUpdate::RepeatedKeys repeated = baseline.index->Finish();
  if (repeated.empty()) return 0;
  for (const auto& [wiki, keys] : repeated) {
    if (std::ssize(keys) > kFewRepeats + (baseline.read.wikis.at(wiki).rows / kRowsPerRepeat)) {
      RefuseRepeats(wiki, keys);
    }
  }
  const std::int64_t before = baseline.read.Rows();
  workspace.runtime.reporter->Stage("Taking out repeated revisions", 0);
  Repeats(baseline, repeated, workspace.runtime).Drop();
  baseline.SurveyFiles(workspace);
  // Only if there were more than the index lists.
  for (const auto& [wiki, keys] : baseline.index->Finish()) RefuseRepeats(wiki, keys);
  return before - baseline.read.Rows();
}

}  // namespace mwhist::load
