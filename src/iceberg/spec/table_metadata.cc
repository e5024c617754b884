#include "iceberg/spec/table_metadata.h"

#include <strings.h>

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"

namespace mwhist::iceberg {
namespace {

template <typename Item, typename Id>
const Item* FindById(const std::vector<Item>& items, Id id) {
  // Recent items are the ones most asked for.
  const auto found = std::ranges::find(items.rbegin(), items.rend(), id, &Item::id);
  return found == items.rend() ? nullptr : &*found;
}

template <typename Item, typename Id>
const Item& GetById(const std::vector<Item>& items, Id id, std::string_view what) {
  const Item* item = FindById(items, id);
  if (item == nullptr) throw Failure("the table has no {} {}", what, id);
  return *item;
}

}  // namespace

std::optional<std::string> TextProperty(const Properties& properties, std::string_view key) {
  const auto found = properties.find(key);
  if (found == properties.end()) return std::nullopt;
  return found->second;
}

std::int64_t NumberProperty(const Properties& properties, std::string_view key,
                            std::int64_t fallback) {
  const auto text = TextProperty(properties, key);
  if (!text) return fallback;
  if (const auto number = ParseNumber<std::int64_t>(*text)) return *number;
  throw Failure(
      "the table's property `{}` must be a whole number, not `{}`; write digits alone, with sizes "
      "in bytes",
      key, *text);
}

bool FlagProperty(const Properties& properties, std::string_view key, bool fallback) {
  const auto text = TextProperty(properties, key);
  if (!text) return fallback;
  if (::strcasecmp(text->c_str(), "true") == 0) return true;
  if (::strcasecmp(text->c_str(), "false") == 0) return false;
  throw Failure("the table's property `{}` must be true or false, not `{}`", key, *text);
}

const Schema& TableMetadata::schema(int id) const { return GetById(schemas, id, "schema"); }

const PartitionSpec& TableMetadata::spec(int id) const {
  return GetById(specs, id, "partition spec");
}

const SortOrder& TableMetadata::sort_order() const {
  return GetById(sort_orders, default_sort_order_id, "sort order");
}

const Snapshot& TableMetadata::snapshot(SnapshotId id) const {
  return GetById(snapshots, id, "snapshot");
}

const Field* TableMetadata::FindField(int field_id) const {
  if (const Field* field = schema().Find(field_id)) return field;
  for (const Schema& older : std::views::reverse(schemas)) {
    if (const Field* field = older.Find(field_id)) return field;
  }
  return nullptr;
}

std::vector<Type> TableMetadata::PartitionTypes(const PartitionSpec& spec) const {
  std::vector<Type> types;
  for (const PartitionField& field : spec.fields) {
    if (const Field* source = FindField(field.source_id)) {
      types.push_back(field.transform.ResultType(source->type));
    } else if (field.transform.kind == Transform::Kind::kVoid) {
      types.push_back({.id = TypeId::kInt});
    } else {
      throw Failure("the partition field `{}` comes from column {}, which no schema has",
                    field.name, field.source_id);
    }
  }
  return types;
}

const Snapshot* TableMetadata::FindSnapshot(SnapshotId id) const { return FindById(snapshots, id); }

const Snapshot* TableMetadata::Head(std::string_view ref) const {
  const auto id = HeadId(ref);
  return id ? FindSnapshot(*id) : nullptr;
}

std::optional<SnapshotId> TableMetadata::HeadId(std::string_view ref) const {
  const auto found = refs.find(ref);
  if (found == refs.end()) return std::nullopt;
  return found->second.snapshot_id;
}

const Snapshot* TableMetadata::SnapshotAsOf(Timestamp time) const {
  for (const SnapshotLogEntry& entry : std::views::reverse(snapshot_log)) {
    if (entry.time <= time) return FindSnapshot(entry.snapshot_id);
  }
  return nullptr;
}

const Snapshot& TableMetadata::ResolveSnapshot(std::string_view text) const {
  if (const Snapshot* head = Head(text)) return *head;
  if (text == "now") {
    if (Head() == nullptr) throw UsageError("the table has no snapshot yet");
    return *Head();
  }
  if (const auto id = ParseNumber<std::int64_t>(text)) {
    if (const Snapshot* snapshot = FindSnapshot(*id)) return *snapshot;
    throw UsageError("the table has no snapshot {}; `mwhist inspect snapshots` lists them", *id);
  }
  std::optional<Timestamp> time = ParseDay(text);
  if (!time) time = ParseTimestamp(text);
  if (!time) {
    throw UsageError(
        "`{}` is not a tag, a branch, a snapshot id or a time; `mwhist inspect refs` lists the "
        "tags and branches",
        text);
  }
  if (const Snapshot* snapshot = SnapshotAsOf(*time)) return *snapshot;
  throw UsageError("the table has no snapshot as old as {}; `mwhist inspect history` lists them",
                   FormatTimestamp(*time));
}

std::vector<const Snapshot*> TableMetadata::Ancestry(SnapshotId id) const {
  std::unordered_map<SnapshotId, const Snapshot*> unvisited;
  for (const Snapshot& snapshot : snapshots) unvisited.emplace(snapshot.id, &snapshot);
  std::vector<const Snapshot*> line;
  for (std::optional<SnapshotId> next = id; next;) {
    const auto node = unvisited.extract(*next);
    if (node.empty()) break;
    line.push_back(node.mapped());
    next = node.mapped()->parent_id;
  }
  return line;
}

bool TableMetadata::IsAncestor(SnapshotId ancestor, SnapshotId descendant) const {
  return std::ranges::contains(Ancestry(descendant), ancestor, &Snapshot::id);
}

}  // namespace mwhist::iceberg
