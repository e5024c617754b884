#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mwhist::query {

// The statements that define the views of sql/views/: all, or those that a script may need. They
// lie in a schema of their own, so a script can use their names for its own tables.
std::string LibraryViews(std::optional<std::string_view> script);

}  // namespace mwhist::query
