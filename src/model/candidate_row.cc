#include "model/candidate_row.h"

#include <xxhash.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "model/row_codec.h"

namespace mwhist::model {
namespace {

constexpr std::uint64_t kRecoveredBit = 8;
constexpr std::uint64_t kActorBit = 16;
constexpr std::uint64_t kNamespaceMapBit = 32;
constexpr std::uint64_t kContentRankBit = 64;
constexpr int kReadingShift = 7;  // Two bits.
constexpr std::uint64_t kLacksSubjectBit = 512;
constexpr std::uint64_t kLacksDiffBit = 1024;
constexpr std::uint64_t kMoveRevisionBit = 2048;
constexpr std::uint64_t kPageBit = 4096;
// With the count of values, this fills five bytes of the patch log.
constexpr int kDigestBits = 28;

// The less, the better.
std::tuple<int, bool, bool, std::int64_t> RankOfOrigin(const Origin& origin) {
  const std::int64_t time = ToMicros(origin.delivered);
  switch (origin.reading) {
    case Reading::kNone:
      // A recovered revision comes from the earliest event that shows it.
      if (origin.recovered) return {2, false, false, time};
      return {0, !origin.has_actor, false, time};
    case Reading::kLiveRevision:
      // A later one may have read too little of the log to know the title and name of the time.
      return {1, !origin.has_actor, false, time};
    case Reading::kDeletedRevision:
      // Its page is a guess, which must not move a row that anything else has given.
      return {3, origin.lacks_subject, false, time};
    case Reading::kPageOrUser:
      // No patch can hide such a row's actor.
      return {3, origin.has_actor, origin.lacks_subject, time};
  }
  std::unreachable();
}

}  // namespace

std::uint64_t BitsOf(Hidden hidden) {
  return (hidden.text ? 1U : 0U) | (hidden.comment ? 2U : 0U) | (hidden.user ? 4U : 0U);
}

Hidden HiddenFromBits(std::uint64_t bits) {
  return {.text = (bits & 1) != 0, .comment = (bits & 2) != 0, .user = (bits & 4) != 0};
}

void Origin::Encode(Encoder& out) const {
  out.Unsigned(BitsOf(hidden) | (recovered ? kRecoveredBit : 0) | (has_actor ? kActorBit : 0) |
               (uses_namespace_map ? kNamespaceMapBit : 0) | kContentRankBit |
               (static_cast<std::uint64_t>(reading) << kReadingShift) |
               (lacks_subject ? kLacksSubjectBit : 0) | (lacks_diff ? kLacksDiffBit : 0) |
               (move_revision_id != 0 ? kMoveRevisionBit : 0) | (page_id ? kPageBit : 0));
  out.Time(delivered);
  out.Text(meta_id);
  out.Unsigned(content_rank);
  if (move_revision_id != 0) out.Signed(move_revision_id);
  if (page_id) out.Signed(*page_id);
}

Origin Origin::Decode(Decoder& in) {
  const std::uint64_t bits = in.Unsigned();
  return {.delivered = in.Time(),
          .meta_id = in.Text(),
          .recovered = (bits & kRecoveredBit) != 0,
          .has_actor = (bits & kActorBit) != 0,
          .uses_namespace_map = (bits & kNamespaceMapBit) != 0,
          .hidden = HiddenFromBits(bits),
          .reading = static_cast<Reading>((bits >> kReadingShift) & 3),
          .lacks_subject = (bits & kLacksSubjectBit) != 0,
          .lacks_diff = (bits & kLacksDiffBit) != 0,
          .content_rank = (bits & kContentRankBit) != 0 ? in.Unsigned() : 0,
          .move_revision_id = (bits & kMoveRevisionBit) != 0 ? in.Signed() : 0,
          .page_id = (bits & kPageBit) != 0 ? std::optional(in.Signed()) : std::nullopt};
}

std::uint64_t RankOfContent(std::string_view encoded) {
  // Stored ranks count down from 64, however many columns there are.
  const auto nulls = static_cast<std::uint64_t>(std::max(64 - CountValues(encoded), 0));
  return (nulls << kDigestBits) |
         (XXH3_64bits(encoded.data(), encoded.size()) >> (64 - kDigestBits));
}

bool Outranks(const Origin& first, const Origin& second) {
  // For a recovered revision, the actor only tells a redacted copy of an event from a whole one.
  const auto rank = [](const Origin& origin) {
    return std::tuple(RankOfOrigin(origin), !origin.has_actor, origin.meta_id, origin.content_rank);
  };
  return rank(first) < rank(second);
}

std::optional<RowSummary> RowSummary::Of(const Row& row) {
  const std::optional<Key> key = KeyOf(row);
  if (!key || !row.event_timestamp) return std::nullopt;
  return RowSummary{.key = *key,
                    .time = *row.event_timestamp,
                    .page_id = row.page_id,
                    .bytes = row.revision_text_bytes,
                    .parent_id = row.revision_parent_id.value_or(0),
                    .content = ContentOf(row)};
}

Timestamp Expiry(const RowSummary& row, const Origin& origin) {
  if (row.key.is_revision() && !origin.recovered) return origin.delivered;
  return std::min(origin.delivered, row.time);
}

void CandidateRow::Encode(Encoder& out) const {
  out.Signed(summary.key.high);
  out.Signed(summary.key.low);
  out.Time(summary.time);
  out.Optional(summary.page_id);
  out.Optional(summary.bytes);
  out.Signed(summary.parent_id);
  out.Signed(summary.content);
  origin.Encode(out);
  out.Text(row);
}

CandidateRow CandidateRow::Decode(Decoder& in) {
  return {.summary = {.key = {.high = in.Signed(), .low = in.Signed()},
                      .time = in.Time(),
                      .page_id = in.Optional(),
                      .bytes = in.Optional(),
                      .parent_id = in.Signed(),
                      .content = in.Signed()},
          .origin = Origin::Decode(in),
          .row = in.Text()};
}

}  // namespace mwhist::model
