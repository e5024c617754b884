#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "iceberg/actions/verify.h"
#include "store/table/workspace.h"

namespace mwhist::admin {

// Kinds of finding beside iceberg::damage's. They too keep their spelling.
namespace damage {
inline constexpr std::string_view kUnreadableTable = "unreadable-table";
inline constexpr std::string_view kWrongLayout = "wrong-layout";
inline constexpr std::string_view kMissingLedger = "missing-ledger";
inline constexpr std::string_view kUnreadableLedger = "unreadable-ledger";
inline constexpr std::string_view kLedgerOutOfStep = "ledger-out-of-step";
inline constexpr std::string_view kMissingState = "missing-state";
inline constexpr std::string_view kRepeatedKey = "repeated-key";
inline constexpr std::string_view kDamagedIndex = "damaged-index";
inline constexpr std::string_view kIndexOutOfStep = "index-out-of-step";
}  // namespace damage

// An index that is absent or behind is no fault: the next run brings it up to date.
enum class IndexState : std::uint8_t { kNotChecked, kAbsent, kBehind, kInStep, kFaulty };

struct CheckReport {
  std::optional<iceberg::SnapshotId> snapshot;
  std::vector<iceberg::Finding> findings;  // Faults first.
  std::int64_t data_files = 0;
  std::int64_t delete_files = 0;
  std::int64_t rows = 0;  // Without deleted ones.
  // Whether the keys and the ledger were compared with the rows. That takes a history table whose
  // files and ledger can be read.
  bool history_checked = false;
  bool rows_checked = true;  // False if some rows are in a form that we cannot read.
  IndexState index = IndexState::kNotChecked;

  std::int64_t faults() const;
};

// Checks any Iceberg table's `main`, and a history table's keys, companion, state and revision
// index too. It takes no writer slot and writes only to the scratch folder. Throws if there is no
// such table, if its format is beyond us, or if a file cannot be reached.
CheckReport CheckTable(const store::Workspace& workspace);

// Its parts for a history table whose files can be read. Each adds its findings to the report.

// The ledger's wikis, baselines and watermark against the rows.
void CheckLedger(const store::HistoryTable& table, const Runtime& runtime, CheckReport& report);

// The files and keys of the state tables.
void CheckState(const store::HistoryTable& table, const Runtime& runtime, CheckReport& report);

// Builds a new revision index in the scratch folder, which shows repeated keys, and compares the
// saved one with it.
void CheckKeysAndIndex(const store::HistoryTable& table, const store::Workspace& workspace,
                       CheckReport& report);

// How to be rid of rows that no run wrote.
std::string UndoOtherEngines(const iceberg::TableMetadata& table);

}  // namespace mwhist::admin
