#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/table/workspace.h"

namespace mwhist::admin {

struct RelocateRequest {
  store::Workspace from;
  // With `from`'s own warehouse, the files stay where they are, and only moved tables change.
  store::Workspace to;
  // Whether `to.catalog` is `from`'s, whose entries are then replaced.
  bool is_same_catalog = false;
  // Else only `from.table` and its companions, as a catalog server has other people's tables too.
  bool takes_all_tables = true;
};

struct RelocatedTable {
  std::string name;
  std::string location;
  bool needed_nothing = false;
  std::int64_t files_copied = 0;
  std::int64_t files_rewritten = 0;
};

// Nothing outside the new warehouse, catalog and index folder is written or deleted. A table
// appears there whole or not at all, and a history table after its companions. Run again, it
// finishes what was left.
std::vector<RelocatedTable> Relocate(const RelocateRequest& request);

}  // namespace mwhist::admin
