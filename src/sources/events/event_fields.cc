#include "sources/events/event_fields.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "sources/live/feed.h"

namespace mwhist::sources {
namespace {

using model::PageChange;
using model::Stream;
using model::UserChange;
using Key = std::string_view;

// In the order of the Kind enumerations.
constexpr std::array<Key, 6> kPageKinds = {"create", "edit",     "move",
                                           "delete", "undelete", "visibility_change"};
constexpr std::array<Key, 3> kUserKinds = {"create", "rename", "groups_change"};

// Allows for clocks that disagree. Nothing is delivered before it happens.
constexpr std::chrono::hours kMostAheadOfDelivery{1};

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

class Interpreter {
 public:
  Interpreter(const EventFields& fields, std::span<const FieldProblem> problems, ParsedRecord& into)
      : fields_(fields), problems_(problems), into_(into) {}

  Verdict Run(Timestamp now) {
    const std::optional<Stream> stream = Classify();
    if (fields_.domain != "canary") return stream ? Finish(*stream, now) : Verdict::kUnrelated;
    into_.canary_stream =
        fields_.stream_name.and_then(StreamOfTopic).or_else([&] { return stream; });
    return Verdict::kCanary;
  }

 private:
  bool HasVisibility() const {
    return fields_.shows_text || fields_.shows_comment || fields_.shows_user;
  }

  bool Has(Key key, bool was_read) const {
    return was_read || std::ranges::contains(problems_, key, &FieldProblem::top_key);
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
    if (Has("visibility", HasVisibility())) return Stream::kVisibility;
    if (Has("tags", fields_.tags.has_value())) return Stream::kTags;
    return std::nullopt;
  }

  Verdict Finish(Stream stream, Timestamp now) {
    for (const auto& [key, text] : problems_) {
      if (Uses(stream, key)) return Invalid(text);
    }
    event_.wiki = fields_.wiki_id.value_or(fields_.database.value_or(""));
    if (event_.wiki.empty()) {
      return Missing(stream == Stream::kTags || stream == Stream::kVisibility ? "database"
                                                                              : "wiki_id");
    }
    const std::optional<Timestamp> delivered = into_.delivered;
    if (!delivered) return Missing("meta.dt");
    if (*delivered > now + std::chrono::days(1)) {
      return Invalid(fmt::format("`{}` is {}, over a day ahead of this machine's clock",
                                 fields_.delivered ? "meta.dt" : "dt",
                                 FormatTimestamp(*delivered)));
    }
    for (const auto& [field, time] :
         {std::pair("dt", fields_.time),
          {"revision.rev_dt", fields_.page_change.revision.time},
          {"prior_state.revision.rev_dt", fields_.page_change.prior_revision.time}}) {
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
      if (!HasVisibility()) return Missing("visibility");
      event_.change = model::VisibilityChange{.revision_id = *fields_.revision_id,
                                              .hidden = {.text = fields_.shows_text == false,
                                                         .comment = fields_.shows_comment == false,
                                                         .user = fields_.shows_user == false}};
    }
    return Verdict::kEvent;
  }

  Verdict FinishPageChange() {
    using enum PageChange::Kind;
    PageChange& change = event_.change.emplace<PageChange>(fields_.page_change);
    const Verdict verdict =
        FindKind("page_change_kind", fields_.page_kind, kPageKinds, change.kind);
    if (verdict != Verdict::kEvent) return verdict;
    if (!fields_.time) return Missing("dt");
    if (!change.page.id) return Missing("page.page_id");
    if (!change.revision.id) return Missing("revision.rev_id");
    const bool adds_revision =
        change.kind == kCreate || change.kind == kEdit || change.kind == kMove;
    if (adds_revision && !change.revision.time) return Missing("revision.rev_dt");
    change.time = *fields_.time;
    change.page_id = *change.page.id;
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
                               .performer = fields_.page_change.performer,
                               .prior_groups = fields_.prior_groups,
                               .is_autocreate = fields_.is_autocreate};
    return Verdict::kEvent;
  }

  // A later schema may add kinds, but would not spell one `Edit`.
  template <typename Kind>
  Verdict FindKind(Key field, std::optional<Key> name, std::span<const Key> names, Kind& kind) {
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
    into_.reason = std::move(reason);
    return Verdict::kInvalid;
  }

  const EventFields& fields_;
  std::span<const FieldProblem> problems_;
  ParsedRecord& into_;
  model::Event& event_ = into_.event;
};

}  // namespace

void Interpret(const EventFields& fields, std::span<const FieldProblem> problems, Timestamp now,
               ParsedRecord& into) {
  into.delivered = fields.delivered ? fields.delivered : fields.time;
  into.place = fields.place;
  into.verdict = Interpreter(fields, problems, into).Run(now);
}

}  // namespace mwhist::sources
