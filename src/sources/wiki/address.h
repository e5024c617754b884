#pragma once

// Where a wiki's API is, and whether a password may go there.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/web_address.h"

namespace mwhist::sources::api {

// An address as the user typed it. With no scheme it is https. Throws a usage error, which shows no
// password.
io::WebAddress ParseWikiAddress(std::string_view text);

bool IsApi(const io::WebAddress& address);

// The target of a page's `<link rel="EditURI">`, unescaped.
std::optional<std::string> FindEditUri(std::string_view html);

// Where the API may be, by a page of the wiki, the likeliest first. A wiki may know itself by
// another name than the one that reaches it, so that is on the page's own server.
std::vector<io::WebAddress> ApiCandidates(const io::WebAddress& page, std::string_view html);

// Whether it is the origin that the user named, or its upgrade to https.
bool IsSameSite(const io::WebAddress& named, const io::WebAddress& other);

// Whether a password or a cookie may be sent to `api`.
bool MayLogIn(const io::WebAddress& named, const io::WebAddress& api);

}  // namespace mwhist::sources::api
