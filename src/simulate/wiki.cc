#include "simulate/wiki.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <ranges>
#include <string_view>
#include <utility>

namespace mwhist::simulate {
namespace {

constexpr double kRowsPerRevision = 1.2;
constexpr std::uint32_t kRevisionsPerAccount = 15;
constexpr std::uint32_t kGiantLength = 130'000;
constexpr Seconds kHour = 3600;
constexpr std::uint32_t kMostEras = 100;
constexpr std::uint32_t kLongestInOneEra = 20;
// So many neighbouring sittings of short pages go to one era.
constexpr std::uint32_t kSittingsTogether = 32;

// Wikidata's, English Wikipedia's and Commons' shares of all rows.
constexpr std::array kLargestShares = {0.206, 0.203, 0.09};

std::string WikiName(int index) {
  constexpr std::array<std::string_view, 12> kLargest = {
      "wikidata", "en", "commons", "de", "fr", "es", "it", "ru", "ja", "zh", "pl", "pt"};
  if (std::cmp_less(index, kLargest.size())) return fmt::format("{}wiki", kLargest[index]);
  constexpr std::array<std::string_view, 4> kFamilies = {"wiki", "wiktionary", "wikisource",
                                                         "wikibooks"};
  const int language = index * 263 % (26 * 26 * 26);
  const auto letter = [&](int place) { return static_cast<char>('a' + language / place % 26); };
  return fmt::format("{}{}{}{}", letter(1), letter(26), letter(26 * 26), kFamilies[index % 4]);
}

// The share of revisions that lie on pages longer than `length`: log-normal, for a mean page of
// about twelve revisions.
double ShareAbove(double length) {
  return std::erfc(std::log(length / 55) / (1.8 * std::numbers::sqrt2)) / 2;
}

}  // namespace

Wiki::Wiki(const Scenario& scenario, int index, double share)
    : index_(index),
      name_(WikiName(index)),
      domain_(name_ + ".example.org"),
      random_(Random(scenario.seed).For(index)),
      start_(ToSeconds(FirstDay(scenario.snapshot - std::chrono::months(scenario.months - 1)))),
      end_(ToSeconds(EndOf(scenario.snapshot))),
      revisions_(2 * static_cast<std::uint32_t>(std::max(
                         2.0, static_cast<double>(scenario.rows) * share / kRowsPerRevision / 2))),
      accounts_(1 + revisions_ / kRevisionsPerAccount),
      has_locality_(scenario.has_locality) {
  if (std::cmp_less(index, kLargestShares.size()) && revisions_ >= 6000) {
    AddClass(std::min(revisions_ / 6, kGiantLength), 1 + revisions_ / 5'000'000);
  }
  std::vector<std::uint32_t> lengths = {2};
  while (lengths.back() < kGiantLength / 4) lengths.push_back(lengths.back() * 3 / 2);
  const std::uint32_t giant_slots = slots_;
  for (const std::uint32_t length : lengths | std::views::reverse) {
    const double due = giant_slots + (revisions_ - giant_slots) * ShareAbove(length / 1.22);
    AddClass(length, (static_cast<std::uint32_t>(due) - slots_) / length);
  }
  AddClass(1, revisions_ - slots_);
  sittings_ = Shuffle(revisions_ / 2, RandomFor(Topic::kSittings));
  page_ids_ = Shuffle(pages_, RandomFor(Topic::kPageIds));
  if (!has_locality_) return;
  eras_ = std::clamp(revisions_ / 2 / kSittingsTogether / 10, 1U, kMostEras);
  const std::uint32_t round = eras_ * kSittingsTogether;
  era_sittings_ = revisions_ / 2 / round * kSittingsTogether;
  const auto is_short = [](const LengthClass& kin) { return kin.length <= kLongestInOneEra; };
  const auto first_short = std::ranges::find_if(classes_, is_short);
  spread_sittings_ =
      (first_short != classes_.end() ? first_short->first_slot : slots_) / 2 / round * round;
  sittings_ = Shuffle(era_sittings_, RandomFor(Topic::kSittings));
}

std::uint32_t Wiki::SittingOf(std::uint32_t pair_of_slots) const {
  if (!has_locality_) return sittings_(pair_of_slots);
  // The few that do not fill a round of the eras come last.
  if (pair_of_slots >= eras_ * era_sittings_) return pair_of_slots;
  const std::uint32_t together = pair_of_slots < spread_sittings_ ? 1 : kSittingsTogether;
  const std::uint32_t turn = pair_of_slots / together;
  const std::uint32_t era = turn % eras_;
  const std::uint32_t in_era = (turn / eras_ * together) + (pair_of_slots % together);
  return (era * era_sittings_) + sittings_((in_era + era) % era_sittings_);
}

Id Wiki::PageId(std::uint32_t rank) const {
  if (!has_locality_) return 1 + (rank < pages_ ? page_ids_(rank) : rank);
  return rank < pages_ ? RevisionIds(rank).front() : revisions_ + 1 + (rank - pages_);
}

void Wiki::AddClass(std::uint32_t length, std::uint32_t pages) {
  if (pages == 0) return;
  classes_.push_back({length, pages, pages_, slots_});
  pages_ += pages;
  slots_ += pages * length;
}

Wiki::Kind Wiki::kind() const {
  if (index_ == 0) return Kind::kItems;
  return index_ == 2 ? Kind::kMedia : Kind::kText;
}

std::vector<Id> Wiki::RevisionIds(std::uint32_t rank) const {
  const LengthClass& kin =
      *std::prev(std::ranges::upper_bound(classes_, rank, {}, &LengthClass::first_rank));
  // Moving the borders between pages gives a class many lengths.
  const auto border = [&](std::uint32_t place) {
    const bool is_inner = place > 0 && place < kin.pages;
    return kin.first_slot + place * kin.length +
           (is_inner ? RandomFor(Topic::kLength, kin.first_rank + place).Below(kin.length / 4) : 0);
  };
  const std::uint32_t first = border(rank - kin.first_rank);
  std::vector<Id> ids(border(rank - kin.first_rank + 1) - first);
  for (std::uint32_t i = 0; i < ids.size(); ++i) {
    const std::uint32_t slot = first + i;
    ids[i] = slot % 2 == 1 && i > 0 ? ids[i - 1] + 1 : 1 + 2 * SittingOf(slot / 2) + slot % 2;
  }
  std::ranges::sort(ids);
  return ids;
}

// Edits go on to the month's last seconds, or the snapshot would seem cut off.
double Wiki::TimeAt(double part) const {
  const Seconds first = start_ + 2 * kHour;
  return first + (end_ - 3 - first) * std::sqrt(part);
}

Seconds Wiki::RevisionTime(Id revision) const {
  const std::uint32_t sitting = (revision - 1) / 2;
  const double from = TimeAt(2.0 * sitting / revisions_);
  const double half = (TimeAt(2.0 * (sitting + 1) / revisions_) - from) / 2;
  Random random = RandomFor(Topic::kTime, sitting);
  const double first = from + half * random.Fraction();
  const double pause = revision % 2 == 0 ? std::min(half, 10 + kHour * random.Skewed()) : 0;
  return static_cast<Seconds>(first + pause);
}

Seconds Wiki::Registered(Id account) const {
  return static_cast<Seconds>(TimeAt((account - 1.0) / accounts_)) - kHour;
}

bool Wiki::IsTemporary(Id account) const {
  return account % 2 == 0 && account > accounts_ - accounts_ / 25;
}

std::uint32_t Wiki::AccountsAt(Id revision) const {
  const std::uint64_t earlier = std::min(revision - 1, revisions_ - 1) & ~1U;
  return 1 + static_cast<std::uint32_t>(earlier * accounts_ / revisions_);
}

Editor Wiki::PickEditor(Id revision, Random& random) const {
  const std::uint32_t accounts = AccountsAt(revision);
  const double kind = random.Fraction();
  const auto rank = static_cast<Id>(accounts * random.Skewed());
  if (kind < 0.1) return {random.Below(std::uint64_t{1} << 32), false};
  if (kind < 0.35) return {accounts - rank, true};                           // Newcomers.
  if (kind < 0.65) return {std::min(accounts, rank / 256 * 256 + 3), true};  // Bots.
  return {1 + rank, true};
}

Editor Wiki::PickAdmin(Id revision, Random& random) const {
  return {static_cast<Id>(AccountsAt(revision) * random.Skewed()) / 256 * 256 + 1, true};
}

std::int64_t Wiki::EditCount(Id account, Id revision) const {
  const std::int64_t since = revision - (account - std::int64_t{1}) * revisions_ / accounts_;
  return 1 + since / (20 + std::int64_t{account});
}

std::vector<Wiki> MakeWikis(const Scenario& scenario) {
  std::vector<double> weights(scenario.wikis);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    weights[i] = i < kLargestShares.size() ? kLargestShares[i]
                                           : 0.97 * std::pow(static_cast<double>(i + 4), -1.6);
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<Wiki> wikis;
  wikis.reserve(weights.size());
  for (int i = 0; i < scenario.wikis; ++i) wikis.emplace_back(scenario, i, weights[i] / total);
  return wikis;
}

}  // namespace mwhist::simulate
