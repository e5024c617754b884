#include "model/site.h"

#include <algorithm>

#include "base/text.h"

namespace mwhist::model {
namespace {

// From the path and query of an address. Any script that serves pages takes `?title=`.
std::string PagePathPattern(std::string_view target) {
  if (target.contains("$1")) return std::string(target);
  const std::string_view path = target.substr(0, target.find('?'));
  const std::string_view folder = path.substr(0, path.rfind('/') + 1);
  if (path.ends_with("/api.php")) return fmt::format("{}index.php?title=$1", folder);
  if (path == folder || path.ends_with(".php") || target.contains("title=")) {
    return fmt::format("{}?title=$1", path);
  }
  // The main page's own title may have a slash.
  for (const std::string_view start : {"/index.php/", "/wiki/"}) {
    const std::size_t at = path.find(start);
    if (at != std::string_view::npos) return fmt::format("{}{}$1", path.substr(0, at), start);
  }
  return fmt::format("{}$1", folder);
}

}  // namespace

void Site::FillFrom(const Site& other) {
  if (name.empty()) name = other.name;
  if (page_url.empty()) page_url = other.page_url;
  namespace_names.insert_range(other.namespace_names);
}

std::string PageUrlPattern(std::string_view address) {
  const std::size_t colon = address.find("://");
  const std::string scheme = LowerCase(address.substr(0, colon));
  const auto is_unsafe = [](unsigned char c) { return c <= ' ' || c == '\\'; };
  if (colon == std::string_view::npos || (scheme != "http" && scheme != "https") ||
      std::ranges::any_of(address, is_unsafe)) {
    return {};
  }
  address = address.substr(0, address.find('#')).substr(colon + 3);
  std::string_view host = address.substr(0, address.find_first_of("/?"));
  std::string target(address.substr(host.size()));
  if (!target.starts_with('/')) target.insert(0, "/");
  host.remove_prefix(host.rfind('@') + 1);
  if (host.empty() || host.contains('$')) return {};
  return fmt::format("{}://{}{}", scheme, host, PagePathPattern(target));
}

const std::map<std::int32_t, std::string>& CanonicalNamespaceNames() {
  static const std::map<std::int32_t, std::string> names = {
      {0, ""},          {1, "Talk"},           {2, "User"},      {3, "User talk"},
      {4, "Project"},   {5, "Project talk"},   {6, "File"},      {7, "File talk"},
      {8, "MediaWiki"}, {9, "MediaWiki talk"}, {10, "Template"}, {11, "Template talk"},
      {12, "Help"},     {13, "Help talk"},     {14, "Category"}, {15, "Category talk"}};
  return names;
}

}  // namespace mwhist::model
