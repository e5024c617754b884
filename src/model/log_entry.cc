#include "model/log_entry.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "model/candidate_row.h"

namespace mwhist::model {
namespace {

// For equal times: the longer list, then the greater sorted one.
auto TieBreak(TextList list) {
  std::vector<std::string_view> sorted(list.begin(), list.end());
  std::ranges::sort(sorted);
  return std::tuple(list.size(), std::move(sorted), list.packed());
}

}  // namespace

void LogEntry::Encode(Encoder& out) const {
  out.AtMost(5, payload.size(), [&](RoomEncoder& room) {
    room.Unsigned(static_cast<std::uint64_t>(kind));
    room.Signed(subject.high);
    room.Signed(subject.low);
    room.Time(delivered);
    room.Text(payload);
  });
}

LogEntry LogEntry::Decode(Decoder& in) {
  return {.kind = static_cast<LogEntryKind>(in.Unsigned()),
          .subject = {.high = in.Signed(), .low = in.Signed()},
          .delivered = in.Time(),
          .payload = in.Text()};
}

std::string Visibility::Payload() const {
  std::string payload;
  Encoder out(payload);
  out.Unsigned(BitsOf(hidden));
  out.Unsigned(stream == Stream::kPageChange ? 1 : 0);
  return payload;
}

Visibility Visibility::Of(const LogEntry& entry) {
  Decoder in(entry.payload);
  return {.delivered = entry.delivered,
          .hidden = HiddenFromBits(in.Unsigned()),
          .stream = in.Unsigned() != 0 ? Stream::kPageChange : Stream::kVisibility};
}

std::string Deletion::Payload() const {
  std::string payload;
  Encoder out(payload);
  out.Time(time);
  out.Unsigned(deleted ? 1 : 0);
  out.Unsigned(suppresses ? 1 : 0);
  out.Signed(title);
  out.Signed(log_id);
  return payload;
}

Deletion Deletion::Of(const LogEntry& entry) {
  Decoder in(entry.payload);
  return {.delivered = entry.delivered,
          .time = in.Time(),
          .deleted = in.Unsigned() != 0,
          .suppresses = in.Unsigned() != 0,
          .title = in.rest().empty() ? kUnknownTitle : in.Signed(),
          .log_id = in.rest().empty() ? 0 : in.Signed()};
}

std::string RevisionReading::Payload() const {
  std::string payload;
  Encoder out(payload);
  out.Unsigned(BitsOf(hidden));
  out.Unsigned(is_deleted ? 1 : 0);
  out.Optional(page_is_deleted);
  out.Optional(page_id);
  out.Text(tags.packed());
  return payload;
}

RevisionReading RevisionReading::Of(const LogEntry& entry) {
  Decoder in(entry.payload);
  return {.read_at = entry.delivered,
          .hidden = HiddenFromBits(in.Unsigned()),
          .is_deleted = in.Unsigned() != 0,
          .page_is_deleted = in.Optional().transform([](std::int64_t flag) { return flag != 0; }),
          .page_id = in.Optional(),
          .tags = TextList(in.Text())};
}

std::string BaselineState::Payload() const {
  std::string payload;
  Encoder out(payload);
  out.Optional(page_id);
  out.Unsigned(BitsOf(hidden));
  return payload;
}

BaselineState BaselineState::Of(const LogEntry& entry) {
  Decoder in(entry.payload);
  return {.page_id = in.Optional(), .hidden = HiddenFromBits(in.Unsigned())};
}

bool Supersedes(const Tags& first, const Tags& second) {
  if (first.delivered != second.delivered) return first.delivered > second.delivered;
  return first.tags != second.tags && TieBreak(first.tags) > TieBreak(second.tags);
}

bool Supersedes(const Visibility& first, const Visibility& second) {
  if (first.hidden == second.hidden) {
    return std::tie(first.delivered, first.stream) > std::tie(second.delivered, second.stream);
  }
  return Supersedes(Tags{first.delivered, PartsOf(first.hidden)},
                    Tags{second.delivered, PartsOf(second.hidden)});
}

TextList PartsOf(Hidden hidden) {
  static constexpr std::array<std::string_view, 8> kPacked = {
      "",         "text\377",         "comment\377",         "text\377comment\377",
      "user\377", "text\377user\377", "comment\377user\377", "text\377comment\377user\377"};
  return TextList(kPacked.at(BitsOf(hidden)));
}

Hidden HiddenIn(std::optional<TextList> parts) {
  if (!parts) return {};
  return {.text = parts->contains("text"),
          .comment = parts->contains("comment"),
          .user = parts->contains("user")};
}

}  // namespace mwhist::model
