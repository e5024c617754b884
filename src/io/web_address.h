#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mwhist::io {

// An http:// or https:// address, as the HTTP library reads it. It keeps no user name or password.
struct WebAddress {
  std::string scheme;
  std::string host;   // In lower case.
  std::string port;   // Empty for the scheme's own.
  std::string path;   // Escaped.
  std::string query;  // Escaped, and without its `?`.
  bool had_credentials = false;

  static std::optional<WebAddress> Parse(std::string_view text);
  // Where a link leads from here.
  std::optional<WebAddress> Resolve(std::string_view link) const;

  // The same path and query on another's origin.
  WebAddress On(const WebAddress& server) const {
    return {server.scheme, server.host, server.port, path, query};
  }

  std::string Origin() const;  // Such as `https://example.org:8443`.
  std::string WithoutQuery() const { return Origin() + path; }
  std::string Text() const { return WithoutQuery() + (query.empty() ? "" : "?") + query; }
  bool IsLoopback() const;
};

}  // namespace mwhist::io
