#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/time.h"
#include "iceberg/table/table.h"
#include "store/table/workspace.h"

namespace mwhist::migrate {

// What has been copied into a table, kept in the table `<name>_migration`. It is written after the
// rows are: a crash between the two makes the next run copy them again, in their own place.
class Ledger {
 public:
  struct Entry {
    std::int64_t fingerprint = 0;
    std::int64_t rows = 0;
    Timestamp copied_at;
  };

  // Empty if there is no `target`, or if it is of an earlier table of that name. Creates nothing.
  Ledger(const store::Workspace& workspace, const std::optional<iceberg::Table>& target);

  void Save(const iceberg::Table& target);

  std::map<std::string, Entry> entries;  // By the slice's name.

 private:
  const store::Workspace& workspace_;
  iceberg::TableName name_;
};

}  // namespace mwhist::migrate
