#include "iceberg/table/transaction.h"

#include <algorithm>
#include <set>
#include <utility>

#include "iceberg/table/future_times.h"
#include "iceberg/table/ownership.h"
#include "iceberg/table/snapshot_writer.h"

namespace mwhist::iceberg {
namespace {

// Java refuses metadata whose times run backwards, as they would after a clock was set back.
Timestamp NotBefore(Timestamp earliest, const Runtime& runtime) {
  return std::max<Timestamp>(earliest,
                             std::chrono::floor<std::chrono::milliseconds>(runtime.now()));
}

// What the table's later state shows of a commit that got no clear answer.
CommitOutcome Resolve(const TableVersion& base, const TableVersion& attempt, const Table& later) {
  const auto went_through = [&](const std::string& path) {
    return std::ranges::contains(later.metadata().metadata_log, path, &MetadataLogEntry::path);
  };
  const auto landed = [&](const Snapshot& ours) {
    return base.metadata->FindSnapshot(ours.id) == nullptr &&
           later.metadata().FindSnapshot(ours.id) != nullptr;
  };
  if (later.metadata_path() == attempt.metadata_path || went_through(attempt.metadata_path) ||
      std::ranges::any_of(attempt.metadata->snapshots, landed)) {
    return CommitOutcome::kDone;
  }
  // The base has been succeeded, and not by ours, so our swap can no longer happen. While the base
  // is still current, it can.
  if (!attempt.metadata_path.empty() && went_through(base.metadata_path)) {
    return CommitOutcome::kConflict;
  }
  return CommitOutcome::kUnknown;
}

bool SameSource(const PartitionField& left, const PartitionField& right) {
  return left.source_id == right.source_id && left.transform == right.transform;
}

// Format 1 knows partition fields by position: old ones stay, as `void`, and new ones come last.
std::vector<PartitionField> KeepingPositions(std::vector<PartitionField> old,
                                             std::vector<PartitionField> wanted) {
  for (PartitionField& field : old) {
    const auto is_it = [&](const PartitionField& other) { return SameSource(field, other); };
    if (std::erase_if(wanted, is_it) > 0) continue;
    field.transform = {.kind = Transform::Kind::kVoid};
    if (std::ranges::contains(wanted, field.name, &PartitionField::name)) {
      field.name += fmt::format("_{}", field.field_id);
    }
  }
  for (PartitionField& field : wanted) old.push_back(std::move(field));
  return old;
}

void NumberNewFields(std::vector<Field>& fields, int& last_id) {
  for (Field& field : fields) {
    if (field.id == 0) field.id = ++last_id;
    NumberNewFields(field.type.children, last_id);
  }
}

}  // namespace

Transaction::Transaction(Table& table, const Runtime& runtime)
    : table_(table), runtime_(runtime), base_(table.version_), next_(table.metadata()) {
  RefuseMovedTable(table);
  CorrectFutureTimes(table, next_, runtime);
}

SnapshotId Transaction::AddSnapshot(const SnapshotChange& change) {
  next_.last_updated = NotBefore(next_.last_updated, runtime_);
  next_.snapshots.push_back(
      WriteSnapshot(table_, next_, change, next_.last_updated, runtime_, written_));
  const Snapshot& snapshot = next_.snapshots.back();
  next_.last_sequence_number = snapshot.sequence_number;
  if (!change.branch.empty()) SetBranch(change.branch, snapshot.id);
  return snapshot.id;
}

void Transaction::SetRef(std::string_view name, SnapshotId snapshot, bool is_tag) {
  next_.snapshot(snapshot);  // Throws if there is none.
  if (name.empty() || (is_tag && name == kMainBranch)) {
    throw UsageError("`{}` cannot be the name of a {}", name, is_tag ? "tag" : "branch");
  }
  Ref& ref = next_.refs.try_emplace(std::string(name), Ref{.is_tag = is_tag}).first->second;
  if (ref.is_tag != is_tag) {
    throw UsageError("`{}` is already the name of a {}", name, ref.is_tag ? "tag" : "branch");
  }
  ref.snapshot_id = snapshot;
}

void Transaction::SetBranch(std::string_view name, SnapshotId snapshot) {
  SetRef(name, snapshot, false);
}

void Transaction::SetTag(std::string_view name, SnapshotId snapshot,
                         std::optional<std::int64_t> max_age_ms) {
  SetRef(name, snapshot, true);
  next_.refs.find(name)->second.max_ref_age_ms = max_age_ms;
}

void Transaction::AddRef(const std::string& name, const Ref& ref) {
  Assert(next_.FindSnapshot(ref.snapshot_id) != nullptr, "a new ref names a snapshot");
  Assert(next_.refs.emplace(name, ref).second, "a new ref's name is free");
}

void Transaction::FastForward(std::string_view branch, SnapshotId to) {
  if (const auto head = next_.HeadId(branch); head && !next_.IsAncestor(*head, to)) {
    throw Failure("cannot fast-forward `{}`: its head, {}, is not an ancestor of snapshot {}",
                  branch, *head, to);
  }
  SetBranch(branch, to);
}

void Transaction::RemoveRef(std::string_view name) { next_.refs.erase(std::string(name)); }

void Transaction::SetProperty(std::string_view key, std::string value) {
  next_.properties[std::string(key)] = std::move(value);
}

void Transaction::RemoveProperty(std::string_view key) { next_.properties.erase(std::string(key)); }

void Transaction::SetColumns(std::vector<Field> fields) {
  NumberNewFields(fields, next_.last_column_id);
  Schema schema{.id = std::ranges::max(next_.schemas, {}, &Schema::id).id + 1,
                .fields = std::move(fields),
                .identifier_field_ids = next_.schema().identifier_field_ids,
                .unknown = next_.schema().unknown};
  next_.current_schema_id = schema.id;
  next_.schemas.push_back(std::move(schema));
}

void Transaction::SetPartitioning(std::vector<PartitionField> fields) {
  for (PartitionField& field : fields) {
    field.field_id = 0;
    for (const PartitionSpec& spec : next_.specs) {
      for (const PartitionField& earlier : spec.fields) {
        if (next_.format_version > 1 && SameSource(field, earlier)) field = earlier;
      }
    }
  }
  PartitionSpec spec{.id = std::ranges::max(next_.specs, {}, &PartitionSpec::id).id + 1,
                     .fields = next_.format_version > 1
                                   ? std::move(fields)
                                   : KeepingPositions(next_.spec().fields, std::move(fields))};
  next_.PartitionTypes(spec);  // Throws if a transform does not suit its column.
  std::set<std::string_view> names;
  for (PartitionField& field : spec.fields) {
    if (!names.insert(field.name).second) {
      throw UsageError("two partition fields would be called `{}`", field.name);
    }
    if (field.field_id == 0) field.field_id = ++next_.last_partition_id;
  }
  const auto same = std::ranges::find(next_.specs, spec.fields, &PartitionSpec::fields);
  next_.default_spec_id = same != next_.specs.end() ? same->id : spec.id;
  if (same == next_.specs.end()) next_.specs.push_back(std::move(spec));
}

void Transaction::RemoveSnapshots(const std::vector<SnapshotId>& ids) {
  const std::set<SnapshotId> removed(ids.begin(), ids.end());
  for (const auto& [name, ref] : next_.refs) {
    if (removed.contains(ref.snapshot_id)) {
      throw UsageError("cannot remove snapshot {}: `{}` points to it", ref.snapshot_id, name);
    }
  }
  std::erase_if(next_.snapshots, [&](const Snapshot& item) { return removed.contains(item.id); });
  const auto orphaned = [&](const auto& item) { return removed.contains(item.snapshot_id); };
  std::erase_if(next_.statistics, orphaned);
  std::erase_if(next_.partition_statistics, orphaned);
  // A gap in the log would send time travel to the wrong snapshot, so all before it goes too.
  auto& log = next_.snapshot_log;
  log.erase(log.begin(), std::ranges::find_if(log.rbegin(), log.rend(), orphaned).base());
}

CommitOutcome Transaction::Commit(std::vector<io::UncommittedFiles*> owners) {
  Assert(next_.last_sequence_number >= base_.metadata->last_sequence_number,
         "sequence numbers never go back");
  next_.last_updated = NotBefore(next_.last_updated, runtime_);
  if (const Snapshot* head = next_.Head();
      head != nullptr && head->id != base_.metadata->HeadId()) {
    const bool is_new = base_.metadata->FindSnapshot(head->id) == nullptr;
    next_.snapshot_log.push_back(
        {.time = is_new ? head->time : next_.last_updated, .snapshot_id = head->id});
  }

  CommitResult result = table_.catalog()->Commit(table_.name(), &base_, next_, runtime_);
  if (result.outcome == CommitOutcome::kConflict) {
    table_.Refresh();
    return CommitOutcome::kConflict;
  }
  owners.push_back(&written_);
  for (io::UncommittedFiles* owner : owners) owner->set_kept(true);
  if (result.outcome == CommitOutcome::kDone) {
    table_.version_ = std::move(result.version);
    return CommitOutcome::kDone;
  }

  std::string cause;
  try {
    table_.Refresh();
    result.outcome = Resolve(base_, result.version, table_);
  } catch (const Error& error) {
    cause = fmt::format(" ({})", error.what());
  }
  if (result.outcome == CommitOutcome::kUnknown) {
    throw CommitStateUnknown(fmt::format(
        "the catalog did not say whether the commit to {} landed{}; its files were kept, and it "
        "is safe to run the command again",
        table_.name().ToString(), cause));
  }
  if (result.outcome == CommitOutcome::kConflict) {
    for (io::UncommittedFiles* owner : owners) owner->set_kept(false);
    written_.Add(result.version.metadata_path);
  }
  return result.outcome;
}

void RetryOnConflict(const Table& table, const std::function<bool()>& attempt) {
  const std::int64_t most = NumberProperty(table.metadata().properties, kRetriesProperty, 9);
  for (std::int64_t retries = 0; !attempt(); ++retries) {
    if (retries < most) continue;
    throw NotYet("other engines keep committing to {}; try again when it is quieter",
                 table.name().ToString());
  }
}

}  // namespace mwhist::iceberg
