#include "model/plan.h"

#include <algorithm>
#include <array>
#include <bit>

#include "model/planner.h"
#include "model/row_codec.h"
#include "model/state_rules.h"

namespace mwhist::model {
namespace {

using ViewBytes = std::array<char, sizeof(std::string_view)>;

// Makes a candidate's row ready for its patches.
void StartRow(Row& row, std::optional<std::int64_t> page_id, const Origin& origin,
              const NamespaceMap& namespaces) {
  row.page_id = page_id;
  ResetPatches(row, origin.hidden);
  ApplyNamespaces(row, origin, namespaces);
}

// How a packed addition starts, after its row.
struct PackedPage {
  explicit PackedPage(Decoder& in)
      : id(in.Optional()),
        is_shown(in.Unsigned() != 0),
        is_redirect(in.Optional().transform([](std::int64_t flag) { return flag != 0; })) {}

  std::optional<std::int64_t> id;
  bool is_shown;
  std::optional<bool> is_redirect;
};

}  // namespace

Change& Planner::Append(Key key) {
  Assert(plan.changes.empty() || plan.changes.back().key < key, "keys are settled in order");
  return plan.changes.emplace_back(key);
}

const Change* Planner::Find(Key key) const {
  const auto found = std::ranges::lower_bound(plan.changes, key, {}, &Change::key);
  return found != plan.changes.end() && found->key == key ? &*found : nullptr;
}

void Planner::LogOrigin(const RowSummary& row, const Origin& origin) {
  const bool is_contestable =
      row.key.is_revision() && (origin.recovered || origin.reading == Reading::kDeletedRevision ||
                                origin.delivered < row.time);
  payload.clear();
  Encoder encoder(payload);
  origin.Encode(encoder);
  Log(is_contestable ? LogEntryKind::kContestableOrigin : LogEntryKind::kOrigin, row.key,
      origin.delivered, payload);
}

Plan PlanWiki(std::span<const CandidateRow> candidates, std::span<const LogEntry> entries,
              const PlanContext& wiki) {
  Planner planner{wiki};
  SettleKeys(candidates, entries, planner);
  SettleRowReadings(candidates, planner);
  SettlePages(entries, planner);
  std::erase_if(planner.plan.changes, [&](const Change& change) {
    const bool only_patches = change.candidate == nullptr && !change.removes;
    if (only_patches) wiki.on_patch(change);
    return only_patches;
  });
  return std::move(planner.plan);
}

std::optional<LogEntry> LogEntryOf(const Change& change) {
  const std::optional<RevertStatus>& status = change.patch.reverts;
  if (!status || !status->is_first_by_events) return std::nullopt;
  return LogEntry{LogEntryKind::kRevertedByEvents, change.key, status->delivered};
}

std::optional<LogEntry> LogEntryOf(const Change& change, const Row& stored, Arena& arena) {
  if (change.displaced != nullptr) {
    Row loser = stored;
    loser.row_update_dt.reset();
    return RunnerUp(AsCandidate(loser, *change.displaced, arena), arena);
  }
  const std::optional<Placement>& placement = change.patch.placement;
  if (!placement || !placement->saves_baseline_state) return std::nullopt;
  const BaselineState state = {stored.page_id, HiddenIn(stored.revision_deleted_parts)};
  return LogEntry{LogEntryKind::kBaselineState, change.key, {}, arena.Keep(state.Payload())};
}

Row Apply(const Change& change, const Row* stored, const NamespaceMap& namespaces) {
  Assert(change.candidate != nullptr || stored != nullptr,
         "a change has a candidate or a stored row");
  const CandidateRow* candidate = change.candidate;
  Row row = candidate != nullptr ? DecodeRow(candidate->row) : *stored;
  if (candidate != nullptr) {
    if (stored != nullptr && row.other_columns.empty()) row.other_columns = stored->other_columns;
    StartRow(row, candidate->summary.page_id, candidate->origin, namespaces);
  }
  ApplyPatch(row, change.patch);
  return row;
}

void PackAddition(const Change& change, std::string& out) {
  Assert(change.candidate != nullptr && !change.stored, "an addition has only a candidate");
  const CandidateRow& candidate = *change.candidate;
  Encoder encoder(out.append(std::bit_cast<ViewBytes>(candidate.row).data(), sizeof(ViewBytes)));
  const ShownPage shown = PageOfCandidate(candidate);
  encoder.Optional(candidate.summary.page_id);
  encoder.Unsigned(shown.id ? 1 : 0);
  encoder.Optional(shown.is_redirect);
  encoder.Unsigned(candidate.origin.uses_namespace_map ? 1 : 0);
  encoder.Unsigned(BitsOf(candidate.origin.hidden));
  change.patch.Encode(encoder);
}

std::string_view RowOfAddition(std::string_view packed) {
  ViewBytes bytes{};
  packed.copy(bytes.data(), bytes.size());
  return std::bit_cast<std::string_view>(bytes);
}

ShownPage PageOfAddition(std::string_view packed) {
  Decoder in(packed.substr(sizeof(ViewBytes)));
  const PackedPage page(in);
  return page.is_shown ? ShownPage{page.id, page.is_redirect} : ShownPage{};
}

Row ApplyAddition(std::string_view packed, const NamespaceMap& namespaces) {
  Row row = DecodeRow(RowOfAddition(packed));
  Decoder in(packed.substr(sizeof(ViewBytes)));
  const PackedPage page(in);
  const Origin origin = {.uses_namespace_map = in.Unsigned() != 0,
                         .hidden = HiddenFromBits(in.Unsigned())};
  StartRow(row, page.id, origin, namespaces);
  ApplyPatch(row, RowPatch::Decode(in));
  return row;
}

void ApplyNamespaces(Row& row, const Origin& origin, const NamespaceMap& namespaces) {
  std::optional<bool>& is_content = row.page_namespace_is_content_historical;
  if (!row.page_namespace_historical || (is_content && !origin.uses_namespace_map)) return;
  is_content.reset();
  const auto wiki = namespaces.find(row.wiki_id.value_or(""));
  if (wiki == namespaces.end()) return;
  const auto found = wiki->second.find(*row.page_namespace_historical);
  if (found != wiki->second.end()) is_content = found->second;
}

Origin OriginOf(Key key, Timestamp time, WikiPast& past) {
  std::optional<Origin> best;
  for (const LogEntryKind kind : {LogEntryKind::kOrigin, LogEntryKind::kContestableOrigin}) {
    for (const LogEntry& entry : past.LogEntries(kind, key)) {
      Decoder payload(entry.payload);
      const Origin origin = Origin::Decode(payload, key, entry.delivered);
      // An origin is logged again to add its page.
      if (!best || (origin.page_id ? !Outranks(*best, origin) : Outranks(origin, *best))) {
        best = origin;
      }
    }
  }
  return best.value_or(Origin{.delivered = time});
}

std::optional<BaselineState> StateBeforeMoves(Key key, const StoredRow& row, WikiPast& past) {
  if (row.from_snapshot) {
    const std::span<const LogEntry> saved = past.LogEntries(LogEntryKind::kBaselineState, key);
    return saved.empty() ? std::nullopt : std::optional(BaselineState::Of(saved.front()));
  }
  const Origin origin = OriginOf(key, row.place.time, past);
  if (!origin.page_id) return std::nullopt;
  return BaselineState{origin.page_id, origin.hidden};
}

CandidateRow AsCandidate(const Row& row, const Origin& origin, Arena& arena) {
  std::optional<RowSummary> summary = RowSummary::Of(row);
  if (!summary) throw Failure("an events row has no key or no time; run `mwhist check`");
  if (origin.page_id) summary->page_id = origin.page_id;
  std::string encoded;
  EncodeRow(row, encoded);
  return {*summary, origin, arena.Keep(encoded)};
}

LogEntry RunnerUp(CandidateRow candidate, Arena& arena) {
  candidate.row.remove_suffix(DecodeRow(candidate.row).other_columns.size());
  std::string payload;
  Encoder encoder(payload);
  candidate.Encode(encoder);
  return {LogEntryKind::kRunnerUp, candidate.summary.key, candidate.origin.delivered,
          arena.Keep(payload)};
}

}  // namespace mwhist::model
