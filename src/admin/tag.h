#pragma once

#include <optional>
#include <string>

#include "base/units.h"
#include "iceberg/spec/table_metadata.h"
#include "store/table/workspace.h"

namespace mwhist::admin {

struct TagRequest {
  std::string name;
  // A snapshot id, ref or time. Unset for the current snapshot.
  std::optional<std::string> at;
  // From now. Unset for ever.
  std::optional<Age> keep_for;
  // Whether a tag of that name may be moved.
  bool replace = false;
};

// Both return the tag's snapshot. Neither needs the writer slot: an expiry that they race with
// either sees the tag or makes them look again.
iceberg::Snapshot SetTag(const store::Workspace& workspace, const TagRequest& request);
iceberg::Snapshot DeleteTag(const store::Workspace& workspace, const std::string& name);

}  // namespace mwhist::admin
