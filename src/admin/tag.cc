#include "admin/tag.h"

#include <limits>

#include "iceberg/table/transaction.h"

namespace mwhist::admin {
namespace {

// Iceberg counts a tag's age from its snapshot's commit.
std::optional<std::int64_t> MaxAgeMillis(const iceberg::TableMetadata& table,
                                         const iceberg::Snapshot& snapshot,
                                         const std::optional<Age>& keep_for, Timestamp now) {
  if (keep_for) {
    const auto age = (now - snapshot.time) + (now - keep_for->Before(now));
    return std::max<std::int64_t>(1, std::chrono::ceil<std::chrono::milliseconds>(age).count());
  }
  // A tag that is to last must not fall under the table's default.
  if (table.properties.contains("history.expire.max-ref-age-ms")) {
    return std::numeric_limits<std::int64_t>::max();
  }
  return std::nullopt;
}

}  // namespace

iceberg::Snapshot SetTag(const store::Workspace& workspace, const TagRequest& request) {
  auto table = iceberg::Table::Open(workspace.catalog, workspace.table);
  const iceberg::Snapshot* chosen =
      request.at ? &table.metadata().ResolveSnapshot(*request.at) : table.metadata().Head();
  if (chosen == nullptr) throw Failure("{} has no snapshot to tag yet", table.name().ToString());
  iceberg::Snapshot snapshot = *chosen;
  iceberg::RetryOnConflict(table, [&] {
    const iceberg::TableMetadata& metadata = table.metadata();
    const auto old = metadata.refs.find(request.name);
    if (old != metadata.refs.end() && old->second.is_tag && !request.replace &&
        old->second.snapshot_id != snapshot.id) {
      throw Failure("the tag `{}` already names snapshot {}; add --replace to move it",
                    request.name, old->second.snapshot_id);
    }
    iceberg::Transaction transaction(table, workspace.runtime);
    transaction.SetTag(request.name, snapshot.id,
                       MaxAgeMillis(metadata, snapshot, request.keep_for, workspace.runtime.now()));
    return transaction.Commit() == iceberg::CommitOutcome::kDone;
  });
  return snapshot;
}

iceberg::Snapshot DeleteTag(const store::Workspace& workspace, const std::string& name) {
  auto table = iceberg::Table::Open(workspace.catalog, workspace.table);
  iceberg::Snapshot snapshot;
  iceberg::RetryOnConflict(table, [&] {
    const auto tag = table.metadata().refs.find(name);
    if (tag == table.metadata().refs.end() || !tag->second.is_tag) {
      throw UsageError("the table has no tag `{}`; `mwhist inspect refs` lists them", name);
    }
    snapshot = table.metadata().snapshot(tag->second.snapshot_id);
    iceberg::Transaction transaction(table, workspace.runtime);
    transaction.RemoveRef(name);
    return transaction.Commit() == iceberg::CommitOutcome::kDone;
  });
  return snapshot;
}

}  // namespace mwhist::admin
