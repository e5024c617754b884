#pragma once

// The table that a migration fills.

#include <optional>
#include <string>
#include <vector>

#include "iceberg/table/table.h"
#include "migrate/hive_source.h"
#include "migrate/migrate.h"

namespace mwhist::migrate {

// Throws a usage error if filling the table would harm the source, or rows that came from
// elsewhere.
void CheckTarget(const store::Workspace& workspace, const MigrateRequest& request,
                 const HiveSource& source, const std::optional<iceberg::Table>& table);

// The name of the column that the time keys become. Empty if there are none.
std::string TimeColumn(const MigrateRequest& request, const HiveSource& source,
                       const std::optional<iceberg::Table>& table);

// For a new table of these columns, which have no ids. `key_columns` are among them.
iceberg::TableDefinition DefineTarget(const MigrateRequest& request, const HiveSource& source,
                                      const std::vector<iceberg::Field>& columns,
                                      const std::vector<iceberg::Field>& key_columns);

// Gives the table these columns, where new ones have no ids, and notes what it is filled from.
void UpdateTarget(iceberg::Table& table, const HiveSource& source, const std::string& time_column,
                  const std::vector<iceberg::Field>& columns, const Runtime& runtime);

}  // namespace mwhist::migrate
