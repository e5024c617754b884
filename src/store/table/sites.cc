#include "store/table/sites.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "store/table/companion.h"

namespace mwhist::store {
namespace {

constexpr std::string_view kSitesDocument = "sites";

model::Sites SitesFromJson(std::string_view text) {
  model::Sites sites;
  if (text.empty()) return sites;
  try {
    const nlohmann::json json = nlohmann::json::parse(text);
    for (const auto& [wiki, entry] : json.items()) {
      model::Site& site = sites[wiki];
      entry.at("name").get_to(site.name);
      entry.at("page_url").get_to(site.page_url);
      entry.at("namespaces").get_to(site.namespace_names);
    }
  } catch (const nlohmann::json::exception& error) {
    throw Corrupt("the table's record of its wikis' names is damaged ({}); run `mwhist check`",
                  error.what());
  }
  return sites;
}

std::string SitesToJson(const model::Sites& sites) {
  nlohmann::json json = nlohmann::json::object();
  for (const auto& [wiki, site] : sites) {
    json[wiki] = {
        {"name", site.name}, {"page_url", site.page_url}, {"namespaces", site.namespace_names}};
  }
  // A spreadsheet may have saved a map's names in another encoding.
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

model::Sites RecordedSites(const HistoryTable& table) {
  return SitesFromJson(table.Document(kSitesDocument));
}

void RecordSites(model::Sites news, const HistoryTable& base, PendingSnapshot& companion) {
  std::erase_if(news, [](const auto& entry) { return entry.second == model::Site(); });
  if (news.empty()) return;
  const std::string recorded = base.Document(kSitesDocument);
  for (const auto& [wiki, site] : SitesFromJson(recorded)) news[wiki].FillFrom(site);
  const std::string text = SitesToJson(news);
  if (text != recorded) WriteDocument(companion, kSitesDocument, text);
}

}  // namespace mwhist::store
