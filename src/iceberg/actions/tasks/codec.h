#pragma once

// What travels between a job and its tasks on other machines. Both ends are the same release, so
// none of this is a stored format.

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/spec/json.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// Each undoes the other, given the same table.
Json PackFiles(const std::vector<DataFilePtr>& files, const TableMetadata& table);
std::vector<DataFilePtr> UnpackFiles(const Json& packed, const TableMetadata& table);

// Runs tasks of one kind on the runtime's cluster, each with a copy of the table that has no
// snapshots and needs no catalog. Throws the error of the first task that refused its input.
std::vector<Json> RunOnCluster(const Table& table, std::string_view kind, std::vector<Json> tasks,
                               const Runtime& runtime);

using TaskWork = std::function<Json(std::string_view kind, const Table& table, const Json& task)>;

// The other end. It throws only what another attempt may not meet; other errors are the result.
std::string AnswerTask(std::string_view message, std::shared_ptr<io::Storage> storage,
                       const TaskWork& work);

}  // namespace mwhist::iceberg
