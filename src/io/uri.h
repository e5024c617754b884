#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace mwhist::io {

// Whether the path starts with `scheme://` for a scheme other than `file`.
bool IsRemote(std::string_view path);

// A stored path's parts. As in Hadoop, nothing is unescaped, and `?` and `#` are part of the path.
struct Uri {
  std::string scheme;     // In lower case.
  std::string authority;  // A bucket, or a host and perhaps a port.
  std::string path;       // Empty, or from its first slash.

  // Requires IsRemote. Throws a usage error, which does not show it, if it holds a password.
  static Uri Parse(std::string_view text);
};

using Query = std::map<std::string, std::string, std::less<>>;

// Cuts `?key=value&...` off an address, and returns it unescaped.
Query TakeQuery(std::string& address);

// Percent-encodes all but letters, digits and `-._~`. The second also keeps slashes.
std::string Escape(std::string_view text);
std::string EscapePath(std::string_view path);

// A URL as messages may show it: without its query, which may hold a token.
std::string_view WithoutQuery(std::string_view url);

// A local path made absolute. A URL stays as it is.
std::string Absolute(const std::string& path);

}  // namespace mwhist::io
