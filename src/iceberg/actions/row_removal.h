#pragma once

// Removing some of a table's rows by copying the others, which any format and reader allows.

#include <cstdint>
#include <functional>
#include <vector>

#include "base/runtime.h"
#include "iceberg/actions/file_swap.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// Rows, by their values in some primitive columns outside lists and maps.
struct RowTest {
  std::vector<int> field_ids;
  // Called from several threads, with one value for each field.
  std::function<bool(const std::vector<Value>&)> passes;
};

// Calls `visit(values, rows)` for each stretch of a file's live rows that agree in the fields.
void ForEachRun(const Table& table, const ScanTask& task, const std::vector<int>& field_ids,
                const std::function<void(const std::vector<Value>&, std::int64_t)>& visit);

struct RowRemovalPlan {
  RowTest test;
  std::vector<ScanTask> dropped;  // No live row of theirs stays.
  std::vector<ScanTask> copied;   // Some do.
  std::int64_t rows = 0;          // To be removed.

  std::vector<ScanTask> inputs() const;
};

// Reads the tested columns of the candidates, but for those whose every row `surely_passes`.
RowRemovalPlan PlanRowRemoval(const Table& table, const std::vector<ScanTask>& candidates,
                              RowTest test, const Runtime& runtime,
                              const std::function<bool(const DataFile&)>& surely_passes = nullptr);

// Adds to the swap files of the rows that stay, in the same partitions and order.
void CopyKeptRows(const Table& table, const RowRemovalPlan& plan, FileSwap& swap,
                  const Runtime& runtime);

}  // namespace mwhist::iceberg
