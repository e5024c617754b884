#pragma once

#include "iceberg/table/transaction.h"

namespace mwhist::iceberg {

// The size at which a manifest is closed and the next one begun.
std::int64_t ManifestTargetBytes(const TableMetadata& metadata);

// Writes the manifests and the manifest list of the next snapshot of `metadata`, and returns it.
// Each file's path goes into `written` before the file is created.
Snapshot WriteSnapshot(const Table& table, const TableMetadata& metadata,
                       const SnapshotChange& change, Timestamp time, const Runtime& runtime,
                       io::UncommittedFiles& written);

}  // namespace mwhist::iceberg
