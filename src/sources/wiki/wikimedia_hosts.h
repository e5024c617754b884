#pragma once

#include <string_view>

namespace mwhist::sources::api {

bool IsWikimediaHost(std::string_view host);

}  // namespace mwhist::sources::api
