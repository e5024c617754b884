#include "sources/wiki/site.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace mwhist::sources::api {
namespace {

using Version = std::pair<int, int>;

constexpr Version kFirstWithPublicArchive{1, 34};
constexpr std::int32_t kUserNamespace = 2;

// From `1.43.9`, `1.45.0-wmf.3` or `1.16alpha`.
std::optional<Version> ParseVersion(std::string_view text) {
  Version version;
  const auto [dot, error] = std::from_chars(text.begin(), text.end(), version.first);
  if (error != std::errc() || dot == text.end() || *dot != '.' ||
      std::from_chars(dot + 1, text.end(), version.second).ec != std::errc()) {
    return std::nullopt;
  }
  return version;
}

Version SupportedVersion(const Json& general) {
  const std::string_view generator = Text(general, "generator");
  const Version version =
      Needed(ParseVersion(generator.substr(generator.find(' ') + 1)), "generator");
  if (version < ParseVersion(kOldestVersion)) {
    throw Unsupported(
        "the wiki is too old: it runs MediaWiki {}.{}, and reading it needs {} or later; `mwhist "
        "reconcile` reads the XML dumps of older ones",
        version.first, version.second, kOldestVersion);
  }
  return version;
}

}  // namespace

ApiParameters Description::Request() {
  return {{"meta", "siteinfo|userinfo"},
          {"siprop", "general|namespaces|statistics"},
          {"uiprop", "rights"}};
}

Description Description::Read(const Json& root) {
  const Json query = root["query"];
  const Json general = query["general"];
  const Version version = SupportedVersion(general);

  Description description;
  WikiSite& site = description.site;
  site.id = Text(general, "wikiid");
  if (site.id.empty()) throw Malformed("wikiid");
  site.names.name = Text(general, "sitename");
  site.names.page_url = model::PageUrlPattern(AsText(general["base"]).value_or(""));
  site.now = Time(general, "time");
  site.edits = AsNumber(query["statistics"]["edits"]).value_or(0);
  site.users = AsNumber(query["statistics"]["users"]).value_or(0);
  for (const Json& space : Items(query["namespaces"])) {
    const auto id = Number<std::int32_t>(space, "id");
    site.namespaces[id] = Flag(space, "content");
    if (id != 0) site.names.namespace_names[id] = Text(space, "name");
    description.prefixes[id] = id == 0 ? "" : std::string(Text(space, "name")) + ':';
  }
  if (!description.prefixes.contains(kUserNamespace)) throw Malformed("namespaces");
  site.user_prefix = description.prefixes[kUserNamespace];
  site.has_central_ids =
      std::ranges::any_of(Texts(general["allcentralidlookupproviders"]),
                          [](const std::string& name) { return name != "local"; });

  const std::vector<std::string> rights = Texts(query["userinfo"]["rights"]);
  site.shows_deleted_history = std::ranges::contains(rights, "deletedhistory");
  site.shows_deleted_revisions = site.shows_deleted_history || version >= kFirstWithPublicArchive;
  if (std::ranges::contains(rights, "apihighlimits")) {
    site.rows_per_request = 5000;
    site.ids_per_request = 500;
  }
  return description;
}

std::string Description::FullTitle(const model::Title& title) const {
  const auto prefix = prefixes.find(title.namespace_id);
  // The wiki's own spelling, for a namespace that it no longer has. It finds nothing by that.
  return prefix != prefixes.end()
             ? prefix->second + title.text
             : fmt::format("Special:Badtitle/NS{}:{}", title.namespace_id, title.text);
}

}  // namespace mwhist::sources::api
