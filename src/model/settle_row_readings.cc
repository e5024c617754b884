// A page or user reading has a row unless an event tells of the same thing. The patch log keeps it
// either way, as a nearer reading may yet take that event from it.

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "model/planner.h"
#include "model/row_codec.h"

namespace mwhist::model {
namespace {

// An event's time and its log entry's are separate readings of the clock.
constexpr std::chrono::seconds kMostClockDifference{5};

// What matching looks at in a row from an event.
struct ToldEvent {
  Timestamp time;
  std::int64_t move_revision_id = 0;

  auto operator<=>(const ToldEvent&) const = default;
};

struct RowReading {
  const CandidateRow* candidate = nullptr;  // The best of its key.
  SubjectId subject = 0;
  std::string_view meta_id;
  bool is_creation = false;
  bool is_new = false;
  std::optional<bool> has_row;  // Unset unless its subject has been matched again.

  static RowReading Of(const CandidateRow& candidate) {
    const Row row = DecodeRow(candidate.row);
    return {&candidate, SubjectIdOf(row), row.event_meta_id.value_or(""),
            row.event_type.value_or("").starts_with("create")};
  }

  // How far the event is from being the same thing. Nothing if it cannot be.
  std::optional<Timestamp::duration> DistanceTo(const ToldEvent& event) const {
    const std::int64_t revision_id = candidate->origin.move_revision_id;
    if (revision_id != 0 && event.move_revision_id != 0) {
      if (revision_id != event.move_revision_id) return std::nullopt;
      return Timestamp::duration::min();
    }
    const Timestamp::duration distance = std::chrono::abs(event.time - candidate->summary.time);
    // A page or an account is created only once.
    if (distance > kMostClockDifference && !is_creation) return std::nullopt;
    return distance;
  }
};

// One to one, the nearest pairs first.
void MatchReadings(std::vector<RowReading*> readings, std::vector<ToldEvent> events) {
  std::ranges::sort(readings, {}, [](const RowReading* reading) {
    return std::pair(reading->candidate->summary.time, reading->meta_id);
  });
  std::ranges::sort(events);
  std::vector<std::tuple<Timestamp::duration, std::size_t, std::size_t>> pairs;
  for (std::size_t reading = 0; reading < readings.size(); ++reading) {
    readings[reading]->has_row = true;
    for (std::size_t event = 0; event < events.size(); ++event) {
      if (const auto distance = readings[reading]->DistanceTo(events[event])) {
        pairs.emplace_back(*distance, reading, event);
      }
    }
  }
  std::ranges::sort(pairs);
  std::vector<bool> is_taken(events.size());
  for (const auto& [distance, reading, event] : pairs) {
    if (is_taken[event] || readings[reading]->has_row == false) continue;
    is_taken[event] = true;
    readings[reading]->has_row = false;
  }
}

class RowReadingSettler {
 public:
  explicit RowReadingSettler(Planner& planner) : planner_(planner), past_(planner.wiki.past) {}

  void Run(std::span<const CandidateRow> candidates) {
    TakeReadings(candidates);
    TakeEvents();
    for (auto& [subject, news] : subjects_) Match(subject, news);

    std::deque<Change>& changes = planner_.plan.changes;
    std::vector<Change> more;
    for (const auto& [key, reading] : readings_) {
      if (const std::optional<Change> change = ChangeFor(key, reading)) more.push_back(*change);
    }
    std::ranges::inplace_merge(changes, changes.insert_range(changes.end(), more), {},
                               &Change::key);
  }

 private:
  struct SubjectNews {
    std::set<Key> readings;
    std::vector<ToldEvent> events;
  };

  // With no candidate if the key has no reading.
  RowReading& ReadingOf(Key key) {
    const auto [found, is_new] = readings_.try_emplace(key);
    RowReading& best = found->second;
    if (!is_new) return best;
    for (const LogEntry& entry : past_.LogEntries(LogEntryKind::kRowReading, key)) {
      Decoder payload(planner_.plan.text.Keep(entry.payload));
      const CandidateRow logged = CandidateRow::Decode(payload);
      if (best.candidate == nullptr || Outranks(logged.origin, best.candidate->origin)) {
        best = RowReading::Of(planner_.plan.candidates.emplace_back(logged));
      }
    }
    return best;
  }

  void TakeReadings(std::span<const CandidateRow> candidates) {
    std::vector<const CandidateRow*> given;
    for (const CandidateRow& candidate : candidates) {
      if (candidate.origin.reading == Reading::kPageOrUser) given.push_back(&candidate);
    }
    std::ranges::sort(given, [](const CandidateRow* a, const CandidateRow* b) {
      if (a->summary.key != b->summary.key) return a->summary.key < b->summary.key;
      if (Outranks(a->origin, b->origin)) return true;
      // After a reconcile, the row that it took out is longer than the patch log's copy.
      return !Outranks(b->origin, a->origin) && a->row.size() > b->row.size();
    });
    for (const CandidateRow* candidate : given) {
      RowReading& best = ReadingOf(candidate->summary.key);
      if (best.candidate != nullptr) {
        if (!Outranks(candidate->origin, best.candidate->origin)) continue;
        subjects_.try_emplace(best.subject);
      }
      best = RowReading::Of(*candidate);
      best.is_new = true;
      subjects_[best.subject].readings.insert(candidate->summary.key);
      Log(best);
    }
  }

  void Log(const RowReading& reading) {
    Arena text;
    Row row = DecodeRow(reading.candidate->row);
    row.row_update_dt.reset();
    const LogEntry whole = RunnerUp(AsCandidate(row, reading.candidate->origin, text), text);
    planner_.Log(LogEntryKind::kRowReading, whole.subject, whole.delivered, whole.payload);
    std::string payload;
    Encoder out(payload);
    out.Signed(whole.subject.high);
    out.Signed(whole.subject.low);
    planner_.Log(LogEntryKind::kReadingOfSubject, Key::OfDigest(reading.subject), {}, payload);
  }

  std::span<const LogEntry> LoggedFor(SubjectId subject) {
    return past_.LogEntries(LogEntryKind::kReadingOfSubject, Key::OfDigest(subject));
  }

  // The plan's new page and user rows, of the subjects that have readings.
  void TakeEvents() {
    if (subjects_.empty() && !past_.MayHaveLogEntries(LogEntryKind::kReadingOfSubject)) return;
    std::vector<std::pair<SubjectId, ToldEvent>> events;
    for (const Change& change : planner_.plan.changes | std::views::reverse) {
      if (change.key.is_revision()) break;
      const CandidateRow& row = *change.candidate;
      events.emplace_back(SubjectIdOf(DecodeRow(row.row)),
                          ToldEvent{row.summary.time, row.origin.move_revision_id});
    }
    std::ranges::sort(events);
    for (const auto& [subject, event] : events) {
      if (subjects_.contains(subject) || !LoggedFor(subject).empty()) {
        subjects_[subject].events.push_back(event);
      }
    }
  }

  void Match(SubjectId subject, SubjectNews& news) {
    for (const LogEntry& entry : LoggedFor(subject)) {
      Decoder payload(entry.payload);
      news.readings.insert(Key{.high = payload.Signed(), .low = payload.Signed()});
    }
    for (const Key key : past_.RowsAbout(subject)) {
      if (news.readings.contains(key) || planner_.Find(key) != nullptr) continue;
      const Timestamp time = past_.Find(key).value().place.time;
      news.events.push_back({time, OriginOf(key, time, past_).move_revision_id});
    }
    std::vector<RowReading*> readings;
    for (const Key key : news.readings) {
      RowReading& reading = ReadingOf(key);
      if (reading.candidate != nullptr && reading.subject == subject) readings.push_back(&reading);
    }
    MatchReadings(std::move(readings), std::move(news.events));
  }

  std::optional<Change> ChangeFor(Key key, const RowReading& reading) {
    if (!reading.has_row.has_value() || planner_.Find(key) != nullptr) return std::nullopt;
    Change change = {.key = key};
    if (const std::optional<StoredRow> stored = past_.Find(key)) change.stored = stored->place;
    if (reading.has_row == false) {
      change.removes = true;
      return change.stored ? std::optional(change) : std::nullopt;
    }
    if (change.stored && !reading.is_new) return std::nullopt;
    change.candidate = reading.candidate;
    planner_.LogOrigin(reading.candidate->summary, reading.candidate->origin);
    return change;
  }

  Planner& planner_;
  WikiPast& past_;
  std::map<Key, RowReading> readings_;
  std::map<SubjectId, SubjectNews> subjects_;  // Those to be matched again.
};

}  // namespace

void SettleRowReadings(std::span<const CandidateRow> candidates, Planner& planner) {
  RowReadingSettler(planner).Run(candidates);
}

}  // namespace mwhist::model
