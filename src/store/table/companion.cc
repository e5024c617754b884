#include "store/table/companion.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <bitset>
#include <utility>

#include "base/arrow_status.h"
#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/file_reader.h"
#include "iceberg/table/scan.h"
#include "store/table/memory_shares.h"

namespace mwhist::store {
namespace {

using iceberg::TypeId;

constexpr std::string_view kLogSection = "log";
constexpr std::size_t kBatchRows = 8192;
// The log is only ever read whole, so larger ones would cost memory and gain nothing.
constexpr std::int64_t kRowGroupBytes = 2 << 20;

enum Column : std::uint8_t { kSection, kWiki, kKind, kHigh, kLow, kDelivered, kPayload };

// It is stored, and compared with its comments, where a log entry is called a fact.
const iceberg::Schema& CompanionSchema() {
  const auto column = [](const char* name, TypeId type, const char* doc) {
    return iceberg::Field{.name = name, .type = {type}, .required = true, .doc = doc};
  };
  static const iceberg::Schema schema = iceberg::WithFreshIds({
      column("section", TypeId::kString, "log, or the name of a document."),
      column("wiki_id", TypeId::kString, "The wiki that a fact is about."),
      column("kind", TypeId::kString, "What a fact tells."),
      column("subject_high", TypeId::kLong, "0 for a revision, 1 for a page, else half a digest."),
      column("subject_low", TypeId::kLong, "The revision or page id, or the digest's other half."),
      column("delivered", TypeId::kTimestampTz, "When the fact's event was delivered."),
      column("payload", TypeId::kBinary, "A fact's details, or a document's JSON."),
  });
  return schema;
}

bool InSection(const iceberg::ScanTask& task, std::string_view section) {
  return task.file->partition == iceberg::Partition{std::string(section)};
}

void OpenFile(std::optional<iceberg::FileWriter>& file, PendingSnapshot& snapshot,
              std::string_view section) {
  const iceberg::Table& table = snapshot.table();
  const iceberg::PartitionSpec& spec = table.metadata().spec();
  const iceberg::Partition partition = {std::string(section)};
  iceberg::WriterOptions options = iceberg::WriterOptions::From(table.metadata().properties);
  options.row_group_bytes = std::min(
      {options.row_group_bytes, MemoryShares(snapshot.runtime()).row_group, kRowGroupBytes});
  file.emplace(
      table.storage(),
      iceberg::NewFile{table.NewDataPath(spec, partition, snapshot.runtime()), spec.id, partition},
      CompanionSchema(), options);
}

std::shared_ptr<arrow::RecordBatch> ToBatch(std::string_view section,
                                            const WikiLogEntries& entries) {
  static const std::shared_ptr<arrow::Schema> schema = iceberg::ToArrow(CompanionSchema());
  const auto rows = static_cast<std::int64_t>(entries.entries.size());
  const auto text = [&](Column column, auto builder, auto value_of) {
    std::int64_t bytes = 0;
    for (const model::LogEntry& entry : entries.entries) bytes += std::ssize(value_of(entry));
    Check(builder.Reserve(rows), schema->field(column)->name());
    Check(builder.ReserveData(bytes), schema->field(column)->name());
    for (const model::LogEntry& entry : entries.entries) {
      // An empty view may point nowhere, and the builder hands its pointer to memcpy.
      const std::string_view value = value_of(entry);
      builder.UnsafeAppend(value.empty() ? "" : value);
    }
    return Unwrap(builder.Finish());
  };
  const auto numbers = [&](Column column, auto value_of) {
    arrow::Int64Builder builder;
    Check(builder.Reserve(rows));
    for (const model::LogEntry& entry : entries.entries) builder.UnsafeAppend(value_of(entry));
    return Unwrap(Unwrap(builder.Finish())->View(schema->field(column)->type()));
  };
  const auto kind_of = [&](const model::LogEntry& entry) {
    return section == kLogSection ? model::kLogEntryKindNames[static_cast<std::size_t>(entry.kind)]
                                  : "document";
  };
  return arrow::RecordBatch::Make(
      schema, rows,
      {text(kSection, arrow::StringBuilder(), [&](const auto&) { return section; }),
       text(kWiki, arrow::StringBuilder(), [&](const auto&) { return entries.wiki; }),
       text(kKind, arrow::StringBuilder(), kind_of),
       numbers(kHigh, [](const model::LogEntry& entry) { return entry.subject.high; }),
       numbers(kLow, [](const model::LogEntry& entry) { return entry.subject.low; }),
       numbers(kDelivered, [](const model::LogEntry& entry) { return ToMicros(entry.delivered); }),
       text(kPayload, arrow::BinaryBuilder(), [](const auto& entry) { return entry.payload; })});
}

template <typename Array>
const Array& ColumnAs(const arrow::RecordBatch& batch, Column column) {
  return static_cast<const Array&>(*batch.columns().at(column));
}

void ReadBatches(const iceberg::Table& companion, const iceberg::ScanTask& file,
                 const std::function<void(const arrow::RecordBatch&)>& visit) {
  const iceberg::Projection projection(CompanionSchema());
  iceberg::FileReader reader(companion.storage(), file, projection);
  while (const std::optional<iceberg::PositionedBatch> batch = reader.Next()) visit(*batch->rows);
}

}  // namespace

iceberg::TableName CompanionName(const iceberg::TableName& history) {
  return {history.database, history.name + "_ledger"};
}

iceberg::Table OpenOrCreateCompanion(const iceberg::Table& history, const Runtime& runtime,
                                     const std::optional<iceberg::Table>& open) {
  const iceberg::TableDefinition definition = {
      .schema = CompanionSchema(),
      .spec = {.fields = {{.source_id = CompanionSchema().fields[kSection].id, .name = "section"}}},
      .properties = {{"comment", "The ledger and patch log of an mwhist table. Do not edit."},
                     {std::string(kOwnerProperty), history.name().ToString()},
                     {"write.metadata.metrics.column.payload", "none"},
                     {"write.metadata.metrics.column.wiki_id", "full"},
                     {"write.parquet.row-group-size-bytes", "33554432"}}};
  iceberg::Table companion =
      open ? *open
           : iceberg::Table::OpenOrCreate(history.catalog(), CompanionName(history.name()),
                                          definition, runtime);
  if (companion.metadata().schema().fields != CompanionSchema().fields ||
      companion.metadata().specs.size() != 1) {
    throw Failure(
        "{} should hold the ledger of {}, but has another schema or partitioning; undo that "
        "change, or rename it if it is another table",
        companion.name().ToString(), history.name().ToString());
  }
  return companion;
}

std::string ReadDocument(const iceberg::Table& companion,
                         std::optional<iceberg::SnapshotId> snapshot, std::string_view name) {
  const iceberg::Filter filter = {
      iceberg::Predicate::Equal(CompanionSchema().fields[kSection], std::string(name))};
  std::string text;
  for (const iceberg::ScanTask& file : iceberg::Scan(companion, snapshot, filter)) {
    ReadBatches(companion, file, [&](const arrow::RecordBatch& batch) {
      text = ColumnAs<arrow::BinaryArray>(batch, kPayload).GetView(0);
    });
  }
  return text;
}

void WriteDocument(PendingSnapshot& companion, std::string_view name, std::string_view text) {
  for (const iceberg::ScanTask& file : companion.Files()) {
    if (InSection(file, name)) companion.Remove(file);
  }
  const model::LogEntry row{.payload = text};
  std::optional<iceberg::FileWriter> file;
  OpenFile(file, companion, name);
  file->Write(*ToBatch(name, {"", {&row, 1}}));
  companion.Adopt(std::make_shared<iceberg::DataFile>(file->Close()));
}

std::vector<iceberg::ScanTask> LogFiles(std::vector<iceberg::ScanTask> files) {
  std::erase_if(files, [](const iceberg::ScanTask& file) { return !InSection(file, kLogSection); });
  return files;
}

void ReadLog(const iceberg::Table& companion, const iceberg::ScanTask& file,
             const std::function<void(const WikiLogEntries&)>& visit) {
  std::vector<model::LogEntry> entries;
  ReadBatches(companion, file, [&](const arrow::RecordBatch& batch) {
    const auto& wikis = ColumnAs<arrow::StringArray>(batch, kWiki);
    const auto& kinds = ColumnAs<arrow::StringArray>(batch, kKind);
    const auto& highs = ColumnAs<arrow::Int64Array>(batch, kHigh);
    const auto& lows = ColumnAs<arrow::Int64Array>(batch, kLow);
    const auto& times = ColumnAs<arrow::TimestampArray>(batch, kDelivered);
    const auto& payloads = ColumnAs<arrow::BinaryArray>(batch, kPayload);
    for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
      const auto* kind = std::ranges::find(model::kLogEntryKindNames, kinds.GetView(row));
      if (kind == model::kLogEntryKindNames.end()) {
        throw Unsupported("{} holds an entry of the unknown kind '{}'", file.file->path,
                          kinds.GetView(row));
      }
      entries.push_back({static_cast<model::LogEntryKind>(kind - model::kLogEntryKindNames.begin()),
                         {highs.Value(row), lows.Value(row)},
                         FromMicros(times.Value(row)),
                         payloads.GetView(row)});
      if (row + 1 < batch.num_rows() && wikis.GetView(row + 1) == wikis.GetView(row)) continue;
      visit({wikis.GetView(row), entries});
      entries.clear();
    }
  });
}

void LogWriter::Write(const WikiLogEntries& entries) {
  std::bitset<model::kLogEntryKindNames.size()> kinds;
  for (const model::LogEntry& entry : entries.entries) kinds.set(std::to_underlying(entry.kind));
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    if (kinds[kind]) WriteKind(entries, static_cast<model::LogEntryKind>(kind));
  }
}

void LogWriter::WriteKind(const WikiLogEntries& entries, model::LogEntryKind kind) {
  std::vector<model::LogEntry>* held = nullptr;
  for (const model::LogEntry& entry : entries.entries) {
    if (entry.kind != kind) continue;
    if (held == nullptr) held = &held_[std::string(entries.wiki)];
    held->emplace_back(entry).payload = payloads_.Keep(entry.payload);
    if (++held_count_ < kBatchRows) continue;
    WriteHeld();
    held = nullptr;
  }
}

void LogWriter::WriteHeld() {
  for (const auto& [wiki, entries] : held_) {
    if (!file_) OpenFile(file_, snapshot_, kLogSection);
    file_->Write(*ToBatch(kLogSection, {wiki, entries}));
  }
  held_.clear();
  held_count_ = 0;
  payloads_.Clear();
}

void LogWriter::Close() {
  WriteHeld();
  if (file_) snapshot_.Adopt(std::make_shared<iceberg::DataFile>(file_->Close()));
}

}  // namespace mwhist::store
