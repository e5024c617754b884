#pragma once

// A run commits to a branch of its own, which lasts until `main` has moved up to it.

#include <string>
#include <vector>

#include "iceberg/table/table.h"

namespace mwhist::store {

// An unused name, and those of the table's branches that are such names.
std::string NewRunBranch(const Runtime& runtime);
std::vector<std::string> RunBranches(const iceberg::TableMetadata& table);

// Removes a run's branch, and its snapshot with the manifests unless something else builds on it.
// Returns whether the snapshot is gone, and the files that it added may be deleted.
bool DropRunBranch(iceberg::Table& table, const std::string& branch, const Runtime& runtime);

// Drops every run's branch and deletes its files. Requires the writer slot.
void ClearAbandonedRuns(iceberg::Table& table, const Runtime& runtime);

}  // namespace mwhist::store
