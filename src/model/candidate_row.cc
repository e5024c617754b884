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
constexpr std::uint64_t kTimelessBit = 8192;
constexpr std::uint64_t kUuidBit = 16384;
constexpr std::uint64_t kKnowsRedirectBit = 32768;
constexpr std::uint64_t kRedirectBit = 65536;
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

constexpr std::size_t kOriginNumbers = 6;

void PutOrigin(const Origin& origin, bool with_time, RoomEncoder& out) {
  const auto bit_if = [](bool holds, std::uint64_t bit) { return holds ? bit : 0; };
  out.Unsigned(
      BitsOf(origin.hidden) | bit_if(origin.recovered, kRecoveredBit) |
      bit_if(origin.has_actor, kActorBit) | bit_if(origin.uses_namespace_map, kNamespaceMapBit) |
      kContentRankBit | (static_cast<std::uint64_t>(origin.reading) << kReadingShift) |
      bit_if(origin.lacks_subject, kLacksSubjectBit) | bit_if(origin.lacks_diff, kLacksDiffBit) |
      bit_if(origin.move_revision_id != 0, kMoveRevisionBit) |
      bit_if(origin.page_id.has_value(), kPageBit) | bit_if(!with_time, kTimelessBit) |
      bit_if(origin.id.uuid_start.has_value(), kUuidBit) |
      bit_if(origin.is_redirect.has_value(), kKnowsRedirectBit) |
      bit_if(origin.is_redirect == true, kRedirectBit));
  if (with_time) out.Time(origin.delivered);
  origin.id.uuid_start ? out.Fixed(*origin.id.uuid_start) : out.Text(origin.id.other);
  out.Unsigned(origin.content_rank);
  if (origin.move_revision_id != 0) out.Signed(origin.move_revision_id);
  if (origin.page_id) out.Signed(*origin.page_id);
}

}  // namespace

std::uint64_t BitsOf(Hidden hidden) {
  return (hidden.text ? 1U : 0U) | (hidden.comment ? 2U : 0U) | (hidden.user ? 4U : 0U);
}

Hidden HiddenFromBits(std::uint64_t bits) {
  return {.text = (bits & 1) != 0, .comment = (bits & 2) != 0, .user = (bits & 4) != 0};
}

void Origin::Encode(Encoder& out) const {
  out.AtMost(kOriginNumbers, id.other.size(),
             [&](RoomEncoder& room) { PutOrigin(*this, false, room); });
}

Origin Origin::Decode(Decoder& in, Key key, Timestamp of_entry) {
  const std::uint64_t bits = in.Unsigned();
  // Formats 1 and 2 have a whole id, and for every row.
  const auto read_id = [&] {
    const EventId id = (bits & kUuidBit) != 0 ? EventId{in.Fixed()} : EventId::Of(in.Text());
    return key.is_revision() ? id : EventId();
  };
  return {.delivered = (bits & kTimelessBit) != 0 ? of_entry : in.Time(),
          .id = read_id(),
          .recovered = (bits & kRecoveredBit) != 0,
          .has_actor = (bits & kActorBit) != 0,
          .uses_namespace_map = (bits & kNamespaceMapBit) != 0,
          .hidden = HiddenFromBits(bits),
          .reading = static_cast<Reading>((bits >> kReadingShift) & 3),
          .lacks_subject = (bits & kLacksSubjectBit) != 0,
          .lacks_diff = (bits & kLacksDiffBit) != 0,
          .content_rank = (bits & kContentRankBit) != 0 ? in.Unsigned() : 0,
          .move_revision_id = (bits & kMoveRevisionBit) != 0 ? in.Signed() : 0,
          .page_id = (bits & kPageBit) != 0 ? std::optional(in.Signed()) : std::nullopt,
          .is_redirect = (bits & kKnowsRedirectBit) != 0 ? std::optional((bits & kRedirectBit) != 0)
                                                         : std::nullopt};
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
    return std::tuple(RankOfOrigin(origin), !origin.has_actor);
  };
  if (const auto order = rank(first) <=> rank(second); order != 0) return order < 0;
  if (first.id != second.id) {
    if (const auto order = first.id.Text() <=> second.id.Text(); order != 0) return order < 0;
  }
  return first.content_rank < second.content_rank;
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

[[gnu::flatten]] void CandidateRow::Encode(Encoder& out) const {
  out.AtMost(10 + kOriginNumbers, origin.id.other.size() + row.size(), [&](RoomEncoder& room) {
    room.Signed(summary.key.high);
    room.Signed(summary.key.low);
    room.Time(summary.time);
    room.Optional(summary.page_id);
    room.Optional(summary.bytes);
    room.Signed(summary.parent_id);
    room.Signed(summary.content);
    PutOrigin(origin, true, room);
    room.Text(row);
  });
}

[[gnu::flatten]] CandidateRow CandidateRow::Decode(Decoder& in) {
  const Key key = {.high = in.Signed(), .low = in.Signed()};
  return {.summary = {.key = key,
                      .time = in.Time(),
                      .page_id = in.Optional(),
                      .bytes = in.Optional(),
                      .parent_id = in.Signed(),
                      .content = in.Signed()},
          .origin = Origin::Decode(in, key),
          .row = in.Text()};
}

}  // namespace mwhist::model
