#include "model/deletions.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace mwhist::model {

// Takes one revision from turn to turn.
class Deletions::Tracer {
 public:
  Tracer(Deletions& all, const Place& origin) : all_(all), time_(origin.time) {
    where_.page_id = origin.page_id;
  }

  // The last reading of the live revision tells where it was, whatever came before.
  Whereabouts Run(bool from_snapshot, std::span<const RevisionReading> readings) {
    const auto live = std::ranges::find_last(readings, false, &RevisionReading::is_deleted);
    if (!live.empty()) {
      Read(live.front());
      readings = {live.begin() + 1, live.end()};
    } else if (from_snapshot && where_.page_id) {
      title_ = all_.past_.TitleDeletedInBaseline(*where_.page_id);
    }
    // These count even if it has left that page by then, so that none is ever taken back.
    std::ranges::for_each(LaterOnPage(), [&](const Turn& turn) { NoteSuppression(turn); });
    for (const RevisionReading& reading : readings) {
      TakeTurnsUntil(TurnOf(reading));
      Read(reading);
    }
    TakeTurnsUntil({.time = Timestamp::max()});
    return where_;
  }

 private:
  static Turn TurnOf(const RevisionReading& reading) {
    return {.time = reading.read_at, .delivered = reading.read_at, .is_reading = true};
  }

  std::span<const Turn> Later(std::span<const Turn> turns) const {
    return {std::ranges::upper_bound(turns, last_), turns.end()};
  }

  // Without those from before the revision was made.
  std::span<const Turn> LaterOnPage() {
    if (!where_.page_id) return {};
    const std::span<const Turn> turns = Later(all_.OfPage(*where_.page_id));
    return {std::ranges::lower_bound(turns, time_, {}, &Turn::time), turns.end()};
  }

  void TakeTurnsUntil(const Turn& end) {
    while (true) {
      Turn next = end;
      for (const auto turns : {LaterOnPage(), Later(all_.RestorationsOf(title_))}) {
        if (!turns.empty()) next = std::min(next, turns.front());
      }
      if (next == end) return;
      last_ = next;
      next.deletes ? Delete(next) : Restore(next);
    }
  }

  void Delete(const Turn& deletion) {
    where_.deletion = {deletion.delivered, true, true};
    title_ = deletion.title;
    NoteSuppression(deletion);
    // A history merge deletes one page and restores another under its title, often in one second.
    // Only the ids of the wiki's log can tell that it was the other way round.
    for (const Turn& restoration :
         std::ranges::equal_range(all_.RestorationsOf(title_), deletion.time, {}, &Turn::time)) {
      const bool is_known = restoration.log_id != 0 && deletion.log_id != 0;
      if (restoration < deletion && restoration.page_id != deletion.page_id && !is_known) {
        return Restore(restoration);
      }
    }
  }

  void Restore(const Turn& restoration) {
    where_.deletion = {restoration.delivered, false, false};
    title_ = kUnknownTitle;
    MoveTo(restoration.page_id);
  }

  void Read(const RevisionReading& reading) {
    last_ = TurnOf(reading);
    std::optional<bool> page_is_deleted = reading.page_is_deleted;
    if (where_.deletion && where_.deletion->page_is_deleted.has_value()) {
      page_is_deleted = page_is_deleted.value_or(true);
    }
    where_.deletion = {reading.read_at, reading.is_deleted, page_is_deleted};
    if (reading.page_id) MoveTo(*reading.page_id);
  }

  void MoveTo(std::int64_t page_id) {
    if (std::exchange(where_.page_id, page_id) != page_id) where_.has_moved = true;
  }

  void NoteSuppression(const Turn& turn) {
    if (turn.suppresses) {
      where_.suppressed = std::max(where_.suppressed, std::optional(turn.delivered));
    }
  }

  Deletions& all_;
  Timestamp time_;  // The revision's.
  Whereabouts where_;
  TitleId title_ = kUnknownTitle;  // That under which it is filed.
  Turn last_ = {.time = Timestamp::min()};
};

LogEntry PageOfTitle(TitleId title, std::int64_t page_id, Arena& arena) {
  std::string payload;
  Encoder(payload).Signed(page_id);
  return {LogEntryKind::kPageOfTitle, Key::OfDigest(title), {}, arena.Keep(payload)};
}

// Every distinct one is logged: one that comes earlier by its date may outlive the others.
Deletions::Deletions(std::span<const LogEntry> entries, Planner& planner)
    : past_(planner.wiki.past) {
  std::vector<const LogEntry*> given;
  for (const LogEntry& entry : entries) {
    if (entry.kind == LogEntryKind::kDeletion) given.push_back(&entry);
  }
  std::ranges::sort(given, {}, &LogEntry::subject);
  for (const LogEntry* entry : given) {
    const Turn turn = TurnOf(*entry);
    if (std::ranges::binary_search(OfPage(turn.page_id), turn)) continue;
    std::vector<Turn>& turns = of_page_[turn.page_id];
    turns.insert(std::ranges::upper_bound(turns, turn), turn);
    concerned_.insert(turn.page_id);
    planner.plan.log.push_back(*entry);
    if (turn.title != kUnknownTitle && PagesOf(turn.title).insert(turn.page_id).second) {
      planner.plan.log.push_back(PageOfTitle(turn.title, turn.page_id, planner.plan.text));
    }
  }
  FollowTitles();
}

Whereabouts Deletions::Trace(const Place& origin, bool from_snapshot,
                             std::span<const RevisionReading> readings) {
  return Tracer(*this, origin).Run(from_snapshot, readings);
}

Deletions::Turn Deletions::TurnOf(const LogEntry& entry) {
  const Deletion deletion = Deletion::Of(entry);
  return {.time = deletion.time,
          .delivered = deletion.delivered,
          .log_id = deletion.log_id,
          .deletes = deletion.deleted,
          .page_id = entry.subject.low,
          .title = deletion.title,
          .suppresses = deletion.suppresses};
}

std::span<const Deletions::Turn> Deletions::OfPage(std::int64_t page_id) {
  if (const auto found = of_page_.find(page_id); found != of_page_.end()) return found->second;
  const auto logged = past_.LogEntries(LogEntryKind::kDeletion, Key::OfPage(page_id));
  if (logged.empty()) return {};
  std::vector<Turn>& turns = of_page_[page_id];
  turns.assign_range(logged | std::views::transform(TurnOf));
  std::ranges::sort(turns);
  return turns;
}

std::set<std::int64_t>& Deletions::PagesOf(TitleId title) {
  const auto [found, is_new] = pages_of_title_.try_emplace(title);
  if (!is_new) return found->second;
  for (const LogEntry& entry : past_.LogEntries(LogEntryKind::kPageOfTitle, Key::OfDigest(title))) {
    found->second.insert(Decoder(entry.payload).Signed());
  }
  return found->second;
}

std::span<const Deletions::Turn> Deletions::RestorationsOf(TitleId title) {
  if (title == kUnknownTitle) return {};
  const auto [found, is_new] = restorations_of_title_.try_emplace(title);
  std::vector<Turn>& restorations = found->second;
  if (!is_new) return restorations;
  for (const std::int64_t page_id : PagesOf(title)) {
    std::ranges::copy_if(OfPage(page_id), std::back_inserter(restorations),
                         [&](const Turn& turn) { return !turn.deletes && turn.title == title; });
  }
  std::ranges::sort(restorations);
  return restorations;
}

// From the pages with news, through every title with a restoration, to its other pages.
void Deletions::FollowTitles() {
  std::vector<std::int64_t> unvisited(std::from_range, concerned_);
  std::set<TitleId> visited;
  const auto follow = [&](TitleId title) {
    if (RestorationsOf(title).empty() || !visited.insert(title).second) return;
    std::set<std::int64_t> pages = PagesOf(title);
    for (const std::int64_t page_id : past_.PagesDeletedInBaseline(title)) {
      if (past_.TitleDeletedInBaseline(page_id) == title) pages.insert(page_id);
    }
    if (pages.size() == 1) return;
    for (const std::int64_t page_id : pages) {
      joined_.insert(page_id);
      if (concerned_.insert(page_id).second) unvisited.push_back(page_id);
    }
  };
  while (!unvisited.empty()) {
    const std::int64_t page_id = unvisited.back();
    unvisited.pop_back();
    follow(past_.TitleDeletedInBaseline(page_id));
    for (const Turn& turn : OfPage(page_id)) follow(turn.title);
  }
}

}  // namespace mwhist::model
