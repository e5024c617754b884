#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string_view>

#include "iceberg/table/catalog.h"

namespace mwhist::iceberg {

// A table's writer slot as a lock on a file in `folder`. The kernel frees it when its holder dies.
std::unique_ptr<WriterSlot> TakeFileLock(const std::filesystem::path& folder, const TableName& name,
                                         std::string_view purpose,
                                         std::chrono::milliseconds patience);

}  // namespace mwhist::iceberg
