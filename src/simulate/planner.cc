#include "simulate/planner.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "simulate/text.h"

namespace mwhist::simulate {
namespace {

using Kind = model::PageChange::Kind;

// A day of all Wikimedia.
constexpr double kPageChanges = 1'500'000;
constexpr double kVisibilityChanges = 2'700;
constexpr double kUserChanges = 20'000;

constexpr int kTries = 40;
// A young page was made within this last part of its wiki's revisions. Both shares are guesses.
constexpr double kYoungShareOfHistory = 0.02;
constexpr double kShareOnYoungPages = 0.9;
constexpr int kTriesForYoung = 400;
constexpr Seconds kYear = 366 * 86'400;
// How far back, in events, a follow-up edit or a quick revert reaches.
constexpr std::size_t kRecent = 5'000;
// MediaWiki sends an edit's tags just before the edit.
constexpr std::int64_t kTagsLeadMillis = 2;

std::size_t PickWeighted(const std::vector<double>& sums, Random& random) {
  return std::ranges::lower_bound(sums, random.Fraction() * sums.back()) - sums.begin();
}

std::uint64_t KeyOf(const Wiki& wiki, std::uint32_t number) {
  return static_cast<std::uint64_t>(wiki.index()) << 32 | number;
}

// Restoring a move's revision would revert that one too, however old it is.
bool CanRestore(const Revision& last, const Revision& restored) {
  return restored.id != 0 && restored.content != last.content &&
         restored.kind != Revision::Kind::kMove;
}

constexpr auto kAny = [](const auto&) { return true; };

}  // namespace

Planner::Planner(const Scenario& scenario, std::span<const Wiki> wikis)
    : scenario_(scenario), wikis_(wikis), random_(Random(scenario.seed).For(-1)) {
  double wiki_sum = 0;
  for (const Wiki& wiki : wikis) {
    // Wikidata has 21% of history but 44% of today's edits.
    wiki_sum += wiki.revisions() * (wiki.kind() == Wiki::Kind::kItems ? 3.0 : 1.0);
    wiki_weights_.push_back(wiki_sum);
    Growth& growth = growth_.emplace_back(wiki.revisions(), wiki.pages(), wiki.accounts());
    double class_sum = 0;
    for (const LengthClass& kin : wiki.classes()) {
      growth.class_weights.push_back(class_sum += kin.pages * std::sqrt(kin.length));
    }
  }
}

Hour Planner::NextHour() {
  hour_.start = wikis_.front().end() + static_cast<Seconds>(hours_done_) * 3600;
  if (hours_done_ % 24 == 0) {
    today_ = hour_.start;
    edited_today_.clear();
    created_today_.clear();
    deleted_today_.clear();
  }
  const auto count = [&](double per_day) {
    const auto due = [&](std::int64_t hours) {
      return std::llround(per_day * scenario_.day_scale * static_cast<double>(hours) / 24);
    };
    return due(hours_done_ + 1) - due(hours_done_);
  };
  const auto set_clock = [&](std::int64_t done, std::int64_t total) {
    constexpr std::int64_t kMillis = 3'600'000 - kTagsLeadMillis;
    millis_ = hour_.start * std::int64_t{1000} + done * kMillis / total +
              random_.Below(kMillis / total / 2);
  };

  const std::int64_t changes = count(kPageChanges);
  const std::int64_t hidings = count(kVisibilityChanges);
  for (std::int64_t i = 0, hidden = 0; i < changes; ++i) {
    set_clock(i, changes);
    ChangeSomePage();
    for (; hidden < (i + 1) * hidings / changes; ++hidden) HideSomeText();
  }
  const std::int64_t accounts = count(kUserChanges);
  for (std::int64_t i = 0; i < accounts; ++i) {
    set_clock(i, accounts);
    ChangeSomeAccount();
  }
  ++hours_done_;
  return std::exchange(hour_, {});
}

void Planner::ChangeSomePage() {
  // Events a day. The others are edits.
  static constexpr std::array<std::pair<double, bool (Planner::*)()>, 7> kMix = {{
      {171'000, &Planner::CreatePage},
      {19'000, &Planner::RevertFreshEdit},
      {6'000, &Planner::RevertOldEdits},
      {15'000, &Planner::DeletePage},
      {5'550, &Planner::MovePage},
      {195, &Planner::HideLastComment},
      {105, &Planner::UndeletePage},
  }};
  double draw = random_.Fraction() * kPageChanges;
  const auto* chosen =
      std::ranges::find_if(kMix, [&](const auto& entry) { return (draw -= entry.first) < 0; });
  if (chosen != kMix.end() && (this->*chosen->second)()) return;
  if (!EditPage()) CreatePage();
}

bool Planner::WantsYoungPage() {
  return scenario_.has_locality && random_.Chance(kShareOnYoungPages);
}

const Wiki& Planner::PickWiki() { return wikis_[PickWeighted(wiki_weights_, random_)]; }

Planner::Page& Planner::Load(const Wiki& wiki, std::uint32_t rank) {
  const auto [place, is_new] = pages_.try_emplace(KeyOf(wiki, rank), &wiki, rank);
  Page& page = place->second;
  if (is_new) page.id = wiki.PageId(rank);
  if (is_new && rank < wiki.pages()) {
    const History history = DeriveHistory(wiki, rank);
    page.moves = history.moves;
    page.last = history.revisions.back();
    if (history.revisions.size() > 1) page.before_last = history.revisions.end()[-2];
    page.is_deleted = history.deleted != 0;
  }
  return page;
}

template <typename Test>
Planner::Page* Planner::PickAnyPage(Test fits) {
  for (int i = 0; i < kTries; ++i) {
    const Wiki& wiki = PickWiki();
    const Growth& growth = growth_[wiki.index()];
    std::uint32_t rank = 0;
    if (growth.pages > wiki.pages() && random_.Chance(0.1)) {
      rank = wiki.pages() + random_.Below(growth.pages - wiki.pages());
    } else {
      // The longest pages are busy on a wiki of any size.
      const LengthClass& kin =
          wiki.classes()[random_.Chance(0.001) ? 0 : PickWeighted(growth.class_weights, random_)];
      rank = kin.first_rank + random_.Below(kin.pages);
    }
    Page& page = Load(wiki, rank);
    if (!page.is_deleted && fits(page)) return &page;
  }
  return nullptr;
}

template <typename Test>
Planner::Page* Planner::PickOldPage(std::uint32_t shortest, std::uint32_t longest, bool is_young,
                                    Test fits) {
  for (int i = 0; i < kTries; ++i) {
    const Wiki& wiki = PickWiki();
    const auto first_rank = [&](std::uint32_t at_most) {
      const auto kin =
          std::ranges::find_if(wiki.classes(), [&](const auto& c) { return c.length <= at_most; });
      return kin == wiki.classes().end() ? wiki.pages() : kin->first_rank;
    };
    const std::uint32_t first = first_rank(longest);
    const std::uint32_t count = first_rank(shortest - 1) - first;
    if (count == 0) continue;
    std::uint32_t rank = first + random_.Below(count);
    for (int left = is_young ? kTriesForYoung : 0; left > 0; --left) {
      if (wiki.RevisionIds(rank).front() > (1 - kYoungShareOfHistory) * wiki.revisions()) break;
      rank = first + random_.Below(count);
    }
    Page& page = Load(wiki, rank);
    if (!page.is_deleted && fits(page)) return &page;
  }
  return nullptr;
}

template <typename Test>
Planner::Page* Planner::PickAmong(const std::vector<Page*>& pages, std::size_t latest, Test fits) {
  for (int i = 0; i < kTries && !pages.empty(); ++i) {
    Page* page = pages[pages.size() - 1 - random_.Below(std::min(latest, pages.size()))];
    if (!page->is_deleted && fits(*page)) return page;
  }
  return nullptr;
}

Editor Planner::AnyEditor(const Page& page) {
  return page.wiki->PickEditor(page.wiki->revisions(), random_);
}

Editor Planner::AnyAdmin(const Wiki& wiki) { return wiki.PickAdmin(wiki.revisions(), random_); }

PageEvent Planner::About(const Page& page, const Revision& revision, Editor performer) const {
  return {{page.wiki, millis_, performer}, page.id, page.moves, revision};
}

void Planner::Announce(const Page& page, Kind kind, Editor performer) {
  PageEvent& event = hour_.page_changes.emplace_back(About(page, page.last, performer));
  event.millis += kTagsLeadMillis;
  event.kind = kind;
  event.prior = page.before_last;
}

void Planner::Save(Page& page, const Revision& revision, Kind kind) {
  page.before_last = std::exchange(page.last, revision);
  if (!Tags(*page.wiki, revision).empty()) {
    hour_.tags.push_back(About(page, revision, revision.editor));
  }
  Announce(page, kind, revision.editor);
  edited_today_.push_back(&page);
}

void Planner::TagReverted(const Page& page, const Revision& revision) {
  hour_.tags.emplace_back(About(page, revision, page.last.editor)).marks_reverted = true;
}

bool Planner::CreatePage() {
  const Wiki& wiki = PickWiki();
  Page& page = Load(wiki, growth_[wiki.index()].pages++);
  const Editor editor = AnyEditor(page);
  Save(page, Edit({}, NextRevision(page), Now(), editor, random_), Kind::kCreate);
  created_today_.push_back(&page);
  return true;
}

bool Planner::EditPage() {
  const bool follows_up = random_.Chance(0.4);
  Page* page = follows_up ? PickAmong(edited_today_, kRecent, kAny) : PickAnyPage(kAny);
  if (page == nullptr) return false;
  const Editor editor = follows_up && random_.Chance(0.7) ? page->last.editor : AnyEditor(*page);
  Save(*page, Edit(page->last, NextRevision(*page), Now(), editor, random_), Kind::kEdit);
  return true;
}

bool Planner::RevertFreshEdit() {
  Page* page = PickAmong(edited_today_, kRecent,
                         [](const Page& p) { return CanRestore(p.last, p.before_last); });
  if (page == nullptr) return false;
  Save(*page, Revert(page->last, page->before_last, NextRevision(*page), Now(), AnyEditor(*page)),
       Kind::kEdit);
  TagReverted(*page, page->before_last);
  return true;
}

bool Planner::RevertOldEdits() {
  if (!scenario_.patches_old_rows) return RevertFreshEdit();
  History history;
  std::size_t restored = 0;
  Page* page = PickOldPage(4, 1000, WantsYoungPage(), [&](const Page& p) {
    if (p.last.id > p.wiki->revisions()) return false;
    history = DeriveHistory(*p.wiki, p.rank);
    restored = history.revisions.size() - 2 - (random_.Chance(0.3) ? 1 : 0);
    return CanRestore(p.last, history.revisions[restored]);
  });
  if (page == nullptr) return false;
  Save(
      *page,
      Revert(page->last, history.revisions[restored], NextRevision(*page), Now(), AnyEditor(*page)),
      Kind::kEdit);
  for (std::size_t i = restored + 1; i < history.revisions.size(); ++i) {
    if (history.reverted_by[i] == 0) TagReverted(*page, history.revisions[i]);
  }
  return true;
}

bool Planner::MovePage() {
  Page* page = PickAnyPage(kAny);
  if (page == nullptr) return false;
  ++page->moves;
  Save(*page, Move(page->last, NextRevision(*page), Now(), AnyAdmin(*page->wiki)), Kind::kMove);
  return true;
}

bool Planner::DeletePage() {
  Page* page = scenario_.patches_old_rows && random_.Chance(0.5)
                   ? PickOldPage(1, 13, WantsYoungPage(), kAny)
                   : PickAmong(created_today_, kRecent, kAny);
  if (page == nullptr) return false;
  page->is_deleted = true;
  Announce(*page, Kind::kDelete, AnyAdmin(*page->wiki));
  deleted_today_.push_back(page);
  return true;
}

bool Planner::UndeletePage() {
  if (deleted_today_.empty()) return false;
  std::swap(deleted_today_[random_.Below(deleted_today_.size())], deleted_today_.back());
  Page& page = *deleted_today_.back();
  deleted_today_.pop_back();
  page.is_deleted = false;
  Announce(page, Kind::kUndelete, AnyAdmin(*page.wiki));
  return true;
}

bool Planner::HideLastComment() {
  Page* page =
      PickAmong(edited_today_, kRecent, [](const Page& p) { return !p.last.comment_is_hidden; });
  if (page == nullptr) return false;
  const Editor admin = AnyAdmin(*page->wiki);
  PageEvent& twin = hour_.visibility.emplace_back(About(*page, page->last, admin));
  twin.kind = Kind::kVisibilityChange;
  page->last.comment_is_hidden = true;
  Announce(*page, Kind::kVisibilityChange, admin);
  return true;
}

// MediaWiki cannot hide the text of a page's last revision.
void Planner::HideSomeText() {
  Revision target;
  const auto claim = [&](const Page& p, const Revision& revision) {
    target = revision;
    return hidden_texts_.insert(KeyOf(*p.wiki, revision.id)).second;
  };
  const Page* page = nullptr;
  if (scenario_.patches_old_rows && random_.Chance(0.46)) {
    page = PickOldPage(2, 1000, /*is_young=*/false, [&](const Page& p) {
      const std::vector<Revision> revisions = DeriveHistory(*p.wiki, p.rank).revisions;
      const Revision& revision = revisions[random_.Below(revisions.size() - 1)];
      return revision.time + kYear < Now() && claim(p, revision);
    });
  }
  if (page == nullptr) {
    page = PickAmong(edited_today_, kRecent, [&](const Page& p) {
      return IsFromToday(p.before_last) && claim(p, p.before_last);
    });
  }
  if (page == nullptr) return;
  hour_.visibility.push_back(About(*page, target, AnyAdmin(*page->wiki)));
  hour_.visibility.back().millis += kTagsLeadMillis;
}

// Only new accounts are renamed or promoted, so the editors' names and groups stay true.
void Planner::ChangeSomeAccount() {
  using UserKind = model::UserChange::Kind;
  if (!unchanged_accounts_.empty() && random_.Chance(0.03)) {
    UserEvent& event = hour_.user_changes.emplace_back(unchanged_accounts_.front());
    unchanged_accounts_.pop_front();
    event.millis = millis_;
    event.performer = AnyAdmin(*event.wiki);
    event.kind = random_.Chance(0.5) ? UserKind::kRename : UserKind::kGroupsChange;
    return;
  }
  const Wiki& wiki = PickWiki();
  const Id account = ++growth_[wiki.index()].last_account;
  hour_.user_changes.push_back(
      {{&wiki, millis_, {account, true}}, UserKind::kCreate, account, Now()});
  if (!wiki.IsTemporary(account)) unchanged_accounts_.push_back(hour_.user_changes.back());
}

}  // namespace mwhist::simulate
