#include "load/ingest/mentions.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

namespace mwhist::load {
namespace {

constexpr std::size_t kMostMentions = 20'000;
constexpr int kMostHalvings = 32;
constexpr std::chrono::days kRecent{2};
// The shares of mentioned revisions that have no event when nothing is lost, generously.
// Protections leave such revisions, which become parents but seldom get tags.
constexpr double kUsualShareOfTagged = 0.01;
constexpr double kUsualShareOfParents = 0.03;

// Bounds on what the ledger keeps.
constexpr std::size_t kMostAwaitedRevisions = 200;
constexpr std::size_t kMostAwaitedSamples = 40;

bool AreTooMany(const store::AwaitedRevisions& sample, bool by_tags) {
  const double usual = static_cast<double>(sample.sample_size) *
                       (by_tags ? kUsualShareOfTagged : kUsualShareOfParents);
  return static_cast<double>(sample.revisions.size()) >
         (by_tags ? 2 : 3) + usual + (3 * std::sqrt(usual));
}

void Thin(store::AwaitedRevisions& sample) {
  const auto step =
      static_cast<std::int64_t>(1 + (sample.revisions.size() / kMostAwaitedRevisions));
  sample.revisions = std::ranges::to<std::vector>(sample.revisions | std::views::stride(step));
  sample.sample_size /= step;
}

bool IsInBaseline(const store::Ledger& ledger, std::string_view wiki, Timestamp time) {
  return ledger.BaselineEnd(wiki) > time;
}

// Cheapest for revisions in order of wiki and id.
class OwnEvents {
 public:
  explicit OwnEvents(const store::RevisionIndex& index) : index_(index) {}

  bool Have(const std::string& wiki, std::int64_t id, Timestamp time) {
    if (!past_ || wiki != wiki_) past_ = index_.PastOf(wiki_ = wiki);
    const model::Key key = model::Key::OfRevision(id);
    return past_->Find(key) && !OriginOf(key, time, *past_).recovered;
  }

 private:
  const store::RevisionIndex& index_;
  std::string wiki_;
  std::unique_ptr<model::WikiPast> past_;
};

// Whether the wiki's edits of that time are said to be all in, and no operator has vouched for
// that.
bool HasCandidate(const store::Ledger& ledger, std::string_view wiki, Timestamp time) {
  bool has_candidate = false;
  for (const store::Coverage& period : ledger.coverage) {
    if (!period.period().Holds(time) || !period.IsFor(wiki) ||
        !period.streams.contains(model::Stream::kPageChange)) {
      continue;
    }
    if (period.is_vouched) return false;
    has_candidate = true;
  }
  return has_candidate;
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

void Mentions::NoteAwaited(Day day, store::StagedRun& staged) const {
  std::map<store::MentionsKey, store::AwaitedRevisions> samples;
  OwnEvents own_events(staged.index);
  for (const auto& [wiki, mentions] : by_wiki_) {
    for (const auto& [id, by_tags, time] : mentions) {
      if (IsInBaseline(staged.ledger, wiki, time)) continue;
      store::AwaitedRevisions& sample = samples[{DayOf(time), day, by_tags}];
      ++sample.sample_size;
      if (!own_events.Have(wiki, id, time)) sample.revisions.push_back({wiki, id, time});
    }
  }
  auto& awaited = staged.ledger.awaited;
  for (auto& [key, sample] : samples) {
    if (!AreTooMany(sample, key.by_tags)) continue;
    Thin(sample);
    awaited[key] = std::move(sample);
  }
  while (awaited.size() > kMostAwaitedSamples) awaited.erase(awaited.begin());
}

std::multimap<Day, std::string> UncoverAwaited(store::StagedRun& staged) {
  store::Ledger& ledger = staged.ledger;
  OwnEvents own_events(staged.index);
  for (auto& [key, sample] : ledger.awaited) {
    std::erase_if(sample.revisions, [&](const auto& revision) {
      const auto& [wiki, id, time] = revision;
      return IsInBaseline(ledger, wiki, time) || own_events.Have(wiki, id, time);
    });
  }
  std::erase_if(ledger.awaited,
                [](const auto& entry) { return !AreTooMany(entry.second, entry.first.by_tags); });

  // All are judged before any is taken back, so that their order does not matter.
  std::vector<std::pair<Period, store::Wikis>> losses;
  std::multimap<Day, std::string> reasons;
  for (const auto& [key, sample] : ledger.awaited) {
    store::AwaitedRevisions lost = sample;
    std::erase_if(lost.revisions, [&](const auto& revision) {
      return !HasCandidate(ledger, revision.wiki, revision.time);
    });
    if (!AreTooMany(lost, key.by_tags)) continue;
    auto& [period, wikis] = losses.emplace_back(kNever, store::Wikis());
    for (const auto& [wiki, id, time] : lost.revisions) {
      period = Hull(period, {time, time + std::chrono::seconds(1)});
      wikis.insert(wiki);
    }
    reasons.emplace(
        key.of_revisions,
        fmt::format(
            "for page_change, {} of {} revisions that {} never came, {}, such as {}",
            lost.revisions.size(), lost.sample_size,
            key.by_tags ? "have tags" : "are parents of edits", Describe(period),
            Describe(lost.revisions[0].wiki, model::Key::OfRevision(lost.revisions[0].id))));
  }
  for (const auto& [period, wikis] : losses)
    ledger.Uncover(period, model::Stream::kPageChange, wikis);
  return reasons;
}

}  // namespace mwhist::load
