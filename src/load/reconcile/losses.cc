#include "load/reconcile/losses.h"

namespace mwhist::load {
namespace {

// An event may tell of a revision that its database never kept, and dumps leave out odd dates.
constexpr double kUsualLoss = 0.001;
constexpr std::int64_t kStraysInAMonth = 2;

}  // namespace

bool RevisionLosses::Count::Exceeds(double share, std::int64_t strays) const {
  return static_cast<double>(lost - strays) > share * static_cast<double>(known);
}

RevisionLosses::RevisionLosses(const store::RevisionIndex& table,
                               const store::RevisionIndex& snapshot, std::string_view wiki,
                               const sources::WikiExtent& extent, const Baseline& baseline)
    : wiki_(wiki), extent_(&extent), is_from_xml_(baseline.is_from_xml) {
  const Timestamp end = baseline.end;
  const std::unique_ptr<model::WikiPast> ours = table.PastOf(wiki);
  const std::unique_ptr<model::WikiPast> theirs = snapshot.PastOf(wiki);
  const bool compares_times = is_from_xml_ || !baseline.month;
  Period counted = kNever;
  Count* count = nullptr;
  table.VisitRevisions(wiki, [&](std::int64_t id, const model::StoredRow& row) {
    const Timestamp time = row.place.time;
    if (time >= end) return;
    if (!counted.Holds(time)) {
      counted = Period::Of(MonthOf(time));
      count = &months_[MonthOf(time)];
    }
    ++count->known;
    const model::Key key = model::Key::OfRevision(id);
    // Two wikis that are not Wikimedia's may well have the same name, and the same ids.
    if (const auto found = theirs->Find(key);
        found && (!compares_times || !row.from_snapshot || found->place.time == time)) {
      return;
    }
    // One that was imported after the month keeps its row.
    if (!row.from_snapshot && Expiry({key, time}, OriginOf(key, time, *ours)) >= end) return;
    ++count->lost;
    if (time > extent.reaches) ++lost_after_its_end_;
    span_ = Hull(span_, {time, time + std::chrono::seconds(1)});
    example_ = id;
  });
}

Periods RevisionLosses::Judge(const ReconcileRequest& request, Reporter& reporter) const {
  if (span_.empty()) return {};
  const double allowed = request.max_loss.value_or(kUsualLoss);
  bool is_refused = !request.max_loss && lost_after_its_end_ > 1;
  Count all;
  Count judged;
  Periods doubtful;
  for (const auto& [month, count] : months_) {
    all = {all.known + count.known, all.lost + count.lost};
    if (count.Exceeds(kUsualLoss, kStraysInAMonth)) doubtful.push_back(Period::Of(month));
    if (request.allow_missing_months && !extent_->rows_by_month.contains(month)) {
      is_refused = is_refused && FirstDay(month) <= extent_->reaches;
      continue;
    }
    judged = {judged.known + count.known, judged.lost + count.lost};
    is_refused = is_refused || count.Exceeds(allowed, kStraysInAMonth);
  }
  const std::string found = fmt::format(
      "the snapshot lacks {} of the {} revisions that the table has of {}, {}, such as revision {}",
      all.lost, all.known, wiki_, Describe(span_), example_);
  if ((is_refused || judged.Exceeds(allowed, 0)) &&
      (!request.assume_complete || request.max_loss)) {
    throw BadInput(
        "{}. {} Nothing was "
        "published. Give the whole snapshot; or, if those revisions are really gone, pass {}",
        found,
        is_from_xml_
            ? "An XML dump has no deleted revisions. Or is a file missing, or of another wiki?"
            : "The monthly rebuild never drops one: is a file cut short, or missing?",
        request.max_loss ? "a greater --max-loss" : "--assume-complete");
  }
  reporter.Warn(found);
  return doubtful;
}

void RevisionLosses::JudgeWiki(bool assume_complete, Reporter& reporter) const {
  if (span_.empty()) return;
  Count all;
  for (const auto& [month, count] : months_) all = {all.known + count.known, all.lost + count.lost};
  const std::string found = fmt::format(
      "{} no longer shows {} of the {} revisions that the table has, such as revision {}", wiki_,
      all.lost, all.known, example_);
  if (assume_complete || !all.Exceeds(kUsualLoss, kStraysInAMonth)) return reporter.Warn(found);
  throw BadInput(
      "{}. Was it purged, restored from a backup or installed anew? Nothing was published. To drop "
      "those revisions, pass --assume-complete; to keep them, sync it under another name with "
      "--wiki",
      found);
}

}  // namespace mwhist::load
