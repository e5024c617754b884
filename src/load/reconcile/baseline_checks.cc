#include "load/reconcile/baseline_checks.h"

#include <mutex>
#include <ranges>

#include "base/parallel.h"
#include "load/reconcile/checks.h"
#include "load/reconcile/losses.h"
#include "store/table/completeness.h"

namespace mwhist::load {
namespace {

constexpr std::size_t kDoubtsShown = 10;

}  // namespace

BaselineChecks::BaselineChecks(const store::Workspace& workspace, const ReconcileRequest& request,
                               Baseline& baseline)
    : request_(request),
      runtime_(workspace.runtime),
      baseline_(baseline),
      read_(baseline.read),
      index_(workspace.IndexFolder(baseline.table->rows), runtime_) {
  index_.Apply(*baseline.index);
  if (request.assume_complete) return;
  runtime_.reporter->Stage("Checking the snapshot", read_.Rows());
  std::mutex mutex;
  ForEachWiki([&](const std::string& wiki, const sources::WikiExtent& extent) {
    std::vector<Doubt> doubts = FindDoubts(index_, wiki, extent, baseline.end);
    doubts.append_range(baseline.doubts);
    const std::scoped_lock lock(mutex);
    if (!doubts.empty()) inner_doubts_[wiki] = std::move(doubts);
  });
}

void BaselineChecks::ForEachWiki(
    const std::function<void(const std::string&, const sources::WikiExtent&)>& work) const {
  std::vector<decltype(read_.wikis.begin())> wikis;
  for (auto wiki = read_.wikis.begin(); wiki != read_.wikis.end(); ++wiki) wikis.push_back(wiki);
  std::ranges::stable_sort(wikis, std::greater(), [](auto wiki) { return wiki->second.rows; });
  ParallelFor(runtime_.threads, wikis.size(), [&](std::size_t i) {
    work(wikis[i]->first, wikis[i]->second);
    runtime_.reporter->Advance(wikis[i]->second.rows);
  });
}

// Where the table had all edits, the comparison with it has settled the matter.
std::vector<Doubt> BaselineChecks::UnsettledDoubts(const store::Ledger& ledger,
                                                   const std::string& wiki) const {
  const auto found = inner_doubts_.find(wiki);
  if (found == inner_doubts_.end()) return {};
  const store::Completeness before(ledger, {wiki});
  std::vector<Doubt> unsettled;
  for (const auto& [period, reason] : found->second) {
    // A wiki that was silent throughout its baseline's month, with no doubt of that, is closed.
    const std::optional<Month> baseline = ledger.BaselineOf(wiki);
    if (baseline && period.until == baseline_.end && period.from < FirstDay(*baseline) &&
        before.doubts().empty()) {
      continue;
    }
    for (const Period& part : before.Holes(period, model::Stream::kPageChange)) {
      unsettled.push_back({part, reason});
    }
  }
  return unsettled;
}

store::Doubts BaselineChecks::Against(const store::StagedRun& staged,
                                      const store::Extents& extents) const {
  const bool lets_months_go = request_.allow_missing_months || request_.assume_complete;
  if (!lets_months_go) RefuseMissingMonths(extents, read_, baseline_.last_month());
  if (request_.max_loss) RefuseShrunk(extents, baseline_, request_.max_loss);

  runtime_.reporter->Stage("Comparing the snapshot with the table", read_.Rows());
  std::mutex mutex;
  std::map<std::string, RevisionLosses> losses;
  ForEachWiki([&](const std::string& wiki, const sources::WikiExtent& extent) {
    RevisionLosses found(staged.index, index_, wiki, extent, baseline_);
    const std::scoped_lock lock(mutex);
    losses.emplace(wiki, std::move(found));
  });
  store::Doubts doubts;
  std::vector<std::string> warnings;
  for (const auto& [wiki, lost] : losses) {
    Periods periods = lost.Judge(request_, *runtime_.reporter);
    for (const auto& [period, reason] : UnsettledDoubts(staged.ledger, wiki)) {
      periods.push_back(period);
      warnings.push_back(fmt::format("the snapshot of {} seems to lack rows {}: {}", wiki,
                                     Describe(period), reason));
    }
    if (!periods.empty()) doubts[wiki] = Merged(std::move(periods));
  }
  if (request_.assume_complete) return {};
  if (!lets_months_go) {
    if (!request_.max_loss) RefuseShrunk(extents, baseline_, std::nullopt);
    if (baseline_.month) RefuseWrongMonth(staged.ledger, read_, doubts, *baseline_.month);
  }
  for (const std::string& warning : warnings | std::views::take(kDoubtsShown))
    runtime_.reporter->Warn(warning);
  if (warnings.size() > kDoubtsShown) {
    runtime_.reporter->Warn(
        fmt::format("`mwhist status` lists {} more", warnings.size() - kDoubtsShown));
  }
  if (!doubts.empty()) {
    runtime_.reporter->Warn(
        "such periods are neither complete nor final, and their events are ignored. Reconcile the "
        "whole snapshot; or this one again, with the right --snapshot, or with --assume-complete "
        "if it is whole");
  }
  return doubts;
}

}  // namespace mwhist::load
