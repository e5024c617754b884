#include "store/table/row_files.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <ranges>

#include "base/parallel.h"
#include "columnar/row_batch.h"
#include "iceberg/parquet/file_reader.h"
#include "iceberg/parquet/point_reader.h"
#include "store/table/layout.h"
#include "store/table/memory_shares.h"
#include "store/table/other_columns.h"

namespace mwhist::store {
namespace {

constexpr std::size_t kRowsAtOnce = 4096;

std::optional<Month> MonthOfRow(const model::Row& row) {
  return row.event_timestamp.transform([](Timestamp time) { return MonthOf(time); });
}

}  // namespace

void ReadRows(io::Storage& storage, const iceberg::ScanTask& file,
              const iceberg::Projection& columns, const RowsVisitor& visit) {
  iceberg::FileReader reader(storage, file, columns);
  const bool is_whole =
      columns.arrow_schema()->num_fields() >= columnar::HistorySchema()->num_fields();
  while (const std::optional<iceberg::PositionedBatch> batch = reader.Next()) {
    ThrowIfStopRequested();
    if (!is_whole) columnar::VisitRows(*batch->rows, visit);
    for (std::int64_t from = 0; is_whole && from < batch->rows->num_rows(); from += kRowsAtOnce) {
      Arena text;
      visit(RowsOf(*batch->rows->Slice(from, kRowsAtOnce), text));
    }
  }
}

void ReadRowsAt(io::Storage& storage, const iceberg::DataFile& file,
                const iceberg::Projection& columns, std::span<const std::int64_t> positions,
                const RowsVisitor& visit) {
  if (positions.empty()) return;
  iceberg::PointReader reader(storage, file, columns);
  for (const auto some : positions | std::views::chunk(kRowsAtOnce)) {
    columnar::VisitRows(*reader.Take(some), visit);
  }
}

RowWriter::RowWriter(PendingSnapshot& snapshot, bool sorted)
    : snapshot_(snapshot),
      options_(iceberg::WriterOptions::From(snapshot.table().metadata().properties)) {
  LimitRowGroups(MemoryShares(snapshot.runtime()).row_group);
  if (sorted) sort_order_id_ = HistoryOrder(snapshot.table()).id;
}

void RowWriter::LimitRowGroups(std::int64_t bytes) {
  options_.row_group_bytes = std::min(options_.row_group_bytes, bytes);
}

void RowWriter::Write(std::span<const model::Row> rows) {
  while (!rows.empty()) {
    const std::optional<Month> month = MonthOfRow(rows.front());
    if (month != month_) Close();
    if (!files_) {
      files_.emplace(snapshot_.table(),
                     iceberg::RollingWriter::Options{
                         .partition = month ? PartitionOf(*month) : iceberg::Partition(1),
                         .layout = options_,
                         .sort_order_id = sort_order_id_},
                     snapshot_.runtime());
      month_ = month;
    }
    const auto end =
        std::ranges::find_if(rows, [&](const model::Row& row) { return MonthOfRow(row) != month; });
    const std::span some(rows.begin(), end);
    files_->Write(InSchema(snapshot_.table(), *columnar::ToBatch(some), some));
    rows = {end, rows.end()};
  }
}

void RowWriter::Close() {
  if (!files_) return;
  for (const iceberg::DataFilePtr& file : files_->Finish()) snapshot_.Adopt(file);
  files_.reset();
}

void RewriteFile(PendingSnapshot& snapshot, const iceberg::ScanTask& file,
                 const std::function<bool(model::Row&)>& drop) {
  const iceberg::Table& table = snapshot.table();
  RowWriter writer(snapshot, file.file->sort_order_id == HistoryOrder(table).id);
  std::vector<model::Row> kept;
  ReadRows(table.storage(), file, {table.metadata(), table.metadata().schema()}, [&](auto rows) {
    kept.clear();
    for (model::Row row : rows) {
      if (!drop(row)) kept.push_back(row);
    }
    writer.Write(kept);
  });
  writer.Close();
  snapshot.Remove(file);
}

}  // namespace mwhist::store
