#include "analytics/report.h"

#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "analytics/provenance.h"
#include "analytics/report_figures.h"
#include "analytics/report_health.h"
#include "base/assets.h"
#include "store/table/sites.h"

namespace mwhist::analytics {
namespace {

using PageData = nlohmann::ordered_json;

void CheckAddress(const std::string& address, const store::Wikis& wikis) {
  if (address.empty()) return;
  if (wikis.size() != 1) {
    throw UsageError("--wiki-url is the address of one wiki; choose which with --wiki");
  }
  if (model::PageUrlPattern(address).empty()) {
    throw UsageError(
        "--wiki-url takes an address that starts with https:// or http:// and has no spaces, such "
        "as that of the wiki's main page");
  }
}

// What is recorded of the wiki, with the best that can be had for the rest.
PageData SiteOf(const std::string& wiki, model::Site site, const store::Ledger& ledger,
                const ReportRequest& request) {
  if (!request.address.empty()) site.page_url = model::PageUrlPattern(request.address);
  const auto crawl = ledger.crawls.find(wiki);
  const std::string address = crawl != ledger.crawls.end()
                                  ? crawl->second.api_url
                                  : request.guess_address(wiki).value_or("");
  site.FillFrom({.page_url = model::PageUrlPattern(address),
                 .namespace_names = model::CanonicalNamespaceNames()});
  PageData namespaces;
  for (const auto& [id, name] : site.namespace_names) namespaces[std::to_string(id)] = name;
  return {{"name", site.name}, {"page_url", site.page_url}, {"namespaces", namespaces}};
}

// Of the wikis that the page names: the only one, or those in the rankings.
PageData SitesOf(const store::HistoryTable& table, const ReportRequest& request, store::Wikis wikis,
                 const PageData& metrics) {
  if (wikis.size() > 1) wikis.clear();
  for (const PageData& row : metrics | std::views::join) {
    if (row.contains("wiki_id") && row["wiki_id"].is_string()) {
      wikis.insert(row["wiki_id"].get<std::string>());
    }
  }
  model::Sites recorded = store::RecordedSites(table);
  PageData sites = PageData::object();
  for (const std::string& wiki : wikis) {
    sites[wiki] = SiteOf(wiki, recorded[wiki], table.ledger, request);
  }
  return sites;
}

// Each `@name@` in the page's frame stands for the data, or for a file beside it.
std::string Assemble(const PageData& data) {
  std::string json;
  // No text of the data can then end its script element.
  for (const char c : data.dump(-1, ' ', false, PageData::error_handler_t::replace)) {
    json += c == '<' ? "\\u003c" : std::string(1, c);
  }
  std::string page;
  bool is_name = false;
  for (const auto piece : Assets().at("report/page.html") | std::views::split('@')) {
    const std::string_view text(piece);
    if (!std::exchange(is_name, !is_name)) {
      page += text;
    } else {
      page += text == "data" ? std::string_view(json) : Assets().at(fmt::format("report/{}", text));
    }
  }
  return page;
}

}  // namespace

std::string MakeReport(const TableVersion& version, const ReportRequest& request,
                       const Runtime& runtime) {
  const store::HistoryTable& table = version.table;
  const store::Wikis& chosen = request.selection.wikis;
  request.selection.Check(table);
  const store::Wikis wikis =
      chosen.empty() ? store::Wikis(std::from_range, table.ledger.wikis | std::views::keys)
                     : chosen;
  CheckAddress(request.address, wikis);

  runtime.reporter->Stage("Measuring", 0);
  const PageData health = ReportHealth(version, chosen, runtime);
  const PageData& first_row = health.at("first_row");
  PageData data = ReportFigures(
      version, request, first_row.is_null() ? std::nullopt : ParseDay(first_row.get<std::string>()),
      runtime);
  const Day last = ParseDay(data.at("to").get<std::string>()).value();
  data.update({{"by", NameOf(request.by)},
               {"wikis", wikis},
               {"sites", SitesOf(table, request, wikis, data.at("metrics"))},
               {"made", FormatTimestamp(runtime.now())},
               {"provenance", Provenance(version, chosen)},
               {"health", health},
               {"calendar", ReportCalendar(table.ledger, chosen, last)}});
  return Assemble(data);
}

}  // namespace mwhist::analytics
