#include "load/reconcile/rebuilt_baseline.h"

#include <arrow/record_batch.h>

#include <utility>

#include "base/parallel.h"
#include "columnar/row_batch.h"
#include "model/derive.h"
#include "model/row_codec.h"
#include "store/table/companion.h"

namespace mwhist::load {
namespace {

// The rebuild, the writer and the index take shares of this. One wiki's rows gain little from more.
constexpr std::int64_t kMostRebuildBytes = std::int64_t{3} << 29;
constexpr std::size_t kRebuiltRowsAtOnce = 1024;

// More would each have too little room to sort in.
int RebuildWorkers(const Runtime& runtime) { return std::min(runtime.threads, 8); }

// Rows that own their text.
struct HeldRows {
  std::string bytes;
  std::vector<std::pair<std::size_t, std::size_t>> ends;  // Of the row and of its present day.

  void Add(const model::RebuiltRow& rebuilt) {
    model::EncodeRow(rebuilt.row, bytes);
    const std::size_t middle = bytes.size();
    model::EncodeState(rebuilt.present, bytes);
    ends.emplace_back(middle, bytes.size());
  }

  void GiveTo(BaselineWriter& writer, Timestamp stamp) const {
    const std::string_view all = bytes;
    std::vector<model::Row> rows;
    std::vector<model::PresentDay> present;
    rows.reserve(ends.size());
    std::size_t start = 0;
    for (const auto& [middle, end] : ends) {
      rows.push_back(model::DecodeRow(all.substr(start, middle - start)));
      rows.back().row_update_dt = stamp;
      present.push_back(model::DecodeState<model::PresentDay>(all.substr(middle)));
      start = end;
    }
    writer.Add(*columnar::ToBatch(rows), *columnar::BatchOf<model::PresentDay>(present));
  }
};

}  // namespace

RebuiltBaseline::RebuiltBaseline(store::Workspace workspace, const RebuildRequest& request,
                                 Timestamp now)
    : workspace_(std::move(workspace)), request_(request) {
  Runtime& runtime = workspace_.runtime;
  runtime.memory_limit = std::min(runtime.memory_limit, kMostRebuildBytes);
  model::RebuildSettings settings{.wiki = request.wiki,
                                  .implicit_groups = model::kImplicitGroups,
                                  .now = now,
                                  .space = {runtime.memory_limit / 4, runtime.scratch_dir},
                                  .workers = RebuildWorkers(runtime)};
  std::map<std::int32_t, bool> namespaces = request.namespaces;
  if (const auto table = store::HistoryTable::Load(workspace_.catalog, workspace_.table)) {
    if (const auto& groups = table->ledger.implicit_groups) {
      settings.implicit_groups.assign_range(*groups);
    }
    if (namespaces.empty()) {
      namespaces =
          store::NamespacesFromJson(table->Document(store::kNamespacesDocument))[request.wiki];
    }
  }
  if (!request.implicit_groups.empty()) settings.implicit_groups = request.implicit_groups;
  knows_namespaces_ = !namespaces.empty();
  namespaces.try_emplace(0, true);
  for (const auto& [id, is_content] : namespaces) {
    if (is_content) settings.content_namespaces.insert(id);
  }
  rebuild_.emplace(std::move(settings));
}

void RebuiltBaseline::Write(Baseline& baseline, std::int64_t target_file_bytes,
                            const std::function<bool(const model::Row&)>& is_cut) {
  baseline.Open(workspace_);
  // Not below the watermark, so that a reader who goes by stamps alone gets the new rows.
  if (!baseline.month) {
    baseline.stamp = std::max(baseline.end - std::chrono::seconds(1),
                              baseline.table->ledger.highest_stamp.value_or(kLongAgo));
  }
  if (!request_.namespaces.empty()) baseline.given_namespaces[request_.wiki] = request_.namespaces;
  baseline.given_sites[request_.wiki] = request_.site;
  baseline.given_implicit_groups = request_.implicit_groups;

  workspace_.runtime.reporter->Stage("Rebuilding rows", 0);
  BaselineWriter writer(baseline, target_file_bytes, workspace_.runtime);
  AddRows(baseline, writer, is_cut);
  rebuild_.reset();
  if (baseline.read.Rows() == 0) {
    throw BadInput("{} has no history before {}; nothing was published", request_.wiki,
                   FormatTimestamp(baseline.end));
  }
  writer.Finish();
}

void RebuiltBaseline::AddRows(Baseline& baseline, BaselineWriter& writer,
                              const std::function<bool(const model::Row&)>& is_cut) {
  struct alignas(64) Worker {
    HeldRows held;
    sources::WikiExtent extent{.reaches = kLongAgo};
    std::int64_t rows_cut = 0;
  };
  const Runtime& runtime = workspace_.runtime;
  std::vector<Worker> workers(RebuildWorkers(runtime));
  const auto hand_over = [&](HeldRows& held) {
    ThrowIfStopRequested();
    runtime.reporter->Advance(std::ssize(held.ends));
    if (!held.ends.empty()) held.GiveTo(writer, baseline.stamp);
    held.bytes.clear();
    held.ends.clear();
  };
  rebuild_.value().Finish([&](int worker, const model::RebuiltRow& rebuilt) {
    auto& [held, extent, rows_cut] = workers[worker];
    const model::Row& row = rebuilt.row;
    const Timestamp time = row.event_timestamp.value();
    const bool is_kept = !is_cut || !is_cut(row);
    if (is_kept || row.revision_id) extent.reaches = std::max(extent.reaches, time);
    if (!is_kept) {
      ++rows_cut;
      return;
    }
    ++extent.rows;
    ++extent.rows_by_month[MonthOf(time)];
    held.Add(rebuilt);
    if (held.ends.size() == kRebuiltRowsAtOnce) hand_over(held);
  });
  baseline.read.wikis[request_.wiki].reaches = kLongAgo;
  for (auto& [held, extent, rows_cut] : workers) {
    hand_over(held);
    baseline.read.Add({.wikis = {{request_.wiki, extent}}, .rows_cut = rows_cut});
  }
}

}  // namespace mwhist::load
