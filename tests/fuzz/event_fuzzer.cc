// An accepted event must keep the promises of model/event.h.

#include <simdjson.h>

#include <string>
#include <variant>

#include "fuzzer.h"
#include "sources/events/event_parser.h"
#include "sources/events/record_framer.h"

namespace mwhist::fuzz {
namespace {

void Check(std::string_view text) { Require(simdjson::validate_utf8(text)); }
void Check(std::int64_t number) { Require(number >= 0); }
void Check(Timestamp time) {
  Require(ToMicros(time) >= 0 && ParseTimestamp(FormatTimestamp(time)) == time);
}
void Check(model::TextList list) {
  for (const std::string_view item : list) Check(item);
}
void Check(const model::User& user);

template <typename... Values>
void CheckPresent(const Values&... values) {
  ((values ? Check(*values) : void()), ...);
}

void Check(const model::User& user) {
  CheckPresent(user.id, user.central_id, user.name, user.wiki, user.groups, user.registered);
}

void Check(const model::PageChange& change) {
  Check(change.time);
  Check(change.page_id);
  Require(change.revision.id.has_value());
  CheckPresent(change.page.title, change.prior_page.title, change.performer);
  for (const model::RevisionState& revision : {change.revision, change.prior_revision}) {
    CheckPresent(revision.id, revision.time, revision.bytes, revision.sha1, revision.editor);
  }
}

void Check(const model::TagsChange& change) { Check(change.tags); }
void Check(const model::VisibilityChange& change) { Check(change.revision_id); }

void Check(const model::UserChange& change) {
  Check(change.time);
  Check(change.user);
  CheckPresent(change.performer, change.prior_groups);
}

}  // namespace

void Try(std::string_view input) {
  static sources::EventParser parser;
  constexpr Timestamp kNow = FirstDay(std::chrono::year(2027) / 1);
  const std::string padded = std::string(input) + std::string(sources::kRecordPadding, '"');
  const sources::ParsedRecord& parsed = parser.Parse({padded.data(), input.size()}, kNow, true);
  if (parsed.verdict == sources::Verdict::kEvent) {
    const model::Event& event = parsed.event;
    Require(!event.wiki.empty() && event.delivered <= kNow + std::chrono::days(1));
    Check(event.wiki);
    Check(event.meta_id);
    Check(event.delivered);
    std::visit([](const auto& change) { Check(change); }, event.change);
  } else if (parsed.is_reject()) {
    Require(!parsed.reason.empty() && !parsed.reason.contains('\n'));
    Check(parsed.reason);
  }
}

}  // namespace mwhist::fuzz
