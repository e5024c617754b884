#include "load/reconcile/checks.h"

#include "base/error.h"
#include "store/table/completeness.h"

namespace mwhist::load {
namespace {

// A later rebuild can move or lose a few rows. A month with this many does not vanish that way.
constexpr std::int64_t kRowsOfARealMonth = 5;
// Page and user rows come and go from one rebuild to the next, but not by this share of all rows.
constexpr double kMostShrinking = 0.05;

// In the old baseline, and in the new one.
std::pair<std::int64_t, std::int64_t> RowsOfOldMonths(const store::Extents& had,
                                                      std::string_view wiki,
                                                      const sources::WikiExtent& extent) {
  const auto months = had.find(wiki);
  if (months == had.end()) return {};
  std::int64_t before = 0;
  std::int64_t now = 0;
  for (const auto& [month, rows] : months->second) {
    before += rows;
    if (extent.rows_by_month.contains(month)) now += extent.rows_by_month.at(month);
  }
  return {before, now};
}

}  // namespace

void RefuseShrunk(const store::Extents& had, const Baseline& baseline,
                  std::optional<double> max_loss) {
  // The log's rows may be few beside the revisions, and still tell the titles and names of many.
  if (baseline.lacks_log && !max_loss) max_loss = 0;
  for (const auto& [wiki, extent] : baseline.read.wikis) {
    const auto [before, now] = RowsOfOldMonths(had, wiki, extent);
    const std::int64_t lost = before - now - (max_loss ? 0 : kRowsOfARealMonth);
    if (static_cast<double>(lost) <=
        max_loss.value_or(kMostShrinking) * static_cast<double>(before))
      continue;
    throw BadInput(
        "the snapshot has {} rows of {} for months in which the baseline has {}; nothing was "
        "published. Give {}, or allow so great a loss with --max-loss",
        now, wiki, before, baseline.lacks_log ? "the log dump too" : "the whole snapshot");
  }
}

void RefuseOlder(const store::Ledger& ledger, const Baseline& baseline) {
  for (const auto& [wiki, extent] : baseline.read.wikis) {
    const std::optional<Timestamp> end = ledger.BaselineEnd(wiki);
    if (end <= baseline.end) continue;
    // The table's may be this very snapshot, under a wrong name.
    if (Without({baseline.end, *end}, store::Completeness(ledger, {wiki}).doubts()).empty())
      continue;
    throw BadInput(
        "the snapshot {} is older than the baseline of {}, which is {}; nothing was published",
        baseline.month ? FormatMonth(*baseline.month) : "until " + FormatTimestamp(baseline.end),
        wiki, ledger.DescribeBaseline(wiki));
  }
}

// A missing dump file shows as months without rows.
void RefuseMissingMonths(const store::Extents& had, const sources::BaselineCounts& read,
                         Month snapshot) {
  for (const auto& [wiki, extent] : read.wikis) {
    const auto months = had.find(wiki);
    if (months == had.end()) continue;
    for (const auto& [month, rows] : months->second) {
      if (rows < kRowsOfARealMonth || month > snapshot || extent.rows_by_month.contains(month)) {
        continue;
      }
      throw BadInput(
          "the snapshot has no rows of {} for {}, where the table has {}: are some of its files "
          "missing? Nothing was published. Add them, or pass --allow-missing-months",
          wiki, FormatMonth(month), rows);
    }
  }
}

void RefuseWrongMonth(const store::Ledger& ledger, const sources::BaselineCounts& read,
                      const store::Doubts& doubts, Month snapshot) {
  Timestamp reaches = kLongAgo;
  for (const auto& [wiki, extent] : read.wikis) reaches = std::max(reaches, extent.reaches);
  const Month last = MonthOf(reaches);
  if (last >= snapshot) return;
  for (const auto& [wiki, periods] : doubts) {
    // A first snapshot that only lacks its own month is still of use.
    const bool is_of_use = !ledger.BaselineOf(wiki) && last + std::chrono::months(1) == snapshot;
    if (is_of_use || periods.back().until < EndOf(snapshot)) continue;
    throw BadInput(
        "the rows end in {}, so they are not those of the snapshot {}; nothing was published. "
        "Check --snapshot and the files, or pass --assume-complete if nothing has happened since",
        FormatMonth(last), FormatMonth(snapshot));
  }
}

}  // namespace mwhist::load
