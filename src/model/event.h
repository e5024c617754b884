#pragma once

// The events of the four streams, as MediaWiki states them. Text is valid UTF-8, owned elsewhere.
// ForEachField calls `field(key, member)` with MediaWiki's key for each member. Every source reads
// events by it, so a new field is declared only here.

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "base/arena.h"
#include "base/time.h"
#include "model/stream.h"
#include "model/text_list.h"

namespace mwhist::model {

template <typename T>
concept HasFields = requires(T object) { object.ForEachField([](std::string_view, auto&&) {}); };

// A user that is absent, null or `{}` in the event is an empty optional, never an empty User.
struct User {
  std::optional<std::int64_t> id;
  std::optional<std::int64_t> central_id;
  std::optional<std::string_view> name;
  std::optional<std::string_view> wiki;
  std::optional<TextList> groups;
  std::optional<Timestamp> registered;
  std::optional<std::int64_t> edit_count;
  bool is_temp = false;

  void ForEachField(auto field) {
    field("user_id", id);
    field("user_central_id", central_id);
    field("user_text", name);
    field("wiki_id", wiki);
    field("groups", groups);
    field("registration_dt", registered);
    field("edit_count", edit_count);
    field("is_temp", is_temp);
  }
};

// The hidden parts of a revision. A part whose flag the event leaves out is visible.
struct Hidden {
  bool text = false;
  bool comment = false;
  bool user = false;

  bool any() const { return text || comment || user; }
  Hidden operator|(Hidden other) const {
    return {.text = text || other.text,
            .comment = comment || other.comment,
            .user = user || other.user};
  }
  bool operator==(const Hidden&) const = default;
};

// A field that is false where its member is true.
struct Negated {
  bool& member;
};

struct RevisionState {
  // Always set on an event's own `revision`; the id alone on deletions, restorations and
  // visibility changes. A prior state may lack both.
  std::optional<std::int64_t> id;
  std::optional<Timestamp> time;
  std::optional<std::int64_t> parent_id;
  std::optional<std::int64_t> bytes;
  std::optional<std::string_view> sha1;
  std::optional<bool> is_minor;
  std::optional<User> editor;
  Hidden hidden;

  void ForEachField(auto field) {
    field("rev_id", id);
    field("rev_dt", time);
    field("rev_parent_id", parent_id);
    field("rev_size", bytes);
    field("rev_sha1", sha1);
    field("is_minor_edit", is_minor);
    field("editor", editor);
    field("is_content_visible", Negated{hidden.text});
    field("is_comment_visible", Negated{hidden.comment});
    field("is_editor_visible", Negated{hidden.user});
  }
};

struct PageState {
  std::optional<std::string_view> title;  // With its namespace prefix.
  std::optional<std::int32_t> namespace_id;
  std::optional<bool> namespace_is_content;
  std::optional<std::int64_t> id;
  std::optional<bool> is_redirect;

  void ForEachField(auto field) {
    field("page_id", id);
    field("page_title", title);
    field("namespace_id", namespace_id);
    field("namespace_is_content", namespace_is_content);
    field("is_redirect", is_redirect);
  }
};

struct PageChange {
  enum class Kind : std::uint8_t { kCreate, kEdit, kMove, kDelete, kUndelete, kVisibilityChange };

  Kind kind = Kind::kEdit;
  Timestamp time;  // `dt`
  std::int64_t page_id = 0;
  PageState page;
  std::optional<User> performer;
  RevisionState revision;
  PageState prior_page;  // Only what changed.
  RevisionState prior_revision;
};

struct TagsChange {
  std::int64_t revision_id = 0;
  TextList tags;
  std::optional<Timestamp> revision_time;
};

struct VisibilityChange {
  std::int64_t revision_id = 0;
  Hidden hidden;
};

struct UserChange {
  enum class Kind : std::uint8_t { kCreate, kRename, kGroupsChange };

  Kind kind = Kind::kCreate;
  Timestamp time;  // `dt`
  User user;
  std::optional<User> performer;
  std::optional<TextList> prior_groups;
  bool is_autocreate = false;
};

struct Event {
  std::string_view wiki;     // `wiki_id` or `database`. Never empty.
  std::string_view meta_id;  // Empty if the event has none.
  Timestamp delivered;       // `meta.dt`, else `dt`.
  // The alternatives are in the order of Stream.
  std::variant<PageChange, TagsChange, VisibilityChange, UserChange> change;

  Stream stream() const { return static_cast<Stream>(change.index()); }

  // Copies its text into the arena, so that it outlives its source.
  void KeepTextIn(Arena& arena);
};

}  // namespace mwhist::model
