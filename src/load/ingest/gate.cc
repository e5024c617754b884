#include "load/ingest/gate.h"

#include "base/text.h"

namespace mwhist::load {
namespace {

constexpr std::size_t kWikisNamed = 5;

}  // namespace

void PassGate(const store::Ledger& ledger, const store::EventBuffer::Summary& input,
              std::optional<Day> day, std::string_view done) {
  std::map<Month, std::vector<std::string_view>> waiting;
  const auto waits = [&](std::string_view wiki, Day delivered) {
    const Month needed = MonthOf(delivered) - std::chrono::months(1);
    const std::optional<Month> baseline = ledger.SnapshotOf(wiki);
    if (!baseline || baseline >= needed) return false;
    waiting[needed].push_back(wiki);
    return true;
  };
  for (const auto& [wiki, days] : input.days_of_wiki) waits(wiki, days.second);
  if (day && input.events == 0) {
    for (const auto& [wiki, baseline] : ledger.wikis) {
      if (baseline && !waits(wiki, *day)) return;
    }
  }
  if (waiting.empty()) return;
  const auto& [needed, wikis] = *waiting.rbegin();
  throw NotYet(
      "the events of {} wait until {} is reconciled for {}. {}Run `mwhist reconcile PATH "
      "--snapshot {}` first, or pass --no-gate, which loses nothing",
      FormatMonth(needed + std::chrono::months(1)), FormatMonth(needed),
      ListSome(wikis, kWikisNamed), done, FormatMonth(needed));
}

}  // namespace mwhist::load
