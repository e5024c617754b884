#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "iceberg/table/catalog.h"

namespace mwhist::iceberg {

// A warehouse's own catalog, in its folder.
inline constexpr std::string_view kCatalogFile = "catalog.db";

// The file that --catalog names, if that is no server. Empty, it names the warehouse's own.
std::string SqliteFileOf(std::string_view uri, const std::string& warehouse);

// A SQLite file laid out as Java's JdbcCatalog and PyIceberg's SqlCatalog lay it out, with or
// without the column `iceberg_type`. Writer slots are file locks in `.locks`, beside it. Where the
// warehouse has its own copy of a table that the file names elsewhere, that copy is read.
std::shared_ptr<Catalog> MakeSqliteCatalog(std::filesystem::path file, std::string catalog_name,
                                           std::string warehouse,
                                           std::shared_ptr<io::Storage> storage);

}  // namespace mwhist::iceberg
