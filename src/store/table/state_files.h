#pragma once

// Whole files of a state table, read and written as rows. `Record` is a PageRow or a UserRow.

#include <functional>
#include <span>
#include <vector>

#include "iceberg/parquet/rolling_writer.h"
#include "store/table/pending_snapshot.h"
#include "store/table/state_tables.h"

namespace mwhist::store {

template <typename Record>
using StateVisitor = std::function<void(std::span<Record>)>;

// The file's live rows, in order, valid only during each call.
template <typename Record>
void ReadState(io::Storage& storage, const iceberg::ScanTask& file,
               const StateVisitor<Record>& visit);

// Writes the rows that `give` hands to its argument. The caller owns the files.
template <typename Record>
std::vector<iceberg::DataFilePtr> WriteState(
    const iceberg::Table& table, bool is_sorted, const Runtime& runtime,
    const std::function<void(const StateVisitor<Record>&)>& give);

// Replaces a file by one without its deleted rows and those that `drop` picks. That may also change
// a row, but not its key.
template <typename Record>
void RewriteState(PendingSnapshot& snapshot, const iceberg::ScanTask& file,
                  const std::function<bool(Record&)>& drop);

}  // namespace mwhist::store
