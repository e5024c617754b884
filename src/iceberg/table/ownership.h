#pragma once

// Iceberg stores whole paths, and maintenance deletes what it does not know in a table's folder. So
// a table must be the only user of that folder, and be reached only through its own catalog.

#include <string>

#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// Throws if the table was opened through a copy of its warehouse.
void RefuseCopiedWarehouse(const Table& table);

// Any file in the folder but those that a crashed or racing creation of a table leaves. May be
// empty.
std::string FindOccupant(io::Storage& storage, const std::string& location);

}  // namespace mwhist::iceberg
