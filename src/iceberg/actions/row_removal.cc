#include "iceberg/actions/row_removal.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/file_reader.h"
#include "iceberg/parquet/parquet_scanner.h"
#include "iceberg/parquet/position_deletes.h"
#include "iceberg/parquet/rolling_writer.h"

namespace mwhist::iceberg {
namespace {

// The top-level fields that are, or hold, these.
Schema Covering(const Schema& schema, const std::vector<int>& field_ids) {
  Schema covering;
  for (const Field& field : schema.fields) {
    const Schema alone{.fields = {field}};
    if (std::ranges::any_of(field_ids, [&](int id) { return alone.Find(id) != nullptr; })) {
      covering.fields.push_back(field);
    }
  }
  return covering;
}

// Calls `visit(values, first row, end row)` for each stretch of rows that agree in the fields.
template <typename Visit>
void ForEachRunIn(const arrow::RecordBatch& batch, const Schema& schema,
                  const std::vector<int>& field_ids, Visit visit) {
  arrow::ArrayVector columns;
  for (const int id : field_ids) columns.push_back(ColumnOf(batch, schema, id));
  std::vector<Value> values(columns.size());
  std::vector<Value> next(columns.size());
  std::int32_t first = 0;
  for (std::int32_t row = 0; row < batch.num_rows(); ++row) {
    for (std::size_t i = 0; i < columns.size(); ++i) next[i] = ValueAt(*columns[i], row);
    if (row > 0 && next != values) visit(values, std::exchange(first, row), row);
    values.swap(next);
  }
  visit(values, first, static_cast<std::int32_t>(batch.num_rows()));
}

}  // namespace

void ForEachRun(const Table& table, const ScanTask& task, const std::vector<int>& field_ids,
                const std::function<void(const std::vector<Value>&, std::int64_t)>& visit) {
  const Projection projection(table.metadata(), Covering(table.metadata().schema(), field_ids));
  FileReader reader(table.storage(), task, projection);
  while (const auto batch = reader.Next()) {
    ForEachRunIn(*batch->rows, projection.schema(), field_ids,
                 [&](const auto& values, int first, int end) { visit(values, end - first); });
  }
}

std::vector<ScanTask> RowRemovalPlan::inputs() const {
  std::vector<ScanTask> tasks = dropped;
  tasks.insert(tasks.end(), copied.begin(), copied.end());
  return tasks;
}

RowRemovalPlan PlanRowRemoval(const Table& table, const std::vector<ScanTask>& candidates,
                              RowTest test, const Runtime& runtime,
                              const std::function<bool(const DataFile&)>& surely_passes) {
  struct Tally {
    std::int64_t removed = 0;
    std::int64_t kept = 0;
  };
  std::vector<Tally> tallies(candidates.size());
  ParallelFor(runtime.threads, candidates.size(), [&](std::size_t i) {
    const ScanTask& task = candidates[i];
    if (surely_passes && surely_passes(*task.file)) {
      tallies[i].removed =
          task.file->rows - std::ssize(ReadDeletedPositions(table.storage(), task));
      return;
    }
    ForEachRun(table, task, test.field_ids, [&](const auto& values, std::int64_t rows) {
      (test.passes(values) ? tallies[i].removed : tallies[i].kept) += rows;
    });
  });
  RowRemovalPlan plan{.test = std::move(test)};
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    plan.rows += tallies[i].removed;
    if (tallies[i].kept == 0) {
      plan.dropped.push_back(candidates[i]);
    } else if (tallies[i].removed > 0) {
      plan.copied.push_back(candidates[i]);
    }
  }
  return plan;
}

void CopyKeptRows(const Table& table, const RowRemovalPlan& plan, FileSwap& swap,
                  const Runtime& runtime) {
  if (swap.is_dry_run()) {
    swap.RequireReadable(plan.copied);
    for (const ScanTask& task : plan.copied) {
      DataFile like = *task.file;
      like.sequence_number.reset();
      swap.AddEstimate(std::move(like));
    }
    return;
  }
  const Projection projection(table.metadata());
  const WriterOptions layout = WriterOptions::From(table.metadata().properties);
  ParallelFor(ConcurrentWriters(table, runtime), plan.copied.size(), [&](std::size_t i) {
    const DataFile& file = *plan.copied[i].file;
    RollingWriter writer(table, {file.spec_id, file.partition, layout, file.sort_order_id},
                         runtime);
    FileReader reader(table.storage(), plan.copied[i], projection);
    while (const auto batch = reader.Next()) {
      ThrowIfStopRequested();
      std::vector<std::int32_t> kept;
      ForEachRunIn(*batch->rows, projection.schema(), plan.test.field_ids,
                   [&](const auto& values, int first, int end) {
                     if (plan.test.passes(values)) return;
                     for (int row = first; row < end; ++row) kept.push_back(row);
                   });
      writer.Write(TakeRows(batch->rows, kept));
    }
    swap.Add(writer.Finish());
  });
}

}  // namespace mwhist::iceberg
