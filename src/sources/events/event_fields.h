#pragma once

#include <span>

#include "sources/events/parsed_record.h"

namespace mwhist::sources {

// A field that no row depends on, so that a wrong value spoils nothing.
template <typename T>
struct Unchecked {
  T& member;
};

// An object whose fields, which `declare` gives to its argument, are members of another.
template <typename Declare>
struct Nested {
  Declare declare;
  void ForEachField(auto field) const { declare(field); }
};

// What a record of any of the four streams may state. Its stream is known only at its end.
struct EventFields {
  std::optional<std::string_view> schema, stream_name, domain, meta_id, wiki_id, database,
      page_kind, user_kind;
  std::optional<Timestamp> delivered, time, revision_time;
  std::optional<std::int64_t> revision_id;
  model::PageChange page_change;
  std::optional<model::User> user;
  std::optional<model::TextList> tags, prior_groups;
  std::optional<bool> shows_text, shows_comment, shows_user;
  bool is_autocreate = false;
  TopicPlace place;

  void ForEachField(auto field) {
    field("$schema", schema);
    field("_schema", schema);
    field("meta", Nested{[&](auto meta) {
            meta("id", meta_id);
            meta("dt", delivered);
            meta("domain", domain);
            meta("stream", stream_name);
            meta("topic", Unchecked{place.topic});
            meta("partition", Unchecked{place.partition});
            meta("offset", Unchecked{place.offset});
          }});
    field("dt", time);
    field("wiki_id", wiki_id);
    field("database", database);
    field("page_change_kind", page_kind);
    field("page", page_change.page);
    field("performer", page_change.performer);
    field("revision", page_change.revision);
    field("prior_state", Nested{[&](auto prior) {
            prior("page", page_change.prior_page);
            prior("revision", page_change.prior_revision);
            prior("user", Nested{[&](auto of_user) { of_user("groups", prior_groups); }});
          }});
    field("rev_id", revision_id);
    field("rev_timestamp", revision_time);
    field("tags", tags);
    field("visibility", Nested{[&](auto visibility) {
            visibility("text", shows_text);
            visibility("comment", shows_comment);
            visibility("user", shows_user);
          }});
    field("user_change_kind", user_kind);
    field("user", user);
    field("is_autocreate", is_autocreate);
  }
};

// The first value of the wrong type or range under a top-level key. Whether it matters depends on
// the record's stream.
struct FieldProblem {
  std::string_view top_key;
  std::string text;
};

// Says which stream the fields are of, and makes its event. `now` bounds the delivery time.
void Interpret(const EventFields& fields, std::span<const FieldProblem> problems, Timestamp now,
               ParsedRecord& into);

}  // namespace mwhist::sources
