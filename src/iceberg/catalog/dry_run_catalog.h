#pragma once

#include <memory>

#include "iceberg/table/catalog.h"

namespace mwhist::iceberg {

// A view of `real` in which commits, new files and deletions happen only in memory. Each table
// stays as it was when first loaded, but for those changes. Its writer slots exclude nobody.
std::shared_ptr<Catalog> MakeDryRunCatalog(std::shared_ptr<Catalog> real);

}  // namespace mwhist::iceberg
