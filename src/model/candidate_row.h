#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/codec.h"
#include "model/event.h"
#include "model/event_id.h"
#include "model/key.h"

namespace mwhist::model {

// What was read from the wiki to make a row.
enum class Reading : std::uint8_t { kNone, kLiveRevision, kDeletedRevision, kPageOrUser };

// The event or reading that a row came from, as far as ranking and replaying it needs.
struct Origin {
  Timestamp delivered;     // Or when it was read.
  EventId id;              // Empty for a page or user row, whose key has it.
  bool recovered = false;  // The event only showed the revision, and was not about it.
  bool has_actor = true;
  // The event left it to the namespace map to say whether the page is content.
  bool uses_namespace_map = false;
  Hidden hidden;  // The revision's own flags.
  Reading reading = Reading::kNone;
  bool lacks_subject = false;  // A reading with no page or user id.
  bool lacks_diff = false;     // A reading of a revision without its parent.
  // Tells copies of one event apart: see RankOfContent. Zero in origins stored by format 1.
  std::uint64_t content_rank = 0;
  std::int64_t move_revision_id = 0;  // The revision that a move left, if known.
  // The page that it gave a revision. Set only once the revision has been on another.
  std::optional<std::int64_t> page_id;
  // Whether it showed the page to be a redirect, which no column of the row says.
  std::optional<bool> is_redirect;

  bool takes_diff_from_parent() const { return recovered || lacks_diff; }

  // As the payload of a log entry, which has `delivered` as its own time.
  void Encode(Encoder& out) const;
  static Origin Decode(Decoder& in, Key key, Timestamp of_entry = {});
  bool operator==(const Origin&) const = default;
};

// Lower for a row with more values, and else by a digest of `encoded`, which is its EncodeRow.
std::uint64_t RankOfContent(std::string_view encoded);

// Of two events for one key, whether the first gives the row.
bool Outranks(const Origin& first, const Origin& second);

// The columns of a row that other rows' values, and finding it again, depend on.
struct RowSummary {
  Key key;
  Timestamp time;
  std::optional<std::int64_t> page_id;
  std::optional<std::int64_t> bytes;
  std::int64_t parent_id = 0;
  ContentId content = kUnknownContent;

  // Nothing for a row with no key or no time.
  static std::optional<RowSummary> Of(const Row& row);
};

// A baseline that ends after this time supersedes the row, or ignores its event.
Timestamp Expiry(const RowSummary& row, const Origin& origin);

// One event's bid to be the row for a key.
struct CandidateRow {
  RowSummary summary;
  Origin origin;
  std::string_view row;  // As EncodeRow gives it. Patches are not applied yet.

  void Encode(Encoder& out) const;
  static CandidateRow Decode(Decoder& in);
};

std::uint64_t BitsOf(Hidden hidden);
Hidden HiddenFromBits(std::uint64_t bits);

}  // namespace mwhist::model
