#pragma once

// What a wiki shows of its past, through its API or in an XML dump. Titles and names are those of
// the moment of reading, as MediaWiki keeps no others; the rebuild works out the earlier ones.

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/codec.h"
#include "model/event.h"

namespace mwhist::model {

struct Title {
  std::int32_t namespace_id = 0;
  std::string text;  // With underscores, and without the namespace's prefix.

  auto operator<=>(const Title&) const = default;
};

struct Actor {
  std::int64_t id = 0;  // 0 for an IP address or an imported name.
  std::string name;     // With spaces.

  bool operator==(const Actor&) const = default;
};

// Its reader has blanked what `hidden` says is hidden, whatever the source gave away.
struct RevisionRecord {
  std::int64_t id = 0;
  std::optional<std::int64_t> parent_id;  // Unset if the source does not say.
  Timestamp time;
  // No source gives the page of a deleted revision. That is 0, or else the page on which an earlier
  // reading, at `seen_on_page`, found it.
  std::int64_t page_id = 0;
  Timestamp seen_on_page;
  Title title;  // Its page's, or that under which it was deleted.
  bool is_deleted = false;
  bool is_minor = false;
  std::optional<Actor> actor;
  std::optional<std::int64_t> bytes;
  std::string sha1;  // In 31 digits of base 36. Empty if unknown.
  Hidden hidden;
  std::vector<std::string> tags;  // Sorted.
  // As its page is now, whatever this revision held. Unset if unknown.
  std::optional<bool> page_is_redirect;

  void Encode(Encoder& out) const;
  static RevisionRecord Decode(Decoder& in);
  bool operator==(const RevisionRecord&) const = default;
};

struct Membership {
  std::string group;
  std::optional<Timestamp> expiry;

  bool operator==(const Membership&) const = default;
};

// An entry of MediaWiki's own log. Of the parameters, only those of its type are set.
struct LogRecord {
  std::int64_t id = 0;
  Timestamp time;
  std::string type;            // Such as `delete`.
  std::string action;          // Such as `restore`.
  std::optional<Actor> actor;  // Unset if hidden.
  std::optional<Title> title;  // Unset if hidden, and then so is all that follows.
  std::int64_t page_id = 0;    // The API's `logpage`: the page at the time. 0 if unknown.
  // The revision that a creation or a move made, or that was tagged or patrolled. 0 if unknown.
  std::int64_t revision_id = 0;

  std::optional<Title> target;  // Of a move or a merge.
  bool leaves_redirect = true;  // A move.
  // How far a merge reaches, or when a block ends. Unset for a block without end.
  std::optional<Timestamp> until;
  // The revisions whose visibility changed, or which were tagged.
  std::vector<std::int64_t> revision_ids;
  // Whether a change of visibility hid their comments or showed them. Unset if it did neither.
  std::optional<bool> hides_comments;
  std::vector<std::string> tags_added;
  std::vector<std::string> tags_removed;
  std::int64_t user_id = 0;  // The new account.
  std::string old_name;      // Of a renamed account.
  std::string new_name;
  std::vector<Membership> old_groups;
  std::vector<Membership> new_groups;
  // How many revisions a restoration brought back: `count.revisions`, which old entries lack.
  std::optional<std::int64_t> restored_count;
  // A block's options, such as `nocreate`. Unset if they, or its end, are unknown.
  std::optional<std::vector<std::string>> block_flags;

  void Encode(Encoder& out) const;
  static LogRecord Decode(Decoder& in);
  bool operator==(const LogRecord&) const = default;
};

struct UserRecord {
  std::int64_t id = 0;
  std::int64_t central_id = 0;  // 0 with none.
  std::string name;
  std::optional<Timestamp> registered;
  std::vector<std::string> groups;  // Sorted. The implicit ones may be among them.
  bool is_temporary = false;

  void Encode(Encoder& out) const;
  static UserRecord Decode(Decoder& in);
  bool operator==(const UserRecord&) const = default;
};

// Takes one wiki's records, in any order. For one thread.
class RecordSink {
 public:
  virtual ~RecordSink() = default;
  virtual void Add(const RevisionRecord& revision) = 0;
  virtual void Add(const LogRecord& entry) = 0;
  virtual void Add(const UserRecord& user) = 0;
};

}  // namespace mwhist::model
