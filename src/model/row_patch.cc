#include "model/row_patch.h"

#include <algorithm>
#include <array>
#include <bit>

namespace mwhist::model {
namespace {

// Sets columns on behalf of one event.
class Editor {
 public:
  Editor(Row& row, Stream stream, Timestamp delivered)
      : row_(row), stream_(stream), delivered_(delivered) {}

  template <typename T>
  void Set(std::optional<T>& column, const std::type_identity_t<std::optional<T>>& value) {
    if (column == value) return;
    column = value;
    if (row_.source != kSourceEvents) return;
    ControlMap times = row_.control_map.value_or(ControlMap());
    times[stream_] = std::max(times[stream_].value_or(delivered_), delivered_);
    row_.control_map = times;
  }

 private:
  Row& row_;
  Stream stream_;
  Timestamp delivered_;
};

std::optional<TextList> NullIfEmpty(TextList list) {
  return list.empty() ? std::nullopt : std::optional(list);
}

// With no hash a revision can be reverted, but whether it was anything else cannot be told.
std::optional<bool> IfHashed(const Row& row, bool value) {
  return row.revision_text_sha1 ? std::optional(value) : std::nullopt;
}

void SetTags(Row& row, const Tags& tags) {
  const TextList own = row.revision_tags.value_or(TextList());
  if (tags.is_set && std::ranges::is_permutation(own, tags.tags)) return;
  Editor(row, Stream::kTags, tags.delivered).Set(row.revision_tags, NullIfEmpty(tags.tags));
}

void SetHidden(Row& row, const Visibility& visibility) {
  Hidden hidden = visibility.hidden;
  if (visibility.keeps_comment) hidden.comment = HiddenIn(row.revision_deleted_parts).comment;
  const TextList parts = PartsOf(hidden);
  Editor(row, visibility.stream, visibility.delivered)
      .Set(row.revision_deleted_parts, row.source == kSourceEvents ? NullIfEmpty(parts) : parts);
}

void PatchReverts(Row& row, const RevertStatus& status) {
  Editor editor(row, Stream::kPageChange, status.delivered);
  const bool from_events = row.source == kSourceEvents;
  if (from_events) editor.Set(row.revision_is_identity_revert, IfHashed(row, status.is_revert));
  if (!from_events && status.overrules_snapshot) row.revision_is_identity_revert = status.is_revert;
  if (status.reverted_by != 0) {
    editor.Set(row.revision_is_identity_reverted, true);
    editor.Set(row.revision_first_identity_reverting_revision_id, status.reverted_by);
    editor.Set(row.revision_seconds_to_identity_revert, status.seconds);
  } else {
    editor.Set(row.revision_is_identity_reverted, from_events ? IfHashed(row, false) : false);
    editor.Set(row.revision_first_identity_reverting_revision_id, std::nullopt);
    editor.Set(row.revision_seconds_to_identity_revert, std::nullopt);
  }
}

// Calls `visit` for each aspect, in the order of their encoding.
void ForEachAspect(auto& patch, auto visit) {
  auto& [tags, visibility, shown_hidden, deletion, placement, reverts, parent] = patch;
  visit(tags);
  visit(visibility);
  visit(shown_hidden);
  visit(deletion);
  visit(placement);
  visit(reverts);
  visit(parent);
}

void PutAspect(Encoder& out, const Tags& tags) {
  out.Time(tags.delivered);
  out.Text(tags.tags.packed());
  out.Unsigned(tags.is_set ? 1 : 0);
}
void GetAspect(Decoder& in, Tags& tags) {
  tags = {in.Time(), TextList(in.Text()), in.Unsigned() != 0};
}

// The other aspects hold no text.
template <typename Aspect>
void PutAspect(Encoder& out, const Aspect& aspect) {
  const auto bytes = std::bit_cast<std::array<char, sizeof aspect>>(aspect);
  out.Text({bytes.data(), bytes.size()});
}
template <typename Aspect>
void GetAspect(Decoder& in, Aspect& aspect) {
  std::array<char, sizeof aspect> bytes{};
  in.Text().copy(bytes.data(), bytes.size());
  aspect = std::bit_cast<Aspect>(bytes);
}

}  // namespace

void RowPatch::Merge(const RowPatch& later) {
  if (later.tags) tags = later.tags;
  if (later.visibility) visibility = later.visibility;
  // What was shown before a change of visibility no longer counts.
  if (later.visibility || later.shown_hidden) shown_hidden = later.shown_hidden;
  if (later.deletion) deletion = later.deletion;
  if (later.placement) placement = later.placement;
  if (later.reverts) reverts = later.reverts;
  if (later.parent) parent = later.parent;
}

void RowPatch::Encode(Encoder& out) const {
  std::uint64_t present = 0;
  std::uint64_t bit = 1;
  ForEachAspect(*this, [&](const auto& aspect) {
    if (aspect) present |= bit;
    bit <<= 1;
  });
  out.Unsigned(present);
  ForEachAspect(*this, [&](const auto& aspect) {
    if (aspect) PutAspect(out, *aspect);
  });
}

RowPatch RowPatch::Decode(Decoder& in) {
  RowPatch patch;
  std::uint64_t present = in.Unsigned();
  ForEachAspect(patch, [&](auto& aspect) {
    if ((present & 1) != 0) GetAspect(in, aspect.emplace());
    present >>= 1;
  });
  return patch;
}

void ResetPatches(Row& row, Hidden own_flags) {
  if (row.event_entity != kEntityRevision) return;
  row.revision_tags.reset();
  row.revision_deleted_parts = NullIfEmpty(PartsOf(own_flags));
  row.page_is_deleted = row.revision_is_deleted_by_page_deletion = false;
  row.revision_is_identity_reverted = row.revision_is_identity_revert = IfHashed(row, false);
  row.revision_first_identity_reverting_revision_id.reset();
  row.revision_seconds_to_identity_revert.reset();
}

void ApplyPatch(Row& row, const RowPatch& patch) {
  if (patch.tags) SetTags(row, *patch.tags);
  if (patch.visibility) SetHidden(row, *patch.visibility);
  if (std::optional<Visibility> shown = patch.shown_hidden) {
    shown->hidden = shown->hidden | HiddenIn(row.revision_deleted_parts);
    SetHidden(row, *shown);
  }
  if (const auto& deletion = patch.deletion) {
    Editor editor(row, Stream::kPageChange, deletion->delivered);
    if (deletion->page_is_deleted.has_value() || row.page_is_deleted.has_value()) {
      editor.Set(row.page_is_deleted, deletion->page_is_deleted.value_or(true));
    }
    editor.Set(row.revision_is_deleted_by_page_deletion, deletion->is_deleted);
  }
  if (patch.placement) row.page_id = patch.placement->page_id;
  if (patch.reverts) PatchReverts(row, *patch.reverts);
  if (const auto& parent = patch.parent; parent && row.revision_parent_id == parent->id) {
    row.revision_text_bytes_diff.reset();
    if (row.revision_text_bytes && parent->bytes) {
      row.revision_text_bytes_diff = *row.revision_text_bytes - *parent->bytes;
    }
  }
}

bool SameValues(const Row& first, const Row& second) {
  Row aligned = first;
  aligned.control_map = second.control_map;
  aligned.row_update_dt = second.row_update_dt;
  return aligned == second;
}

}  // namespace mwhist::model
