#include "store/table/completeness.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/unknown_name.h"

namespace mwhist::store {
namespace {

// Real names, such as dewiki and enwiki, differ in little.
constexpr std::size_t kLettersPerSlipInWiki = 8;

// The streams' names, with the periods where they lack only part of the day.
std::string DescribeMissing(const Completeness& completeness, Day day, const Streams& missing) {
  for (const Period& doubt : completeness.doubts()) {
    if (doubt.Overlaps(Period::Of(day))) return "the snapshot's rows " + Describe(doubt);
  }
  std::vector<std::string> parts;
  for (Hole& hole : completeness.Holes(Period::Of(day))) {
    std::erase_if(hole.streams, [&](model::Stream stream) { return !missing.contains(stream); });
    if (hole.streams.empty()) continue;
    parts.push_back(hole.from == day && hole.until == EndOf(day)
                        ? fmt::format("{}", fmt::join(NamesOf(hole.streams), ", "))
                        : Describe(hole));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace

std::string Describe(const Hole& hole) {
  return fmt::format("{} {}", fmt::join(NamesOf(hole.streams), ", "),
                     Describe(Period{hole.from, hole.until}));
}

Completeness::Completeness(const Ledger& ledger, const Wikis& wikis) {
  if (wikis.empty()) AddAllWikis(ledger);
  for (const std::string& wiki : wikis) {
    if (ledger.wikis.contains(wiki)) {
      AddWiki(ledger, wiki, kLongAgo, kLongAgo);
    } else {
      Add(Group());
      reconciled_until_ = kLongAgo;
    }
  }
  doubts_ = Merged(std::move(doubts_));
  for (const auto& [from, until] : doubts_) {
    tracked_ = Hull(tracked_, {from, std::chrono::ceil<std::chrono::days>(until)});
  }
}

void Completeness::AddAllWikis(const Ledger& ledger) {
  // Canaries alone can cover a day before the table has any wiki.
  if (ledger.wikis.empty()) return AddWiki(ledger, "", kLongAgo, kLongAgo);
  Timestamp oldest_end = kFarAhead;
  Timestamp earliest_day = kFarAhead;
  for (const auto& [wiki, baseline] : ledger.wikis) {
    if (baseline) oldest_end = std::min(oldest_end, *baseline);
  }
  for (const auto& [wiki, day] : ledger.first_days)
    earliest_day = std::min<Timestamp>(earliest_day, day);
  const bool has_baseline = oldest_end != kFarAhead;
  // With no baseline at all, nothing is known of the time before the earliest wiki's events.
  const Timestamp start = has_baseline ? oldest_end : kLongAgo;
  for (const auto& [wiki, baseline] : ledger.wikis) {
    const auto first = ledger.first_days.find(wiki);
    const bool is_newcomer =
        first != ledger.first_days.end() && (has_baseline || first->second > earliest_day);
    const Timestamp counts_from = is_newcomer ? first->second : start;
    AddWiki(ledger, wiki, counts_from, std::max(counts_from, start));
  }
}

void Completeness::AddWiki(const Ledger& ledger, std::string_view wiki, Timestamp has_events_from,
                           Timestamp needs_events_from) {
  if (const std::optional<Timestamp> end = ledger.BaselineEnd(wiki)) {
    has_events_from = needs_events_from = *end;
    known_until_ = std::max(known_until_, end);
    tracked_.from = std::min(tracked_.from, *end);
  } else if (const auto first = ledger.first_days.find(wiki); first != ledger.first_days.end()) {
    tracked_.from = std::min<Timestamp>(tracked_.from, first->second);
  }
  reconciled_until_ = std::min(reconciled_until_, has_events_from);
  Group group{needs_events_from};
  if (const auto found = ledger.doubts.find(wiki); found != ledger.doubts.end()) {
    group.doubts = found->second;
  }
  for (const Coverage& period : ledger.coverage) {
    if (period.IsFor(wiki)) group.coverage.push_back(&period);
  }
  Add(std::move(group));
}

void Completeness::Add(Group group) {
  const auto is_alike = [&](const Group& other) {
    return other.needs_events_from == group.needs_events_from && other.doubts == group.doubts &&
           other.coverage == group.coverage;
  };
  if (std::ranges::any_of(groups_, is_alike)) return;
  model::PerStream<Periods> covered;
  for (const Coverage* period : group.coverage) {
    for (const model::Stream stream : period->streams) covered[stream].push_back(period->period());
    tracked_ = Hull(tracked_, period->period());
    covered_until_ = std::max(covered_until_, std::optional(period->until));
    if (period->streams.contains(model::Stream::kPageChange)) {
      known_until_ = std::max(known_until_, std::optional(period->until));
    }
  }
  // Events make up for no doubt: the baseline has replaced their rows.
  for (const model::Stream stream : model::kStreams) {
    group.holes[stream] = Without({.from = group.needs_events_from}, covered[stream]);
    group.holes[stream].append_range(group.doubts);
  }
  doubts_.append_range(group.doubts);
  groups_.push_back(std::move(group));
}

Periods Completeness::Holes(Period period, model::Stream stream) const {
  Periods holes;
  for (const Group& group : groups_) holes.append_range(group.holes[stream]);
  return Within(std::move(holes), period);
}

std::vector<Hole> Completeness::Holes(Period period) const {
  std::map<Period, Streams> found;
  for (const model::Stream stream : model::kStreams) {
    for (const Period& hole : Holes(period, stream)) found[hole].insert(stream);
  }
  std::vector<Hole> holes;
  holes.reserve(found.size());
  for (const auto& [hole, streams] : found) holes.push_back({hole.from, hole.until, streams});
  return holes;
}

Streams Completeness::MissingStreams(Day day, const std::optional<Streams>& required) const {
  const auto meets_day = [&](Period period) { return period.Overlaps(Period::Of(day)); };
  Streams missing;
  for (const Group& group : groups_) {
    std::vector<Streams> demands = {required.value_or(AllStreams())};
    for (const Coverage* period : group.coverage) {
      if (required || !meets_day(period->period())) continue;
      // A run of one other stream says nothing of what a day needs.
      demands.emplace_back(period->required).insert(model::Stream::kPageChange);
    }
    for (Streams& demand : demands) {
      std::erase_if(demand, [&](model::Stream stream) {
        return std::ranges::none_of(group.holes[stream], meets_day);
      });
    }
    missing.insert_range(std::ranges::min(demands, {}, &Streams::size));
  }
  return missing;
}

DayState Completeness::StateOf(Day day) const {
  if (!MissingStreams(day).empty()) {
    return EndOf(day) > known_until_.value_or(kLongAgo) ? DayState::kFresh : DayState::kGap;
  }
  return EndOf(day) <= reconciled_until_ ? DayState::kReconciled : DayState::kComplete;
}

void RefuseMisspeltWikis(const Wikis& wikis, const std::vector<std::string>& known,
                         std::string_view remedy) {
  for (const std::string& wiki : wikis) {
    if (std::ranges::contains(known, wiki)) continue;
    const std::vector<std::string> nearest = NearestNames(wiki, known, kLettersPerSlipInWiki);
    if (!nearest.empty())
      throw UsageError("{} {}", UnknownName("wiki", wiki, nearest).what(), remedy);
  }
}

std::string LackOfWikis(const Ledger& ledger, const Wikis& wikis) {
  for (const std::string& wiki : wikis) {
    if (!ledger.wikis.contains(wiki)) return fmt::format("the table has no wiki {}", wiki);
  }
  return {};
}

std::string LackOfDays(const Ledger& ledger, const Wikis& wikis, std::pair<Day, Day> days,
                       const std::optional<Streams>& required) {
  if (std::string wiki = LackOfWikis(ledger, wikis); !wiki.empty()) return wiki;
  const Completeness completeness(ledger, wikis);
  for (Day day = days.first; day <= days.second; ++day) {
    const Streams missing = completeness.MissingStreams(day, required);
    if (missing.empty()) continue;
    return fmt::format("{} is not complete for {}: it lacks {}", FormatDay(day),
                       wikis.empty() ? "all wikis" : fmt::format("{}", fmt::join(wikis, ", ")),
                       DescribeMissing(completeness, day, missing));
  }
  return {};
}

}  // namespace mwhist::store
