#pragma once

#include <string_view>

#include "query/sql.h"

namespace mwhist::query {

// As RunSql, for a script that a user wrote. It works out which files the script needs, and reads
// one that names wmf.mediawiki_history as Spark's SQL.
void RunUserSql(const iceberg::Table& table, std::string_view script, const SqlOptions& options,
                const Runtime& runtime);

}  // namespace mwhist::query
