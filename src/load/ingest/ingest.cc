#include "load/ingest/ingest.h"

#include <fmt/ranges.h>

#include <ranges>

#include "base/unknown_name.h"
#include "iceberg/table/scan.h"
#include "load/ingest/gate.h"
#include "load/ingest/intake.h"
#include "model/derive.h"
#include "sources/namespaces.h"
#include "store/run/namespaces.h"
#include "store/table/companion.h"

namespace mwhist::load {
namespace {

constexpr std::size_t kDaysExplained = 5;

// Rows cannot get back a group that was left out, so all events rows must be made with one list.
void SettleImplicitGroups(const std::vector<std::string>& given,
                          const std::optional<store::HistoryTable>& table, store::Ledger& ledger) {
  const std::set<std::string> wanted(std::from_range,
                                     given.empty() ? model::kImplicitGroups : given);
  if (ledger.implicit_groups && (given.empty() || ledger.implicit_groups == wanted)) return;
  const bool has_events =
      table && table->companion &&
      !store::LogFiles(Scan(*table->companion, table->companion_snapshot)).empty();
  if (has_events && ledger.implicit_groups) {
    throw UsageError(
        "the table's events rows were made with --implicit-groups '{}'. Leave the option out, or "
        "change it after a reconcile that leaves no events",
        fmt::join(*ledger.implicit_groups, ","));
  }
  // Format 1 did not record what its runs were given.
  if (!has_events || !given.empty()) ledger.implicit_groups = wanted;
}

class IngestJob {
 public:
  IngestJob(const store::Workspace& workspace, const IngestRequest& request)
      : workspace_(workspace),
        request_(request),
        writer_(workspace, request.job),
        buffer_(workspace.runtime) {}

  IngestReport Run() {
    if (writer_.table()) ledger_ = writer_.table()->ledger;
    SettleImplicitGroups(request_.implicit_groups, writer_.table(), ledger_);
    namespaces_ = sources::ReadNamespaces(request_.namespace_paths);
    if (!request_.records || !request_.records->empty()) {
      report_ = TakeIn(workspace_, request_, ledger_, buffer_, evidence_);
    }
    if (!request_.records) RefuseUnknownWikis();
    if (request_.days) {
      RunDays();
    } else {
      RunOnce(std::nullopt, buffer_.Summarize(std::nullopt), {});
    }
    for (const std::string& wiki : unknown_namespaces_) {
      Warn(fmt::format(
          "{} has namespaces that neither its baseline nor a namespace map tells of, so some rows "
          "have a NULL page_namespace_is_content_historical; give a later run --namespaces to fill "
          "it",
          wiki));
    }
    if (request_.require_complete) {
      const std::string lack =
          LackOfDays(latest_ledger_, request_.wikis, {request_.days->first, request_.days->last},
                     request_.required_streams);
      if (!lack.empty()) throw NotYet("{}", lack);
    }
    return std::move(report_);
  }

 private:
  void Warn(const std::string& message) const { workspace_.runtime.reporter->Warn(message); }

  void RefuseUnknownWikis() const {
    store::Wikis known(std::from_range, ledger_.WikiNames());
    known.insert_range(evidence_.events_by_wiki | std::views::keys);
    known.insert_range(namespaces_ | std::views::keys);
    for (const std::string& wiki : request_.wikis) {
      if (!known.contains(wiki)) throw UnknownName("wiki", wiki, {known.begin(), known.end()});
    }
  }

  void RunDays() {
    DayJudge judge(evidence_, request_, writer_.table(), workspace_.runtime);
    for (Day day = request_.days->first; day <= request_.days->last; ++day) {
      const store::EventBuffer::Summary input = buffer_.Summarize(day);
      store::Wikis active;
      for (const auto& [wiki, days] : input.days_of_wiki) active.emplace(wiki);
      DayVerdict verdict;
      if (EndOf(day) > store::Completeness(ledger_, request_.wikis).reconciled_until() ||
          input.events > 0) {
        verdict = judge.Judge(day, active);
      }
      reasons_[day] = std::move(verdict.reasons);
      RunOnce(day, input, verdict.coverage);
    }
    ReportCompleteness();
  }

  void RunOnce(std::optional<Day> day, const store::EventBuffer::Summary& input,
               const std::vector<store::Coverage>& coverage) {
    if (request_.gate) {
      PassGate(ledger_, input, day,
               report_.runs.empty()
                   ? ""
                   : fmt::format("The days before {} were published. ", FormatDay(*day)));
    }
    const store::RunOutcome outcome =
        writer_.Run({.period = day ? FormatDay(*day) : "", .build = [&](store::StagedRun& staged) {
                       Build(staged, day, input, coverage);
                     }});
    report_.runs.push_back({day, input.events, outcome});
  }

  void Build(store::StagedRun& staged, std::optional<Day> day,
             const store::EventBuffer::Summary& input,
             const std::vector<store::Coverage>& coverage) {
    store::Ledger& ledger = staged.ledger;
    for (const auto& [wiki, baseline] : ledger_.wikis) {
      if (ledger.BaselineOf(wiki) == baseline) continue;
      throw NotYet("another engine rolled {} back to another baseline during the run; run it again",
                   wiki);
    }
    // A day with no events may be a mistyped one, and no rollback lowers the highest stamp.
    const std::optional<Timestamp> own_stamp =
        day && input.events > 0 ? EndOf(*day) : input.last_delivery;
    staged.stamp = std::max(own_stamp, ledger.highest_stamp).value_or(Timestamp());
    for (const auto& [name, days] : input.days_of_wiki) {
      const std::string wiki(name);
      if (ledger.wikis.try_emplace(wiki).second) ledger.first_days[wiki] = days.first;
      if (ledger.first_days.contains(wiki))
        ledger.first_days[wiki] = std::min(ledger.first_days[wiki], days.first);
    }
    if (input.events > 0) ledger.implicit_groups = ledger_.implicit_groups;
    for (const store::Coverage& period : coverage) ledger.Cover(period);
    store::UpdateNamespaces(staged, {.given = namespaces_});
    buffer_.ApplyTo(staged, day);
    if (day) UncoverLostRevisions(staged, *day);
    if (request_.amend) request_.amend(staged);
    unknown_namespaces_.insert_range(staged.unknown_namespaces);
    latest_ledger_ = ledger;
  }

  // They may be of an earlier day, which then stops being complete.
  void UncoverLostRevisions(store::StagedRun& staged, Day day) {
    evidence_.mentions[day].NoteAwaited(day, staged);
    for (const auto& [of_day, reason] : UncoverAwaited(staged)) {
      if (!std::ranges::contains(reasons_[of_day], reason)) reasons_[of_day].push_back(reason);
    }
  }

  void ReportCompleteness() {
    const store::Completeness completeness(latest_ledger_, request_.wikis);
    const auto is_complete = [&](Day day) {
      return completeness.MissingStreams(day, request_.required_streams).empty();
    };
    for (IngestRun& run : report_.runs) run.is_complete = is_complete(*run.day);
    for (const auto& [missing, streams] : report_.gaps) {
      if (request_.allow_missing_hours) continue;
      reasons_[missing.day].push_back(fmt::format(
          "{}{} lacks {} (--allow-missing-hours accepts that)", missing.table,
          missing.datacenter.empty() ? "" : "/datacenter=" + missing.datacenter,
          missing.hours.size() == 24 ? "every hour"
                                     : fmt::format("hour {}", fmt::join(missing.hours, ", "))));
    }
    std::erase_if(reasons_,
                  [&](const auto& day) { return day.second.empty() || is_complete(day.first); });
    if (reasons_.empty()) return;
    std::string text;
    for (const auto& [day, reasons] : reasons_ | std::views::take(kDaysExplained)) {
      text += fmt::format("{} is not complete: {}.\n", FormatDay(day), fmt::join(reasons, "; "));
    }
    if (reasons_.size() > kDaysExplained) {
      text += fmt::format("Nor are {} more days.\n", reasons_.size() - kDaysExplained);
    }
    Warn(
        text +
        "Ingest a day again once its events are all there. Leave a stream that you do not have out "
        "of --streams; pass --assume-complete if you know that nothing is missing.");
  }

  const store::Workspace& workspace_;
  const IngestRequest& request_;
  store::Writer writer_;
  store::Ledger ledger_;  // As the events were read under.
  store::Ledger latest_ledger_;
  model::NamespaceMap namespaces_;  // Those given.
  store::EventBuffer buffer_;
  Evidence evidence_;
  std::map<Day, std::vector<std::string>> reasons_;  // Why a day may not be complete.
  store::Wikis unknown_namespaces_;
  IngestReport report_;
};

}  // namespace

IngestReport Ingest(const store::Workspace& workspace, const IngestRequest& request) {
  if (request.days && EndOf(request.days->last) > workspace.runtime.now()) {
    throw NotYet(
        "{} is not over yet (days are in UTC), so it cannot be marked complete; name no days to "
        "take its events so far",
        FormatDay(request.days->last));
  }
  for (const std::string& path : request.paths) {
    if (request.require_complete && !io::Exists(path)) {
      throw NotYet("{}: no such file or folder; has the day landed?", path);
    }
  }
  return IngestJob(workspace, request).Run();
}

}  // namespace mwhist::load
