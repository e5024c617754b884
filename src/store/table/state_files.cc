#include "store/table/state_files.h"

#include <arrow/record_batch.h>

#include "base/parallel.h"
#include "columnar/row_batch.h"
#include "iceberg/parquet/file_reader.h"

namespace mwhist::store {

template <typename Record>
void ReadState(io::Storage& storage, const iceberg::ScanTask& file,
               const StateVisitor<Record>& visit) {
  const iceberg::Projection columns(StateSchema(kKindOf<Record>));
  iceberg::FileReader reader(storage, file, columns);
  while (const std::optional<iceberg::PositionedBatch> batch = reader.Next()) {
    ThrowIfStopRequested();
    Arena text;
    std::vector<Record> rows = columnar::RecordsOf<Record>(*batch->rows, text);
    visit(rows);
  }
}

template <typename Record>
std::vector<iceberg::DataFilePtr> WriteState(
    const iceberg::Table& table, bool is_sorted, const Runtime& runtime,
    const std::function<void(const StateVisitor<Record>&)>& give) {
  const iceberg::TableMetadata& metadata = table.metadata();
  iceberg::RollingWriter writer(
      table,
      {.layout = iceberg::WriterOptions::From(metadata.properties),
       .sort_order_id = is_sorted ? std::optional(metadata.sort_order().id) : std::nullopt},
      runtime);
  give([&](std::span<Record> rows) {
    if (!rows.empty()) writer.Write(columnar::BatchOf<Record>(rows));
  });
  return writer.Finish();
}

template <typename Record>
void RewriteState(PendingSnapshot& snapshot, const iceberg::ScanTask& file,
                  const std::function<bool(Record&)>& drop) {
  const iceberg::Table& table = snapshot.table();
  const auto give = [&](const StateVisitor<Record>& write) {
    std::vector<Record> kept;
    ReadState<Record>(table.storage(), file, [&](std::span<Record> rows) {
      kept.clear();
      for (Record& row : rows) {
        if (!drop(row)) kept.push_back(row);
      }
      write(kept);
    });
  };
  const bool is_sorted = file.file->sort_order_id == table.metadata().sort_order().id;
  for (const auto& written : WriteState<Record>(table, is_sorted, snapshot.runtime(), give)) {
    snapshot.Adopt(written);
  }
  snapshot.Remove(file);
}

using model::PageRow;
using model::UserRow;
template void ReadState(io::Storage&, const iceberg::ScanTask&, const StateVisitor<PageRow>&);
template void ReadState(io::Storage&, const iceberg::ScanTask&, const StateVisitor<UserRow>&);
template std::vector<iceberg::DataFilePtr> WriteState(
    const iceberg::Table&, bool, const Runtime&,
    const std::function<void(const StateVisitor<PageRow>&)>&);
template std::vector<iceberg::DataFilePtr> WriteState(
    const iceberg::Table&, bool, const Runtime&,
    const std::function<void(const StateVisitor<UserRow>&)>&);
template void RewriteState(PendingSnapshot&, const iceberg::ScanTask&,
                           const std::function<bool(PageRow&)>&);
template void RewriteState(PendingSnapshot&, const iceberg::ScanTask&,
                           const std::function<bool(UserRow&)>&);

}  // namespace mwhist::store
