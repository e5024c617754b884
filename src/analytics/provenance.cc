#include "analytics/provenance.h"

#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"

namespace mwhist::analytics {
namespace {

constexpr std::size_t kMostBaselinesDescribed = 3;

std::map<std::string, std::string> BaselinesOf(const store::Ledger& ledger,
                                               const store::Wikis& wikis) {
  std::map<std::string, std::string> baselines;
  for (const std::string& wiki : ledger.wikis | std::views::keys) {
    if (wikis.empty() || wikis.contains(wiki)) baselines[wiki] = ledger.DescribeBaseline(wiki);
  }
  return baselines;
}

std::string CommitTimeOf(const TableVersion& version, iceberg::SnapshotId snapshot) {
  return FormatTimestamp(version.table.rows.metadata().FindSnapshot(snapshot)->time);
}

}  // namespace

nlohmann::ordered_json Provenance(const TableVersion& version, const store::Wikis& wikis) {
  nlohmann::ordered_json provenance = {{"table", version.table.rows.name().ToString()},
                                       {"snapshot", nullptr},
                                       {"committed", nullptr},
                                       {"at", nullptr},
                                       {"baselines", BaselinesOf(version.table.ledger, wikis)},
                                       {"release", MWHIST_VERSION}};
  if (version.snapshot) {
    provenance["snapshot"] = std::to_string(*version.snapshot);
    provenance["committed"] = CommitTimeOf(version, *version.snapshot);
  }
  if (version.at) provenance["at"] = *version.at;
  return provenance;
}

std::string DescribeProvenance(const TableVersion& version, const store::Wikis& wikis) {
  if (!version.snapshot) return "From an empty table, by mwhist " MWHIST_VERSION;
  std::set<std::string> baselines(std::from_range,
                                  BaselinesOf(version.table.ledger, wikis) | std::views::values);
  if (baselines.empty()) baselines = {"none"};
  return fmt::format("From snapshot {} of {} (baseline {}), by mwhist " MWHIST_VERSION,
                     *version.snapshot, CommitTimeOf(version, *version.snapshot),
                     ListSome(baselines, kMostBaselinesDescribed));
}

}  // namespace mwhist::analytics
