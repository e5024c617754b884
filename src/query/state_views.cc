#include "query/state_views.h"

#include <algorithm>

#include "iceberg/table/scan.h"
#include "query/snapshot_query.h"
#include "store/table/companion_pins.h"
#include "store/table/metadata_retention.h"

namespace mwhist::query {

StateViews::StateViews(const iceberg::Table& history, std::optional<iceberg::SnapshotId> snapshot,
                       const iceberg::Filter& prune, FileBridge& files, int threads)
    : history_(history), snapshot_(snapshot), prune_(prune), files_(files), threads_(threads) {
  const iceberg::Field* wiki = history.metadata().schema().Find("wiki_id");
  for (const iceberg::Predicate& predicate : prune) {
    if (wiki != nullptr && predicate.field_id == wiki->id) by_wiki_.push_back(predicate);
  }
}

std::optional<std::string> StateViews::operator()(std::string_view view) {
  if (view != "page_state" && view != "user_state") return std::nullopt;
  const store::StateKind kind = view == "page_state" ? store::kPages : store::kUsers;
  if (!companion_) companion_ = store::LoadCompanion(history_);
  const auto ledger = store::CompanionSnapshotOf(history_.metadata(), snapshot_,
                                                 companion_ ? &companion_->metadata() : nullptr);
  const auto named = NamedState(companion_, ledger, kind);
  if (!named) {
    is_derived_ = true;
    return std::nullopt;
  }
  const std::optional<iceberg::Table> table = LoadState(history_, kind);
  const auto snapshot = table ? store::BestOf(*table, named) : std::nullopt;
  if (!snapshot) {
    throw Failure(
        "the state table {} is gone, or has lost its snapshot {}; restore it, or let the next "
        "ingest or reconcile make it again",
        StateName(history_.name(), kind).ToString(), *named);
  }
  iceberg::Schema columns = StateSchema(kind);
  std::erase_if(columns.fields, [](const auto& field) {
    return field.name.ends_with("_as_of") || field.name.ends_with("_order");
  });
  iceberg::Filter filter = by_wiki_;
  for (iceberg::Predicate& predicate : filter) predicate.field_id = columns.fields.front().id;
  return SnapshotQuery(*table, Scan(*table, snapshot, filter, threads_), columns, files_, threads_);
}

}  // namespace mwhist::query
