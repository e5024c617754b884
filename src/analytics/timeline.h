#pragma once

// The history of one page or one editor, without hidden values.

#include <cstdint>
#include <optional>
#include <string>

#include "analytics/selection.h"
#include "analytics/table_version.h"

namespace mwhist::analytics {

// Exactly one of the page, the editor and the two ids is set.
struct TimelineRequest {
  Selection selection;
  // A present or former title, with spaces or underscores and perhaps a prefix.
  std::optional<std::string> page;
  // That title's namespace. With it, only that namespace's prefix is taken for one.
  std::optional<std::int32_t> page_namespace;
  std::optional<std::int64_t> page_id;
  // A present or former name, or an IP address.
  std::optional<std::string> editor;
  std::optional<std::int64_t> editor_id;
};

// Statements that define the view `result`, with the rows of every page or account that fits,
// oldest first. Throws a usage error if none does.
std::string TimelineScript(const TableVersion& version, const TimelineRequest& request,
                           const Runtime& runtime);

}  // namespace mwhist::analytics
