#include "io/web_address.h"

#include <curl/curl.h>

#include <initializer_list>
#include <memory>

#include "base/text.h"

namespace mwhist::io {
namespace {

// Each step is relative to the one before.
std::optional<WebAddress> AddressAfter(std::initializer_list<std::string> steps) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  for (const std::string& step : steps) {
    if (curl_url_set(url.get(), CURLUPART_URL, step.c_str(), CURLU_ALLOW_SPACE | CURLU_URLENCODE) !=
        CURLUE_OK) {
      return std::nullopt;
    }
  }
  const auto part = [&](CURLUPart which) -> std::optional<std::string> {
    char* text = nullptr;
    if (curl_url_get(url.get(), which, &text, CURLU_NO_DEFAULT_PORT) != CURLUE_OK) return {};
    return std::unique_ptr<char, decltype(&curl_free)>(text, curl_free).get();
  };
  WebAddress address{.scheme = part(CURLUPART_SCHEME).value_or(""),
                     .host = LowerCase(part(CURLUPART_HOST).value_or("")),
                     .port = part(CURLUPART_PORT).value_or(""),
                     .path = part(CURLUPART_PATH).value_or("/"),
                     .query = part(CURLUPART_QUERY).value_or(""),
                     .had_credentials = part(CURLUPART_USER) || part(CURLUPART_PASSWORD)};
  if (address.scheme != "http" && address.scheme != "https") return std::nullopt;
  return address;
}

}  // namespace

std::optional<WebAddress> WebAddress::Parse(std::string_view text) {
  return AddressAfter({std::string(text)});
}

std::optional<WebAddress> WebAddress::Resolve(std::string_view link) const {
  return AddressAfter({Text(), std::string(link)});
}

std::string WebAddress::Origin() const {
  return scheme + "://" + host + (port.empty() ? "" : ":") + port;
}

bool WebAddress::IsLoopback() const {
  // The library gives numeric addresses in one form, and never looks up these names.
  return host == "localhost" || host.ends_with(".localhost") || host == "[::1]" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
}

}  // namespace mwhist::io
