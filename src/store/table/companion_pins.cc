#include "store/table/companion_pins.h"

#include <charconv>
#include <set>

#include "store/table/companion.h"

namespace mwhist::store {
namespace {

using iceberg::SnapshotId;
using iceberg::TableMetadata;

constexpr std::string_view kSequenceProperty = "mwhist.sequence-number";
constexpr std::string_view kPinPrefix = "history-";

// A tag named `history-<sequence number>-<snapshot id>`, after a snapshot of the history table.
struct PinTag {
  std::string name;
  std::int64_t sequence_number = 0;
  SnapshotId of_history = 0;
  SnapshotId pinned = 0;
};

std::vector<PinTag> PinsOf(const TableMetadata& companion) {
  std::vector<PinTag> pins;
  for (const auto& [name, ref] : companion.refs) {
    if (!ref.is_tag || !name.starts_with(kPinPrefix)) continue;
    PinTag pin{.name = name, .pinned = ref.snapshot_id};
    const char* end = name.data() + name.size();
    const char* dash =
        std::from_chars(name.data() + kPinPrefix.size(), end, pin.sequence_number).ptr;
    if (dash != end && std::from_chars(dash + 1, end, pin.of_history).ptr == end) {
      pins.push_back(std::move(pin));
    }
  }
  return pins;
}

std::optional<SnapshotId> NamedIn(const iceberg::Properties& properties) {
  if (!properties.contains(kCompanionSnapshotKey)) return std::nullopt;
  return iceberg::NumberProperty(properties, kCompanionSnapshotKey, 0);
}

// For another engine's snapshot whose ancestors have all expired.
std::optional<SnapshotId> BeforeExpiry(const TableMetadata& history,
                                       const iceberg::Snapshot& oldest,
                                       const TableMetadata* companion) {
  const std::vector<PinTag> pins =
      companion != nullptr ? PinsOf(*companion) : std::vector<PinTag>();
  const PinTag* latest_before = nullptr;
  for (const PinTag& pin : pins) {
    if (pin.of_history == oldest.parent_id) return pin.pinned;
    if (pin.sequence_number < oldest.sequence_number &&
        (latest_before == nullptr || pin.sequence_number > latest_before->sequence_number)) {
      latest_before = &pin;
    }
  }
  if (oldest.sequence_number > iceberg::NumberProperty(history.properties, kSequenceProperty, 0)) {
    return LastCompanionSnapshot(history);
  }
  return latest_before != nullptr ? std::optional(latest_before->pinned) : std::nullopt;
}

}  // namespace

std::optional<SnapshotId> CompanionSnapshotOf(const TableMetadata& history,
                                              std::optional<SnapshotId> snapshot,
                                              const TableMetadata* companion) {
  const iceberg::Snapshot* at = snapshot ? history.FindSnapshot(*snapshot) : nullptr;
  for (std::size_t steps = 0; at != nullptr && steps < history.snapshots.size(); ++steps) {
    if (const std::optional<SnapshotId> named = NamedIn(at->summary)) return named;
    if (!at->parent_id) break;
    const iceberg::Snapshot* parent = history.FindSnapshot(*at->parent_id);
    if (parent == nullptr) return BeforeExpiry(history, *at, companion);
    at = parent;
  }
  return std::nullopt;
}

std::optional<SnapshotId> KeptCompanionSnapshotOf(const iceberg::Table& history,
                                                  SnapshotId snapshot,
                                                  const std::optional<iceberg::Table>& companion) {
  const TableMetadata* kept = companion ? &companion->metadata() : nullptr;
  const std::optional<SnapshotId> named = CompanionSnapshotOf(history.metadata(), snapshot, kept);
  if (named && (kept == nullptr || kept->FindSnapshot(*named) == nullptr)) {
    throw Failure("the ledger of snapshot {} is no longer in {}; choose a later snapshot", snapshot,
                  CompanionName(history.name()).ToString());
  }
  return named;
}

std::optional<SnapshotId> LastCompanionSnapshot(const TableMetadata& history) {
  return NamedIn(history.properties);
}

void NameInProperties(iceberg::Transaction& history, std::optional<SnapshotId> companion) {
  history.SetProperty(kSequenceProperty, std::to_string(history.metadata().last_sequence_number));
  if (companion) {
    history.SetProperty(kCompanionSnapshotKey, std::to_string(*companion));
  } else {
    history.RemoveProperty(kCompanionSnapshotKey);
  }
}

void Pin(iceberg::Transaction& companion, SnapshotId snapshot,
         const iceberg::Snapshot& of_history) {
  companion.SetTag(fmt::format("{}{}-{}", kPinPrefix, of_history.sequence_number, of_history.id),
                   snapshot);
}

int ReleasePins(iceberg::Transaction& companion, const TableMetadata& history) {
  std::set<std::optional<SnapshotId>> needed = {LastCompanionSnapshot(history)};
  for (const iceberg::Snapshot& snapshot : history.snapshots) {
    needed.insert(CompanionSnapshotOf(history, snapshot.id, &companion.metadata()));
  }
  int released = 0;
  for (const PinTag& pin : PinsOf(companion.metadata())) {
    if (needed.contains(pin.pinned)) continue;
    companion.RemoveRef(pin.name);
    ++released;
  }
  return released;
}

}  // namespace mwhist::store
