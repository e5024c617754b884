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
#include "model/fact.h"
#include "store/table/draft.h"

namespace mwhist::store {

// Names the history table, among its companion's properties.
inline constexpr std::string_view kOwnerProperty = "mwhist.companion-of";

iceberg::TableName CompanionName(const iceberg::TableName& history);
// Creates it if there is none. Throws if another table has its name.
iceberg::Table OpenOrCreateCompanion(const iceberg::Table& history, const Runtime& runtime);

// A document is one JSON text, in one row of one file.
inline constexpr std::string_view kLedgerDocument = "ledger";
inline constexpr std::string_view kNamespacesDocument = "namespaces";
inline constexpr std::string_view kBaselineNamespacesDocument = "baseline_namespaces";
inline constexpr std::string_view kDriftDocument = "drift";
inline constexpr std::string_view kExtentsDocument = "extents";

// Empty if the snapshot has no such document.
std::string ReadDocument(const iceberg::Table& companion,
                         std::optional<iceberg::SnapshotId> snapshot, std::string_view name);
void WriteDocument(Draft& companion, std::string_view name, std::string_view text);

struct WikiFacts {
  std::string_view wiki;
  std::span<const model::Fact> facts;
};

// Those of a companion's files that hold the patch log.
std::vector<iceberg::ScanTask> LogFiles(std::vector<iceberg::ScanTask> files);

// The facts are valid only during each call.
void ReadLog(const iceberg::Table& companion, const iceberg::ScanTask& file,
             const std::function<void(const WikiFacts&)>& visit);

// Adds one file to the patch log, if it is given any facts. It keeps each wiki's facts in order,
// and brings them together: a batch of a few costs far more time and memory than its facts do.
class LogWriter {
 public:
  explicit LogWriter(Draft& companion) : draft_(companion) {}

  void Write(const WikiFacts& facts);
  void Close();

 private:
  void WriteHeld();

  Draft& draft_;
  std::optional<iceberg::FileWriter> file_;
  std::map<std::string, std::vector<model::Fact>> held_;
  std::size_t held_count_ = 0;
  Arena payloads_;
};

}  // namespace mwhist::store
