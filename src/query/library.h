#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace mwhist::query {

// The statements that define the views of sql/views/: all, or those that a script may need. They
// lie in a schema of their own, so a script can use their names for its own tables.
// `stored` may give another query for a view that is needed.
using StoredView = std::function<std::optional<std::string>(std::string_view name)>;
std::string LibraryViews(std::optional<std::string_view> script, const StoredView& stored = {});

}  // namespace mwhist::query
