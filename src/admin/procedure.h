#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/runtime.h"
#include "iceberg/table/table.h"

namespace mwhist::admin {

// What a procedure did or, in a dry run, would do.
struct ProcedureReport {
  // Under names such as `deleted_data_files`. Those of sizes end in `_bytes`.
  std::vector<std::pair<std::string_view, std::int64_t>> counts;
  std::vector<std::string> deleted_files;
};

// One kind of maintenance, with its options. The command line and datasets.yaml both take their
// options from here.
class Procedure {
 public:
  struct Option {
    std::string_view name;         // With dashes.
    std::string_view placeholder;  // Empty for a flag, which is set to `true` or `false`.
    std::string_view help;
    // Throws a usage error for a bad value.
    std::function<void(std::string_view)> set;
    bool required = false;
  };

  struct Traits {
    std::string_view name;
    std::string_view summary;
    // Whether it runs unasked. One that removes rows does not.
    bool routine = true;
    bool deletes_files = false;
    bool expires_snapshots = false;
  };

  virtual ~Procedure() = default;

  virtual Traits traits() const = 0;
  // Their setters refer to this object.
  virtual std::vector<Option> Options() = 0;
  // Plans on the version that `table` has, and carries the plan out. Returns nothing if another
  // writer came first.
  virtual std::optional<ProcedureReport> Run(iceberg::Table& table,
                                             const Runtime& runtime) const = 0;
  // The same work for a history table's companion, or null if that needs none.
  virtual std::unique_ptr<Procedure> ForCompanion() const { return nullptr; }
  // The same for its state tables.
  virtual std::unique_ptr<Procedure> ForState() const { return ForCompanion(); }
};

// One of each, with default options, in an order where each tidies what the earlier ones leave.
using Procedures = std::vector<std::shared_ptr<Procedure>>;
Procedures DataProcedures();
Procedures MetadataProcedures();
Procedures AllProcedures();

// For options' values. Each throws a usage error that shows the right form.
std::int64_t ParseWholeNumber(std::string_view text, std::int64_t least, std::int64_t most);
bool ParseFlag(std::string_view text);
// The index of the choice, in any letter case.
std::size_t ParseChoice(std::string_view text, const std::vector<std::string_view>& choices);

}  // namespace mwhist::admin
