#include "store/table/ledger.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

namespace mwhist::store {
namespace {

constexpr std::size_t kRunsKept = 20;

}  // namespace

std::vector<std::string> NamesOf(const Streams& streams) {
  std::vector<std::string> names;
  for (const model::Stream stream : streams) names.emplace_back(model::kStreamNames[stream]);
  return names;
}

std::optional<Timestamp> Ledger::BaselineEnd(std::string_view wiki) const {
  const auto found = wikis.find(wiki);
  return found == wikis.end() ? std::nullopt : found->second;
}

std::optional<Month> Ledger::BaselineOf(std::string_view wiki) const {
  return BaselineEnd(wiki).transform(
      [](Timestamp end) { return MonthOf(end) - std::chrono::months(1); });
}

std::optional<Month> Ledger::SnapshotOf(std::string_view wiki) const {
  return instant_baselines.contains(wiki) ? std::nullopt : BaselineOf(wiki);
}

std::string Ledger::DescribeBaseline(std::string_view wiki) const {
  if (const std::optional<Month> month = SnapshotOf(wiki)) return FormatMonth(*month);
  const std::optional<Timestamp> end = BaselineEnd(wiki);
  return end ? "until " + FormatTimestamp(*end) : "none";
}

std::vector<std::string> Ledger::WikiNames() const {
  Wikis names(std::from_range, wikis | std::views::keys);
  for (const auto& [chosen, follower] : followers) names.insert_range(chosen);
  return {names.begin(), names.end()};
}

void Ledger::Cover(Coverage period) {
  const auto adjoins = [&](const Coverage& other) {
    return other.streams == period.streams && other.required == period.required &&
           other.wikis == period.wikis && other.is_vouched == period.is_vouched &&
           other.from <= period.until && period.from <= other.until;
  };
  for (const Coverage& other : coverage) {
    if (!adjoins(other)) continue;
    if (other.from <= period.from && period.until <= other.until) return;
    period.from = std::min(period.from, other.from);
    period.until = std::max(period.until, other.until);
  }
  std::erase_if(coverage, adjoins);
  // One order, however it came about, so that a rerun finds the ledger unchanged.
  const auto order = [](const Coverage& one) {
    return std::tie(one.from, one.streams, one.required, one.wikis, one.is_vouched);
  };
  const auto place = std::ranges::upper_bound(coverage, order(period), {}, order);
  coverage.insert(place, std::move(period));
}

void Ledger::Uncover(Period period, model::Stream stream, const Wikis& of_wikis) {
  for (Coverage& old : std::exchange(coverage, {})) {
    const auto is_for = [&](const std::string& wiki) { return old.IsFor(wiki); };
    const Period lost = old.period().Within(period);
    if (lost.empty() || old.is_vouched || !old.streams.contains(stream) ||
        std::ranges::none_of(of_wikis, is_for)) {
      Cover(std::move(old));
      continue;
    }
    for (const auto [from, until] : Without(old.period(), {lost})) {
      Cover({from, until, old.streams, old.required, old.wikis});
    }
    old.streams.erase(stream);
    if (!old.streams.empty()) Cover({lost.from, lost.until, old.streams, old.required, old.wikis});
  }
}

void Ledger::Record(RunRecord run) {
  if (runs.size() >= kRunsKept) runs.erase(runs.begin());
  runs.push_back(std::move(run));
}

}  // namespace mwhist::store
