#pragma once

// The companion table holds the patch log and the ledger, each in a partition of its own.

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "iceberg/parquet/file_writer.h"
#include "iceberg/table/table.h"
#include "model/log_entry.h"
#include "store/table/pending_snapshot.h"

namespace mwhist::store {

// Names the history table, among its companion's properties.
inline constexpr std::string_view kOwnerProperty = "mwhist.companion-of";

iceberg::TableName CompanionName(const iceberg::TableName& history);
// Creates it if there is none, unless it is `open` already. Throws if another table has its name.
iceberg::Table OpenOrCreateCompanion(const iceberg::Table& history, const Runtime& runtime,
                                     const std::optional<iceberg::Table>& open = {});

// A document is one JSON text, in one row of one file.
inline constexpr std::string_view kLedgerDocument = "ledger";
inline constexpr std::string_view kNamespacesDocument = "namespaces";
inline constexpr std::string_view kBaselineNamespacesDocument = "baseline_namespaces";
inline constexpr std::string_view kDriftDocument = "drift";
inline constexpr std::string_view kExtentsDocument = "extents";

// Empty if the snapshot has no such document.
std::string ReadDocument(const iceberg::Table& companion,
                         std::optional<iceberg::SnapshotId> snapshot, std::string_view name);
void WriteDocument(PendingSnapshot& companion, std::string_view name, std::string_view text);

using model::WikiLogEntries;

// Those of a companion's files that hold the patch log.
std::vector<iceberg::ScanTask> LogFiles(std::vector<iceberg::ScanTask> files);

// The log entries are valid only during each call.
void ReadLog(const iceberg::Table& companion, const iceberg::ScanTask& file,
             const std::function<void(const WikiLogEntries&)>& visit);

// Adds one file to the patch log, if it is given any log entries. It brings each wiki's together,
// as a batch of a few costs far more than they do; and those of a kind, which compress better so.
class LogWriter {
 public:
  explicit LogWriter(PendingSnapshot& companion) : snapshot_(companion) {}

  void Write(const WikiLogEntries& entries);
  void Close();

 private:
  void WriteKind(const WikiLogEntries& entries, model::LogEntryKind kind);
  void WriteHeld();

  PendingSnapshot& snapshot_;
  std::optional<iceberg::FileWriter> file_;
  std::map<std::string, std::vector<model::LogEntry>> held_;
  std::size_t held_count_ = 0;
  Arena payloads_;
};

}  // namespace mwhist::store
