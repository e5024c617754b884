#include "sources/wiki/address.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "io/uri.h"

namespace mwhist::sources::api {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

// MediaWiki escapes no others in an attribute.
std::string UnescapeHtml(std::string_view text) {
  using Entity = std::pair<std::string_view, char>;
  constexpr auto kEntities = std::to_array<Entity>(
      {{"&amp;", '&'}, {"&quot;", '"'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&#039;", '\''}});
  std::string plain;
  while (!text.empty()) {
    const auto* entity = std::ranges::find_if(
        kEntities, [&](const Entity& known) { return text.starts_with(known.first); });
    const bool is_entity = entity != kEntities.end();
    plain += is_entity ? entity->second : text.front();
    text.remove_prefix(is_entity ? entity->first.size() : 1);
  }
  return plain;
}

// `name` is in lower case and ends in `=`. Proxies that shrink pages drop the quotes.
std::string_view AttributeOf(std::string_view tag, std::string_view name) {
  const std::size_t at = LowerCase(tag).find(name);
  if (at == std::string::npos) return {};
  const std::string_view rest = tag.substr(at + name.size());
  if (rest.starts_with('"') || rest.starts_with('\'')) {
    return rest.substr(1, rest.find(rest.front(), 1) - 1);
  }
  return rest.substr(0, rest.find_first_of(kSpace));
}

}  // namespace

io::WebAddress ParseWikiAddress(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  const bool has_scheme = text.contains("://") && text.find("://") < text.find_first_of("/?");
  const char* const prefix = has_scheme ? "" : text.starts_with("//") ? "https:" : "https://";
  const auto address = io::WebAddress::Parse(prefix + std::string(text));
  if (address ? address->had_credentials : text.contains('@')) {
    throw UsageError(
        "the wiki's address holds a user name or a password, which would end up in logs; give a "
        "bot password in MWHIST_WIKI_USER and MWHIST_WIKI_PASSWORD");
  }
  if (!address || (!has_scheme && text.starts_with('/') && !text.starts_with("//"))) {
    throw UsageError("{:?} is not the address of a wiki, such as https://wiki.example.org/",
                     io::WithoutQuery(text));
  }
  return *address;
}

bool IsApi(const io::WebAddress& address) { return address.path.ends_with("/api.php"); }

std::optional<std::string> FindEditUri(std::string_view html) {
  const std::string lower = LowerCase(html);
  for (std::size_t start = lower.find("<link"); start != std::string::npos;) {
    const std::size_t end = lower.find('>', start);
    const std::string_view tag = html.substr(start, end - start);
    if (LowerCase(AttributeOf(tag, "rel=")) == "edituri") {
      return UnescapeHtml(AttributeOf(tag, "href="));
    }
    start = lower.find("<link", end);
  }
  return std::nullopt;
}

std::vector<io::WebAddress> ApiCandidates(const io::WebAddress& page, std::string_view html) {
  std::optional<io::WebAddress> named =
      FindEditUri(html).and_then([&](const std::string& link) { return page.Resolve(link); });
  // Blogs have such a link too.
  if (!named || !IsApi(*named)) return {};
  named->query.clear();
  const io::WebAddress beside = named->On(page);
  if (beside.Origin() == named->Origin() || (named->IsLoopback() && !page.IsLoopback())) {
    return {beside};
  }
  return {beside, *named};
}

bool IsSameSite(const io::WebAddress& named, const io::WebAddress& other) {
  return other.host == named.host && other.port == named.port &&
         (other.scheme == named.scheme || other.scheme == "https");
}

bool MayLogIn(const io::WebAddress& named, const io::WebAddress& api) {
  return IsSameSite(named, api) && (api.scheme == "https" || api.IsLoopback());
}

}  // namespace mwhist::sources::api
