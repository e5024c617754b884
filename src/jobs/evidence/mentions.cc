#include "jobs/evidence/mentions.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace mwhist::jobs {
namespace {

constexpr std::size_t kMostMentions = 20'000;
constexpr int kMostHalvings = 32;
constexpr std::chrono::days kRecent{2};
// The shares of mentioned revisions that have no event when nothing is lost, generously.
// Protections leave such revisions, which become parents but seldom get tags.
constexpr double kUsualShareOfTagged = 0.01;
constexpr double kUsualShareOfParents = 0.03;

bool IsTooMany(const LostRevisions& found) {
  const double usual = static_cast<double>(found.mentioned) *
                       (found.by_tags ? kUsualShareOfTagged : kUsualShareOfParents);
  return static_cast<double>(found.lost) > (found.by_tags ? 2 : 3) + usual + (3 * std::sqrt(usual));
}

// Where the wiki's edits are said to be all in, and no operator has vouched for that.
Periods ClaimedPeriods(const store::Ledger& ledger, std::string_view wiki) {
  Periods claimed;
  Periods exempt = {{.until = ledger.BaselineOf(wiki)
                                  .transform([](Month month) { return EndOf(month); })
                                  .value_or(kLongAgo)}};
  for (const store::Coverage& period : ledger.coverage) {
    if (!period.IsFor(wiki) || !period.streams.contains(model::Stream::kPageChange)) continue;
    (period.is_vouched ? exempt : claimed).push_back(period.period());
  }
  exempt.append_range(Without(Period(), std::move(claimed)));
  return Without(Period(), std::move(exempt));
}

}  // namespace

bool Mentions::IsSampled(std::int64_t id) const {
  return std::countl_zero(static_cast<std::uint64_t>(id) * 0x9E3779B97F4A7C15U) >= halvings_;
}

void Mentions::Add(std::string_view wiki, const model::Event& event) {
  const auto add = [&](std::optional<std::int64_t> id, std::optional<Timestamp> time,
                       bool by_tags) {
    if (id > 0 && time > event.delivered - kRecent) Keep(wiki, {*id, by_tags, *time});
  };
  if (const auto* tags = std::get_if<model::TagsChange>(&event.change)) {
    add(tags->revision_id, tags->revision_time, true);
  } else if (const auto* page = std::get_if<model::PageChange>(&event.change)) {
    if (page->kind != model::PageChange::Kind::kEdit) return;
    add(page->prior_revision.id, page->prior_revision.time, false);
  }
}

void Mentions::Keep(std::string_view wiki, const Mention& mention) {
  if (!IsSampled(mention.id)) return;
  auto found = by_wiki_.find(wiki);
  if (found == by_wiki_.end()) found = by_wiki_.try_emplace(std::string(wiki)).first;
  found->second.push_back(mention);
  if (++size_ > 2 * kMostMentions) Resample();
}

// The outcome depends on the set of mentions alone, and so not on the threads.
void Mentions::Resample() {
  for (;; ++halvings_) {
    size_ = 0;
    for (auto& [wiki, mentions] : by_wiki_) {
      std::erase_if(mentions, [&](const Mention& mention) { return !IsSampled(mention.id); });
      std::ranges::sort(mentions);
      mentions.erase(std::ranges::unique(mentions).begin(), mentions.end());
      size_ += mentions.size();
    }
    if (size_ <= kMostMentions || halvings_ == kMostHalvings) return;
  }
}

void Mentions::Merge(const Mentions& other) {
  halvings_ = std::max(halvings_, other.halvings_);
  for (const auto& [wiki, mentions] : other.by_wiki_) by_wiki_[wiki].append_range(mentions);
  Resample();
}

std::vector<LostRevisions> Mentions::FindLost(const store::Edit& edit) const {
  std::map<std::pair<Day, bool>, LostRevisions> by_day;
  for (const auto& [wiki, mentions] : by_wiki_) {
    const Periods claimed = ClaimedPeriods(edit.ledger, wiki);
    const std::unique_ptr<model::WikiPast> past = edit.index.PastOf(wiki);
    for (const auto& [id, by_tags, time] : mentions) {
      if (std::ranges::none_of(claimed, [&](Period period) { return period.Holds(time); }))
        continue;
      LostRevisions& found =
          by_day.try_emplace({DayOf(time), by_tags}, LostRevisions{kNever}).first->second;
      found.by_tags = by_tags;
      ++found.mentioned;
      const model::Key key = model::Key::OfRevision(id);
      if (past->Find(key) && !OriginOf(key, time, *past).recovered) continue;
      ++found.lost;
      found.wikis.insert(wiki);
      found.period = Hull(found.period, {time, time + std::chrono::seconds(1)});
    }
  }
  std::vector<LostRevisions> lost;
  for (auto& [day, found] : by_day) {
    if (IsTooMany(found)) lost.push_back(std::move(found));
  }
  return lost;
}

}  // namespace mwhist::jobs
