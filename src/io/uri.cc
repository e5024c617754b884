#include "io/uri.h"

#include <arrow/util/uri.h>
#include <filesystem>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/text.h"

namespace mwhist::io {

bool IsRemote(std::string_view path) {
  const std::size_t end = path.find("://");
  if (end == 0 || end == std::string_view::npos) return false;
  const std::string_view scheme = path.substr(0, end);
  return std::ranges::all_of(scheme, [](unsigned char c) { return std::isalnum(c) != 0; }) &&
         LowerCase(scheme) != "file";
}

Uri Uri::Parse(std::string_view text) {
  const std::size_t colon = text.find("://");
  const std::string_view rest = text.substr(colon + 3);
  const std::size_t slash = std::min(rest.find('/'), rest.size());
  Uri uri{LowerCase(text.substr(0, colon)), std::string(rest.substr(0, slash)),
          std::string(rest.substr(slash))};
  // A secret key may hold a slash, which would hide the @ in the path.
  const std::size_t port = uri.authority.rfind(':');
  const bool odd_port =
      port != std::string::npos && !uri.authority.ends_with(']') &&
      uri.authority.find_first_not_of("0123456789", port + 1) != std::string::npos;
  if (uri.authority.contains('@') || (odd_port && rest.contains('@'))) {
    throw UsageError(
        "an address with `{}://` holds a user name or a password, which would end up in logs and "
        "metadata; give credentials in the environment, as docs/deployment.md says",
        uri.scheme);
  }
  return uri;
}

Query TakeQuery(std::string& address) {
  Query query;
  const std::size_t mark = address.find('?');
  if (mark == std::string::npos) return query;
  for (const auto part : std::views::split(std::string_view(address).substr(mark + 1), '&')) {
    const std::string_view pair(part);
    if (pair.empty()) continue;
    const std::size_t sign = std::min(pair.find('='), pair.size());
    query[arrow::util::UriUnescape(pair.substr(0, sign))] =
        arrow::util::UriUnescape(pair.substr(std::min(sign + 1, pair.size())));
  }
  address.resize(mark);
  return query;
}

std::string Escape(std::string_view text) { return arrow::util::UriEscape(text); }

std::string EscapePath(std::string_view path) {
  std::string escaped;
  for (const auto part : std::views::split(path, '/')) {
    escaped += Escape(std::string_view(part)) + '/';
  }
  if (!escaped.empty()) escaped.pop_back();
  return escaped;
}

std::string_view WithoutQuery(std::string_view url) { return url.substr(0, url.find('?')); }

std::string Absolute(const std::string& path) {
  return IsRemote(path) ? path : std::filesystem::absolute(path).string();
}

}  // namespace mwhist::io
