#include "sources/wiki/wikimedia_hosts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sources/wiki/wiki_api.h"

namespace mwhist::sources {
namespace {

using NameAndHost = std::pair<std::string_view, std::string_view>;

// By the end of a database's name.
constexpr auto kFamilyDomains = std::to_array<NameAndHost>({
    {"wiki", "wikipedia.org"},
    {"wikibooks", "wikibooks.org"},
    {"wikimedia", "wikimedia.org"},
    {"wikinews", "wikinews.org"},
    {"wikiquote", "wikiquote.org"},
    {"wikisource", "wikisource.org"},
    {"wikiversity", "wikiversity.org"},
    {"wikivoyage", "wikivoyage.org"},
    {"wiktionary", "wiktionary.org"},
});

constexpr auto kOtherDomains =
    std::to_array<std::string_view>({"mediawiki.org", "wikidata.org", "wikifunctions.org"});

constexpr auto kSpecialWikis = std::to_array<NameAndHost>({
    {"apiportalwiki", "api.wikimedia.org"},
    {"be_x_oldwiki", "be-tarask.wikipedia.org"},
    {"commonswiki", "commons.wikimedia.org"},
    {"donatewiki", "donate.wikimedia.org"},
    {"etwikimedia", "ee.wikimedia.org"},
    {"foundationwiki", "foundation.wikimedia.org"},
    {"incubatorwiki", "incubator.wikimedia.org"},
    {"labswiki", "wikitech.wikimedia.org"},
    {"labtestwiki", "labtestwikitech.wikimedia.org"},
    {"loginwiki", "login.wikimedia.org"},
    {"mediawikiwiki", "www.mediawiki.org"},
    {"metawiki", "meta.wikimedia.org"},
    {"outreachwiki", "outreach.wikimedia.org"},
    {"sourceswiki", "wikisource.org"},
    {"specieswiki", "species.wikimedia.org"},
    {"testcommonswiki", "test-commons.wikimedia.org"},
    {"testwikidatawiki", "test.wikidata.org"},
    {"votewiki", "vote.wikimedia.org"},
    {"wikidatawiki", "www.wikidata.org"},
    {"wikifunctionswiki", "www.wikifunctions.org"},
    {"wikimaniawiki", "wikimania.wikimedia.org"},
});

// The subdomains that are not a language's or a country's code.
constexpr auto kLongSubdomains = std::to_array<std::string_view>(
    {"abstract", "beta", "nostalgia", "punjabi", "romd", "simple", "test", "test2", "thankyou"});

// Such as `de`, `ceb` or `zh-min-nan`.
bool IsWikimediaSubdomain(std::string_view name) {
  if (std::ranges::contains(kLongSubdomains, name)) return true;
  const std::size_t code = std::min(name.find('-'), name.size());
  return (code == 2 || code == 3) && !name.ends_with('-') &&
         std::ranges::all_of(name, [](char c) { return c == '-' || (c >= 'a' && c <= 'z'); });
}

std::optional<std::string> WikimediaHostOf(std::string_view wiki) {
  const auto* special = std::ranges::find(kSpecialWikis, wiki, &NameAndHost::first);
  if (special != kSpecialWikis.end()) return std::string(special->second);
  for (const auto& [ending, domain] : kFamilyDomains) {
    if (!wiki.ends_with(ending) || wiki.contains('-')) continue;
    std::string subdomain(wiki.substr(0, wiki.size() - ending.size()));
    std::ranges::replace(subdomain, '_', '-');
    if (IsWikimediaSubdomain(subdomain)) return fmt::format("{}.{}", subdomain, domain);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> WikimediaApiOf(std::string_view wiki) {
  return WikimediaHostOf(wiki).transform(
      [](const std::string& host) { return fmt::format("https://{}/w/api.php", host); });
}

bool api::IsWikimediaHost(std::string_view host) {
  if (host.ends_with('.')) host.remove_suffix(1);
  const std::size_t dot = host.substr(0, host.rfind('.')).rfind('.');
  const std::string_view domain = host.substr(dot + 1);
  return std::ranges::contains(kFamilyDomains, domain, &NameAndHost::second) ||
         std::ranges::contains(kOtherDomains, domain);
}

}  // namespace mwhist::sources
