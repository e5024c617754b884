#include "model/candidate_row.h"

#include <xxhash.h>

#include <algorithm>
#include <tuple>

#include "model/row_codec.h"

namespace mwhist::model {
namespace {

constexpr std::uint64_t kRecoveredBit = 8;
constexpr std::uint64_t kActorBit = 16;
constexpr std::uint64_t kNamespaceMapBit = 32;
constexpr std::uint64_t kContentRankBit = 64;
// With the count of values, this fills five bytes of the patch log.
constexpr int kDigestBits = 28;

}  // namespace

std::uint64_t BitsOf(Hidden hidden) {
  return (hidden.text ? 1U : 0U) | (hidden.comment ? 2U : 0U) | (hidden.user ? 4U : 0U);
}

Hidden HiddenFromBits(std::uint64_t bits) {
  return {.text = (bits & 1) != 0, .comment = (bits & 2) != 0, .user = (bits & 4) != 0};
}

void Origin::Encode(Encoder& out) const {
  out.Unsigned(BitsOf(hidden) | (recovered ? kRecoveredBit : 0) | (has_actor ? kActorBit : 0) |
               (uses_namespace_map ? kNamespaceMapBit : 0) | kContentRankBit);
  out.Time(delivered);
  out.Text(meta_id);
  out.Unsigned(content_rank);
}

Origin Origin::Decode(Decoder& in) {
  const std::uint64_t bits = in.Unsigned();
  return {.delivered = in.Time(),
          .meta_id = in.Text(),
          .recovered = (bits & kRecoveredBit) != 0,
          .has_actor = (bits & kActorBit) != 0,
          .uses_namespace_map = (bits & kNamespaceMapBit) != 0,
          .hidden = HiddenFromBits(bits),
          .content_rank = (bits & kContentRankBit) != 0 ? in.Unsigned() : 0};
}

std::uint64_t RankOfContent(std::string_view encoded) {
  // Stored ranks count down from 64, however many columns there are.
  const auto nulls = static_cast<std::uint64_t>(std::max(64 - CountValues(encoded), 0));
  return (nulls << kDigestBits) |
         (XXH3_64bits(encoded.data(), encoded.size()) >> (64 - kDigestBits));
}

bool Outranks(const Origin& first, const Origin& second) {
  // A recovered revision comes from the earliest event that shows it, so there the actor only
  // tells a redacted copy of that event from a whole one.
  const auto rank = [](const Origin& origin) {
    return std::tuple(origin.recovered, !origin.recovered && !origin.has_actor, origin.delivered,
                      !origin.has_actor, origin.meta_id, origin.content_rank);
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
