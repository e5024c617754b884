#include "load/event_loader.h"

#include <fmt/ranges.h>

#include "store/run/namespaces.h"
#include "store/table/companion.h"
#include "store/table/sites.h"

namespace mwhist::load {
namespace {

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

}  // namespace

EventLoader::EventLoader(const store::Workspace& workspace, std::string job,
                         const std::vector<std::string>& implicit_groups,
                         const std::vector<std::string>& namespace_paths,
                         std::optional<store::HistoryTable> table)
    : writer_(workspace, std::move(job), std::move(table)), buffer_(workspace.runtime) {
  if (writer_.table()) ledger_ = writer_.table()->ledger;
  SettleImplicitGroups(implicit_groups, writer_.table(), ledger_);
  if (ledger_.implicit_groups) implicit_groups_.assign_range(*ledger_.implicit_groups);
  namespaces_ = sources::ReadNamespaces(namespace_paths);
  for (int i = 0; i < workspace.runtime.threads; ++i) routers_.emplace_back(*this, i);
}

const model::WikiSettings* EventLoader::EventRouter::Open(std::string_view name,
                                                          Timestamp delivered, Day day) {
  auto found = wikis_.find(name);
  if (found == wikis_.end()) {
    const auto end = loader_.ledger_.BaselineEnd(name);
    found = wikis_.emplace(name, Wiki{{end, loader_.implicit_groups_}}).first;
  }
  Wiki& wiki = found->second;
  if (wiki.settings.Covers(delivered)) return nullptr;
  if (std::exchange(wiki.day, day) != day || wiki.partition == nullptr) {
    wiki.partition = &loader_.buffer_.PartitionFor(worker_, day, name);
  }
  to_ = wiki.partition;
  ++to_->events;
  to_->last_delivery = std::max(to_->last_delivery, delivered);
  return &wiki.settings;
}

std::size_t EventLoader::EventRouter::PlaceOfRecent(std::int64_t revision_id) const {
  const std::uint64_t of_wiki = (reinterpret_cast<std::uintptr_t>(to_) * 0x9e3779b97f4a7c15) >> 32;
  return (of_wiki + static_cast<std::uint64_t>(revision_id)) % kRecentRevisions;
}

void EventLoader::EventRouter::Add(const model::CandidateRow& row) {
  loader_.buffer_.Add(worker_, *to_, row);
  const model::Key key = row.summary.key;
  if (key.is_revision() && !row.origin.recovered && row.origin.reading == model::Reading::kNone) {
    recent_[PlaceOfRecent(key.low)] = {to_, key.low, row.origin.delivered};
  }
}

bool EventLoader::EventRouter::HasOwnEvent(std::int64_t revision_id, Timestamp time) const {
  const RecentRevision& recent = recent_[PlaceOfRecent(revision_id)];
  return recent.partition == to_ && recent.id == revision_id && recent.delivered >= time;
}

bool EventLoader::EventRouter::Add(const model::Event& event, Day day) {
  const model::WikiSettings* wiki = Open(model::WikiOf(event), event.delivered, day);
  if (wiki != nullptr) deriver_.Derive(event, *wiki, *this);
  return wiki != nullptr;
}

bool EventLoader::EventRouter::Add(const model::RebuiltRow& row, Timestamp read_at) {
  Assert(row.row.wiki_id.has_value(), "a reading names its wiki");
  const model::WikiSettings* wiki = Open(*row.row.wiki_id, read_at, DayOf(read_at));
  if (wiki != nullptr) deriver_.Derive(row, read_at, *wiki, *this);
  return wiki != nullptr;
}

store::RunOutcome EventLoader::Commit(std::optional<Day> day,
                                      const std::function<void(store::StagedRun&)>& record) {
  const auto build = [&](store::StagedRun& staged) {
    Stage(staged, day);
    record(staged);
  };
  return writer_.Run({.period = day ? FormatDay(*day) : "", .build = build});
}

void EventLoader::Stage(store::StagedRun& staged, std::optional<Day> day) {
  const store::EventBuffer::Summary input = buffer_.Summarize(day);
  store::Ledger& ledger = staged.ledger;
  for (const auto& [wiki, baseline] : ledger_.wikis) {
    if (ledger.BaselineEnd(wiki) == baseline) continue;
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
  store::UpdateNamespaces(staged, {.given = namespaces_.content});
  store::RecordSites(namespaces_.sites, staged.base, staged.companion);
  buffer_.ApplyTo(staged, day);
  for (const std::string& wiki : staged.unknown_namespaces) {
    if (!warned_of_.insert(wiki).second) continue;
    staged.runtime.reporter->Warn(fmt::format(
        "{} has namespaces that neither its baseline nor a namespace map tells of, so some rows "
        "have a NULL page_namespace_is_content_historical; give a later run --namespaces to fill "
        "it",
        wiki));
  }
}

}  // namespace mwhist::load
