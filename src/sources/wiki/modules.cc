#include "sources/wiki/modules.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace mwhist::sources {
namespace api {
namespace {

enum class Rows : std::uint8_t { kRevisions, kDeletedRevisions, kLog, kUsers, kChanges };

struct Module {
  std::string_view name;
  std::string_view prefix;  // Of its parameters.
  Rows rows;
  bool takes_limit = true;
};

constexpr auto kModules = std::to_array<Module>({
    {"allrevisions", "arv", Rows::kRevisions},
    {"alldeletedrevisions", "adr", Rows::kDeletedRevisions},
    {"logevents", "le", Rows::kLog},
    {"allusers", "au", Rows::kUsers},
    {"users", "us", Rows::kUsers, false},
    {"recentchanges", "rc", Rows::kChanges},
    // A limit would ask for the whole history, of one page only.
    {"revisions", "rv", Rows::kRevisions, false},
    {"deletedrevisions", "drv", Rows::kDeletedRevisions},
});

constexpr auto kPageSetKeys = std::to_array<const char*>({"titles", "pageids", "revids"});

std::string PropertiesOf(Rows rows, const WikiSite& site) {
  switch (rows) {
    case Rows::kRevisions:
    case Rows::kDeletedRevisions:
      // The comment is asked for only to learn whether it is hidden.
      return fmt::format("ids|timestamp|flags|user|userid|size|sha1|tags{}",
                         rows == Rows::kRevisions || site.shows_deleted_history ? "|comment" : "");
    case Rows::kLog:
      return "ids|title|type|user|userid|timestamp|details";
    case Rows::kUsers:
      // Central ids cost the wiki a look-up for each account.
      return site.has_central_ids ? "registration|groups|centralids" : "registration|groups";
    case Rows::kChanges:
      break;
  }
  return "ids";
}

// Returns whether any module is left in the group.
bool CompleteGroup(ApiParameters& query, const std::string& group, bool can_run,
                   const WikiSite& site) {
  std::vector<std::string> kept;
  const std::string names = query[group];
  for (const auto part : std::views::split(names, '|')) {
    const std::string_view name(part);
    const auto* module = std::ranges::find(kModules, name, &Module::name);
    if (module == kModules.end()) {
      if (can_run && !name.empty()) kept.emplace_back(name);
    } else if (!can_run ||
               (module->rows == Rows::kDeletedRevisions && !site.shows_deleted_revisions)) {
      std::erase_if(query,
                    [&](const auto& pair) { return pair.first.starts_with(module->prefix); });
    } else {
      kept.emplace_back(name);
      query.try_emplace(fmt::format("{}prop", module->prefix), PropertiesOf(module->rows, site));
      if (module->takes_limit) query.try_emplace(fmt::format("{}limit", module->prefix), "max");
    }
  }
  query.erase(group);
  if (!kept.empty()) query[group] = JoinApiValues(kept);
  return !kept.empty();
}

}  // namespace

std::optional<ApiParameters> CompleteQuery(ApiParameters query, const WikiSite& site) {
  std::erase_if(query, [](const auto& pair) {
    return pair.second.empty() && std::ranges::contains(kPageSetKeys, pair.first);
  });
  const bool has_pages =
      query.contains("generator") ||
      std::ranges::any_of(kPageSetKeys, [&](const char* key) { return query.contains(key); });
  const bool has_lists = CompleteGroup(query, "list", true, site);
  if (!CompleteGroup(query, "prop", has_pages, site)) {
    if (!has_lists && !query.contains("meta")) return std::nullopt;
    for (const char* key : kPageSetKeys) query.erase(key);
  }
  return query;
}

}  // namespace api

ApiParameters WithPageInfo(ApiParameters query) {
  // The list says nothing of a page but its title, so the same list is run again as a generator.
  ApiParameters generator = {{"generator", "allrevisions"},
                             {"garvgeneratetitles", "1"},
                             {"garvlimit", "max"},
                             {"prop", "info"}};
  for (const auto& [name, value] : query) {
    if (name.starts_with("arv")) generator['g' + name] = value;
  }
  query.merge(generator);
  return query;
}

std::string JoinApiValues(const std::vector<std::string>& values) {
  const auto is_plain = [](const std::string& value) {
    return value.find_first_of("|\x1f") == std::string::npos;
  };
  if (std::ranges::all_of(values, is_plain)) return fmt::to_string(fmt::join(values, "|"));
  // MediaWiki's other separator, which it allows in no value.
  std::string joined;
  for (const std::string& value : values) {
    joined += '\x1f';
    for (const char c : value) joined += c == '\x1f' ? "\uFFFD" : std::string(1, c);
  }
  return joined;
}

}  // namespace mwhist::sources
