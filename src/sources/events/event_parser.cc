#include "sources/events/event_parser.h"

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>

#include "sources/events/json_errors.h"
#include "sources/events/json_fields.h"
#include "sources/live/feed.h"

namespace mwhist::sources {
namespace {

using model::PageChange;
using model::Stream;
using model::UserChange;
using Key = std::string_view;
using Text = std::optional<std::string_view>;
using Value = JsonFields::Value;

// In the order of the Kind enumerations.
constexpr std::array<Key, 6> kPageKinds = {"create", "edit",     "move",
                                           "delete", "undelete", "visibility_change"};
constexpr std::array<Key, 3> kUserKinds = {"create", "rename", "groups_change"};

// Allows for clocks that disagree. Nothing is delivered before it happens.
constexpr std::chrono::hours kMostAheadOfDelivery{1};

// What any of the four streams may state. Which stream it is, is known only at the record's end.
struct Fields {
  Text schema, stream_name, domain, meta_id, wiki_id, database, page_kind, user_kind;
  std::optional<Timestamp> delivered, time, revision_time;
  std::optional<std::int64_t> page_id, revision_id;
  std::optional<model::User> user;
  std::optional<model::TextList> tags, prior_groups;
  std::optional<model::Hidden> visibility;
  std::optional<bool> is_autocreate;
  TopicPlace place;
};

// Whether a fault under a top-level key spoils an event of the stream.
bool Uses(Stream stream, Key key) {
  const auto among = [key](std::initializer_list<Key> keys) {
    return std::ranges::contains(keys, key);
  };
  if (among({"meta", "dt", "wiki_id", "database"})) return true;
  switch (stream) {
    case Stream::kPageChange:
      return among({"page_change_kind", "page", "performer", "revision", "prior_state"});
    case Stream::kTags:
      return among({"rev_id", "tags"});
    case Stream::kVisibility:
      return among({"rev_id", "visibility"});
    case Stream::kUserChange:
      return among({"user_change_kind", "user", "performer", "prior_state", "is_autocreate"});
  }
  return false;
}

std::optional<Stream> StreamOfSchema(std::string_view schema) {
  // The last part is the version.
  const std::string_view title = schema.substr(0, schema.rfind('/'));
  if (title.ends_with("/page/change")) return Stream::kPageChange;
  if (title.ends_with("/revision/tags-change")) return Stream::kTags;
  if (title.ends_with("/revision/visibility-change")) return Stream::kVisibility;
  if (title.ends_with("user_change") || title.ends_with("/user/change")) return Stream::kUserChange;
  return std::nullopt;
}

}  // namespace

// It lists the keys that the Mapper below reads.
bool IsEventField(std::string_view path) {
  const auto at = [&](std::initializer_list<Key> keys) {
    return std::ranges::contains(keys, path.substr(0, path.find('.')));
  };
  const auto enter = [&](std::initializer_list<Key> keys) {
    if (!at(keys) || !path.contains('.')) return false;
    path.remove_prefix(path.find('.') + 1);
    return true;
  };
  const bool prior = enter({"prior_state"});
  if (enter({"meta"})) return at({"id", "dt", "domain", "stream"});
  if (enter({"visibility"})) return !prior;
  if (enter({"page"})) return at({"page_id", "page_title", "namespace_id", "namespace_is_content"});
  const bool in_revision = enter({"revision"});
  if (in_revision ? enter({"editor"}) : enter({"performer", "user"})) {
    return at({"user_text", "groups", "is_temp", "wiki_id", "user_id", "edit_count",
               "registration_dt", "user_central_id"});
  }
  if (in_revision) {
    return at({"rev_id", "rev_dt", "is_minor_edit", "rev_sha1", "rev_size", "rev_parent_id",
               "is_content_visible", "is_editor_visible", "is_comment_visible"});
  }
  return !prior && at({"$schema", "_schema", "dt", "wiki_id", "database", "page_change_kind",
                       "rev_id", "rev_timestamp", "tags", "user_change_kind", "is_autocreate"});
}

class EventParser::Mapper {
 public:
  Verdict Parse(std::string_view record, Timestamp now) {
    const std::size_t start = record.find_first_not_of(" \t\r\n");
    if (start == std::string_view::npos || record[start] != '{') {
      reason_ = fmt::format("not a JSON object: {:?}", record.substr(0, 40));
      return Verdict::kMalformed;
    }
    fields_ = {};
    page_ = &event_.change.emplace<PageChange>();
    const auto error =
        json_.ReadRecord(record, [this](Key key, Value value) { ReadTop(key, value); });
    if (error != simdjson::SUCCESS) {
      reason_ = WhyMalformed(error, record);
      return Verdict::kMalformed;
    }
    if (fields_.domain == "canary") return Verdict::kCanary;
    const std::optional<Stream> stream = Classify();
    return stream ? Finish(*stream, now) : Verdict::kUnrelated;
  }

  const model::Event& event() const { return event_; }
  const std::string& reason() const { return reason_; }
  std::optional<Timestamp> delivered() const {
    return fields_.delivered ? fields_.delivered : fields_.time;
  }
  const TopicPlace& place() const { return fields_.place; }
  std::optional<Stream> canary_stream() const {
    const std::optional<Stream> by_name = fields_.stream_name.and_then(StreamOfTopic);
    return by_name ? by_name : Classify();
  }

 private:
  void ReadTop(Key key, Value value) {
    if (key == "$schema" || key == "_schema") return json_.Read(value, fields_.schema);
    if (key == "meta") return ReadMeta(value);
    if (key == "dt") return json_.Read(value, fields_.time);
    if (key == "wiki_id") return json_.Read(value, fields_.wiki_id);
    if (key == "database") return json_.Read(value, fields_.database);
    if (key == "page_change_kind") return json_.Read(value, fields_.page_kind);
    if (key == "page") return ReadPage(value, page_->page, fields_.page_id);
    if (key == "performer") return ReadUser(value, page_->performer);
    if (key == "revision") return ReadRevision(value, page_->revision);
    if (key == "prior_state") return ReadPriorState(value);
    if (key == "rev_id") return json_.Read(value, fields_.revision_id);
    if (key == "rev_timestamp") return json_.Read(value, fields_.revision_time);
    if (key == "tags") return json_.Read(value, fields_.tags);
    if (key == "visibility") return ReadVisibility(value);
    if (key == "user_change_kind") return json_.Read(value, fields_.user_kind);
    if (key == "user") return ReadUser(value, fields_.user);
    if (key == "is_autocreate") return json_.Read(value, fields_.is_autocreate);
  }

  void ReadMeta(Value meta) {
    json_.ReadObject(meta, [this](Key key, Value value) {
      if (key == "id") return json_.Read(value, fields_.meta_id);
      if (key == "dt") return json_.Read(value, fields_.delivered);
      if (key == "domain") return json_.Read(value, fields_.domain);
      if (key == "stream") return json_.Read(value, fields_.stream_name);
      // No row depends on these, so a wrong value spoils nothing.
      if (key == "topic") std::ignore = value.get(fields_.place.topic);
      if (key == "partition") std::ignore = value.get(fields_.place.partition);
      if (key == "offset") std::ignore = value.get(fields_.place.offset);
    });
  }

  void ReadPage(Value object, model::PageState& page, std::optional<std::int64_t>& id) {
    json_.ReadObject(object, [&](Key key, Value value) {
      if (key == "page_id") return json_.Read(value, id);
      if (key == "page_title") return json_.Read(value, page.title);
      if (key == "namespace_id") return json_.Read(value, page.namespace_id);
      if (key == "namespace_is_content") return json_.Read(value, page.namespace_is_content);
    });
  }

  void ReadUser(Value object, std::optional<model::User>& target) {
    model::User& user = target.emplace();
    std::optional<bool> is_temp;
    json_.ReadObject(object, [&](Key key, Value value) {
      if (key == "user_text") return json_.Read(value, user.name);
      if (key == "groups") return json_.Read(value, user.groups);
      if (key == "is_temp") return json_.Read(value, is_temp);
      if (key == "wiki_id") return json_.Read(value, user.wiki);
      if (key == "user_id") return json_.Read(value, user.id);
      if (key == "edit_count") return json_.Read(value, user.edit_count);
      if (key == "registration_dt") return json_.Read(value, user.registered);
      if (key == "user_central_id") return json_.Read(value, user.central_id);
    });
    user.is_temp = is_temp.value_or(false);
    // With nothing to name them by, the user is unknown, which is not anonymous.
    if (!user.name && !user.id && !user.central_id) target.reset();
  }

  void ReadRevision(Value object, model::RevisionState& revision) {
    json_.ReadObject(object, [&](Key key, Value value) {
      if (key == "rev_id") return json_.Read(value, revision.id);
      if (key == "rev_dt") return json_.Read(value, revision.time);
      if (key == "is_minor_edit") return json_.Read(value, revision.is_minor);
      if (key == "rev_sha1") return json_.Read(value, revision.sha1);
      if (key == "rev_size") return json_.Read(value, revision.bytes);
      if (key == "rev_parent_id") return json_.Read(value, revision.parent_id);
      if (key == "editor") return ReadUser(value, revision.editor);
      if (key == "is_content_visible") return ReadHidden(value, revision.hidden.text);
      if (key == "is_editor_visible") return ReadHidden(value, revision.hidden.user);
      if (key == "is_comment_visible") return ReadHidden(value, revision.hidden.comment);
    });
  }

  void ReadHidden(Value value, bool& hidden) {
    std::optional<bool> visible;
    json_.Read(value, visible);
    hidden = !visible.value_or(true);
  }

  void ReadVisibility(Value object) {
    std::optional<bool> text;
    std::optional<bool> comment;
    std::optional<bool> user;
    json_.ReadObject(object, [&](Key key, Value value) {
      if (key == "text") return json_.Read(value, text);
      if (key == "comment") return json_.Read(value, comment);
      if (key == "user") return json_.Read(value, user);
    });
    if (text || comment || user) {
      fields_.visibility = {
          .text = text == false, .comment = comment == false, .user = user == false};
    }
  }

  void ReadPriorState(Value object) {
    json_.ReadObject(object, [this](Key key, Value value) {
      if (key == "revision") {
        ReadRevision(value, page_->prior_revision);
      } else if (key == "page") {
        std::optional<std::int64_t> unused_id;
        ReadPage(value, page_->prior_page, unused_id);
      } else if (key == "user") {
        json_.ReadObject(value, [this](Key user_key, Value member) {
          if (user_key == "groups") json_.Read(member, fields_.prior_groups);
        });
      }
    });
  }

  bool Has(Key key, bool was_read) const {
    return was_read || std::ranges::contains(json_.problems(), key, &JsonFields::Problem::top_key);
  }

  std::optional<Stream> Classify() const {
    // These repeat page_change's events in its schema, under ids of their own.
    const std::string_view name = fields_.stream_name.value_or("");
    if (name.contains("content_change") || name.contains("content_history")) return std::nullopt;

    const std::string_view schema = fields_.schema.value_or("");
    if (const std::optional<Stream> stream = StreamOfSchema(schema)) return stream;
    if (Has("user_change_kind", fields_.user_kind.has_value())) return Stream::kUserChange;
    // MediaWiki's other schemas borrow the shapes below.
    if (schema.contains("mediawiki/")) return std::nullopt;
    if (Has("page_change_kind", fields_.page_kind.has_value())) return Stream::kPageChange;
    if (!Has("rev_id", fields_.revision_id.has_value())) return std::nullopt;
    if (Has("visibility", fields_.visibility.has_value())) return Stream::kVisibility;
    if (Has("tags", fields_.tags.has_value())) return Stream::kTags;
    return std::nullopt;
  }

  Verdict Finish(Stream stream, Timestamp now) {
    for (const auto& [key, text] : json_.problems()) {
      if (Uses(stream, key)) return Invalid(text);
    }
    event_.wiki = fields_.wiki_id.value_or(fields_.database.value_or(""));
    if (event_.wiki.empty()) {
      return Missing(stream == Stream::kTags || stream == Stream::kVisibility ? "database"
                                                                              : "wiki_id");
    }
    const std::optional<Timestamp> delivered = this->delivered();
    if (!delivered) return Missing("meta.dt");
    if (*delivered > now + std::chrono::days(1)) {
      return Invalid(fmt::format("`{}` is {}, over a day ahead of this machine's clock",
                                 fields_.delivered ? "meta.dt" : "dt",
                                 FormatTimestamp(*delivered)));
    }
    for (const auto& [field, time] :
         {std::pair("dt", fields_.time),
          {"revision.rev_dt", page_->revision.time},
          {"prior_state.revision.rev_dt", page_->prior_revision.time}}) {
      if (time <= *delivered + kMostAheadOfDelivery) continue;
      return Invalid(fmt::format("`{}` is {}, over an hour after the event's delivery at {}", field,
                                 FormatTimestamp(*time), FormatTimestamp(*delivered)));
    }
    event_.delivered = *delivered;
    event_.meta_id = fields_.meta_id.value_or("");

    if (stream == Stream::kPageChange) return FinishPageChange();
    if (stream == Stream::kUserChange) return FinishUserChange();
    if (!fields_.revision_id) return Missing("rev_id");
    if (stream == Stream::kTags) {
      if (!fields_.tags) return Missing("tags");
      event_.change = model::TagsChange{.revision_id = *fields_.revision_id,
                                        .tags = *fields_.tags,
                                        .revision_time = fields_.revision_time};
    } else {
      if (!fields_.visibility) return Missing("visibility");
      event_.change = model::VisibilityChange{.revision_id = *fields_.revision_id,
                                              .hidden = *fields_.visibility};
    }
    return Verdict::kEvent;
  }

  Verdict FinishPageChange() {
    using enum PageChange::Kind;
    const Verdict verdict =
        FindKind("page_change_kind", fields_.page_kind, kPageKinds, page_->kind);
    if (verdict != Verdict::kEvent) return verdict;
    if (!fields_.time) return Missing("dt");
    if (!fields_.page_id) return Missing("page.page_id");
    if (!page_->revision.id) return Missing("revision.rev_id");
    const bool adds_revision =
        page_->kind == kCreate || page_->kind == kEdit || page_->kind == kMove;
    if (adds_revision && !page_->revision.time) return Missing("revision.rev_dt");
    page_->time = *fields_.time;
    page_->page_id = *fields_.page_id;
    return Verdict::kEvent;
  }

  Verdict FinishUserChange() {
    UserChange::Kind kind{};
    const Verdict verdict = FindKind("user_change_kind", fields_.user_kind, kUserKinds, kind);
    if (verdict != Verdict::kEvent) return verdict;
    if (!fields_.time) return Missing("dt");
    if (!fields_.user) return Missing("user");
    event_.change = UserChange{.kind = kind,
                               .time = *fields_.time,
                               .user = *fields_.user,
                               .performer = page_->performer,
                               .prior_groups = fields_.prior_groups,
                               .is_autocreate = fields_.is_autocreate.value_or(false)};
    return Verdict::kEvent;
  }

  // A later schema may add kinds, but would not spell one `Edit`.
  template <typename Kind>
  Verdict FindKind(Key field, const Text& name, std::span<const Key> names, Kind& kind) {
    if (!name || name->empty()) return Missing(field);
    if (const auto found = std::ranges::find(names, *name); found != names.end()) {
      kind = static_cast<Kind>(found - names.begin());
      return Verdict::kEvent;
    }
    const auto is_usual = [](char c) { return (c >= 'a' && c <= 'z') || c == '_'; };
    if (std::ranges::all_of(*name, is_usual)) return Verdict::kUnrelated;
    return Invalid(fmt::format("`{}` must be one of {}, not {:?}", field, fmt::join(names, ", "),
                               name->substr(0, 60)));
  }

  Verdict Missing(Key field) { return Invalid(fmt::format("`{}` is missing", field)); }

  Verdict Invalid(std::string reason) {
    reason_ = std::move(reason);
    return Verdict::kInvalid;
  }

  JsonFields json_;
  Fields fields_;
  model::Event event_;
  PageChange* page_ = nullptr;  // In `event_`: the commonest and largest change is read in place.
  std::string reason_;
};

EventParser::EventParser() : mapper_(std::make_unique<Mapper>()) {}
EventParser::~EventParser() = default;

Verdict EventParser::Parse(std::string_view record, Timestamp now) {
  return mapper_->Parse(record, now);
}
const model::Event& EventParser::event() const { return mapper_->event(); }
std::optional<Timestamp> EventParser::delivered() const { return mapper_->delivered(); }
std::optional<model::Stream> EventParser::canary_stream() const { return mapper_->canary_stream(); }
const TopicPlace& EventParser::place() const { return mapper_->place(); }
const std::string& EventParser::reason() const { return mapper_->reason(); }

}  // namespace mwhist::sources
