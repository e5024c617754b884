#include <arrow/util/string.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "sources/namespaces/formats.h"

namespace mwhist::sources {
namespace {

// Spreadsheets may write 4 as 4.0 or 4E+00.
std::optional<std::int32_t> ParseWholeNumber(std::string_view text) {
  const std::optional<double> number = ParseNumber<double>(text);
  if (!number || *number != std::trunc(*number) || std::abs(*number) >= 0x1p31) return std::nullopt;
  return static_cast<std::int32_t>(*number);
}

std::optional<bool> ParseFlag(std::string_view text) {
  const std::string word = arrow::internal::AsciiToLower(text);
  if (word == "true" || word == "yes" || ParseWholeNumber(word) == 1) return true;
  if (word == "false" || word == "no" || ParseWholeNumber(word) == 0) return false;
  return std::nullopt;
}

}  // namespace

void AddNamespace(const NamespaceEntry& entry, std::string_view place, WikiNamespaces& map) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
  if (entry.wiki.empty() || !std::ranges::all_of(entry.wiki, is_plain)) {
    throw BadInput("{}: `dbname` must be a wiki's database name, such as enwiki, not {:?}", place,
                   entry.wiki);
  }
  const std::optional<std::int32_t> number = ParseWholeNumber(entry.number);
  if (!number) {
    throw BadInput("{}: `namespace` must be a whole number, not {:?}", place, entry.number);
  }
  const std::optional<bool> is_content = ParseFlag(entry.is_content);
  if (!is_content) {
    throw BadInput("{}: `namespace_is_content` must be 1, 0, true or false, not {:?}", place,
                   entry.is_content);
  }
  if (map.content[entry.wiki].try_emplace(*number, *is_content).first->second != *is_content) {
    throw BadInput("{}: namespace {} of {} is listed both as content and as not; keep one", place,
                   *number, entry.wiki);
  }
  model::Site& site = map.sites[entry.wiki];
  if (!entry.name.empty()) site.namespace_names[*number] = entry.name;
  if (site.name.empty()) site.name = entry.site_name;
  if (site.page_url.empty()) site.page_url = model::PageUrlPattern(entry.main_page);
}

}  // namespace mwhist::sources
