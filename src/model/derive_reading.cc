#include <algorithm>

#include "model/derive.h"
#include "model/row_codec.h"
#include "model/row_patch.h"

namespace mwhist::model {
namespace {

void ForgetMasked(Row& row, Masking masking) {
  ForEachColumn([&](auto column) {
    if (column.masking == masking) (row.*column.member).reset();
  });
}

void RespellActor(Row& row, Hidden hidden) {
  row.event_user_revision_count.reset();
  if (hidden.user || (!row.event_user_text_historical && !row.event_user_id)) {
    ForgetMasked(row, Masking::kActor);
  } else if (row.event_user_is_anonymous == true) {
    row.event_user_is_temporary = row.event_user_is_permanent = false;
    row.event_user_groups_historical.reset();
  }
}

// A snapshot's row as an event would give it, before any patch.
Row InEventsSpelling(Row row) {
  const Hidden hidden = HiddenIn(row.revision_deleted_parts);
  row.source = kSourceEvents;
  RespellActor(row, hidden);
  if (row.page_id == 0) row.page_id.reset();
  if (row.revision_parent_id == 0) row.revision_parent_id.reset();
  if (hidden.text) ForgetMasked(row, Masking::kText);
  if (hidden.text || !row.revision_parent_id) row.revision_text_bytes_diff.reset();
  if (row.event_entity == kEntityPage) row.page_is_deleted = row.event_type == "delete";
  if (row.event_type != "create") {
    row.user_is_created_by_self = row.user_is_created_by_system = row.user_is_created_by_peer = {};
  }
  ResetPatches(row, {});
  return row;
}

std::string MetaIdOf(const RebuiltRow& reading) {
  if (reading.log_id != 0) return fmt::format("{}{}", kReadingIdPrefix, reading.log_id);
  const Row& row = reading.row;
  return fmt::format("{}0:{}:{}", kReadingIdPrefix, row.page_id.value_or(row.user_id.value_or(0)),
                     FormatTimestamp(*row.event_timestamp));
}

// Returns the revision's kind of reading.
Reading StateRevision(const Row& read, Timestamp read_at, RowSink& out) {
  const bool is_deleted = read.revision_is_deleted_by_page_deletion == true;
  const RevisionReading state = {
      .hidden = HiddenIn(read.revision_deleted_parts),
      .is_deleted = is_deleted,
      .page_is_deleted = is_deleted ? read.page_is_deleted : false,
      .page_id = is_deleted || read.page_id == 0 ? std::nullopt : read.page_id,
      .tags = read.revision_tags.value_or(TextList())};
  out.Add(LogEntry{LogEntryKind::kRevisionReading, Key::OfRevision(*read.revision_id), read_at,
                   state.Payload()});
  return is_deleted ? Reading::kDeletedRevision : Reading::kLiveRevision;
}

// It counts as delivered when it happened, so that reading it again gives the same entry.
void StateLoggedDeletion(const Row& row, std::int64_t log_id, RowSink& out) {
  if (!row.page_id || (row.event_type != "delete" && row.event_type != "restore")) return;
  const Deletion deletion = {.time = *row.event_timestamp,
                             .deleted = row.event_type == "delete",
                             .title = TitleIdOf(row),
                             .log_id = log_id};
  out.Add(LogEntry{LogEntryKind::kDeletion, Key::OfPage(*row.page_id), deletion.time,
                   deletion.Payload()});
}

}  // namespace

void Deriver::Derive(const RebuiltRow& reading, Timestamp read_at, const WikiSettings& wiki,
                     RowSink& out) {
  Row row = InEventsSpelling(reading.row);
  const bool is_revision = row.event_entity == kEntityRevision;
  Assert(row.event_timestamp && (!is_revision || row.revision_id),
         "a reading has a time and a key");
  Origin origin = {.delivered = read_at,
                   .has_actor = row.event_user_is_anonymous.has_value(),
                   .uses_namespace_map = !row.page_namespace_is_content_historical,
                   .lacks_subject = !row.page_id && !row.user_id,
                   .lacks_diff = row.revision_parent_id && !row.revision_text_bytes_diff,
                   .is_redirect = reading.present.page_is_redirect};
  std::string meta_id;
  if (is_revision) {
    origin.reading = StateRevision(reading.row, read_at, out);
  } else {
    if (wiki.Covers(*row.event_timestamp)) return;
    row.event_meta_id = meta_id = MetaIdOf(reading);
    // Then every reading of the row expires at its time.
    origin.delivered = std::max(read_at, *row.event_timestamp);
    origin.reading = Reading::kPageOrUser;
    if (row.event_type == "move") origin.move_revision_id = reading.revision_id;
    StateLoggedDeletion(row, reading.log_id, out);
  }

  // The rank leaves out the time of reading.
  encoded_.clear();
  EncodeRow(row, encoded_);
  origin.content_rank = RankOfContent(encoded_);
  const Stream stream = row.event_entity == kEntityUser ? Stream::kUserChange : Stream::kPageChange;
  row.control_map.emplace()[stream] = read_at;
  encoded_.clear();
  EncodeRow(row, encoded_);
  RowSummary summary = *RowSummary::Of(row);
  if (!is_revision) summary.parent_id = reading.revision_id;
  out.Add(CandidateRow{summary, origin, encoded_});
}

}  // namespace mwhist::model
