#include "model/rebuild/records.h"

#include <type_traits>

#include "model/candidate_row.h"

namespace mwhist::model {
namespace {

template <typename T, typename Record>
concept Is = std::is_same_v<std::remove_const_t<T>, Record>;

// The members of each record, in the order of their encoding.
void ForMembers(Is<Title> auto& title, auto visit) { visit(title.namespace_id, title.text); }
void ForMembers(Is<Actor> auto& actor, auto visit) { visit(actor.id, actor.name); }
void ForMembers(Is<Membership> auto& member, auto visit) { visit(member.group, member.expiry); }
void ForMembers(Is<RevisionRecord> auto& r, auto visit) {
  visit(r.id, r.parent_id, r.time, r.page_id, r.seen_on_page, r.title, r.is_deleted, r.is_minor,
        r.actor, r.bytes, r.sha1, r.hidden, r.tags);
}
void ForMembers(Is<LogRecord> auto& e, auto visit) {
  visit(e.id, e.time, e.type, e.action, e.actor, e.title, e.page_id, e.revision_id, e.target,
        e.leaves_redirect, e.until, e.revision_ids, e.hides_comments, e.tags_added, e.tags_removed,
        e.user_id, e.old_name, e.new_name, e.old_groups, e.new_groups, e.restored_count);
}
void ForMembers(Is<UserRecord> auto& u, auto visit) {
  visit(u.id, u.central_id, u.name, u.registered, u.groups, u.is_temporary);
}

// These follow the others. Records in a crawl file of layout 1 end without them.
void ForLaterMembers(Is<RevisionRecord> auto& r, auto visit) { visit(r.page_is_redirect); }
void ForLaterMembers(Is<LogRecord> auto& e, auto visit) { visit(e.block_flags); }
void ForLaterMembers(Is<UserRecord> auto& /*user*/, auto /*visit*/) {}

template <typename T>
void PutMember(Encoder& out, const T& value) {
  if constexpr (std::is_integral_v<T>) {
    out.Signed(value);
  } else if constexpr (Is<T, Timestamp>) {
    out.Time(value);
  } else if constexpr (Is<T, std::string>) {
    out.Text(value);
  } else if constexpr (Is<T, Hidden>) {
    out.Unsigned(BitsOf(value));
  } else if constexpr (requires { value.has_value(); }) {
    out.Unsigned(value ? 1 : 0);
    if (value) PutMember(out, *value);
  } else if constexpr (requires { value.size(); }) {
    out.Unsigned(value.size());
    for (const auto& item : value) PutMember(out, item);
  } else {
    ForMembers(value, [&](const auto&... members) { (PutMember(out, members), ...); });
  }
}

template <typename T>
void GetMember(Decoder& in, T& value) {
  if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(in.Signed());
  } else if constexpr (Is<T, Timestamp>) {
    value = in.Time();
  } else if constexpr (Is<T, std::string>) {
    value = in.Text();
  } else if constexpr (Is<T, Hidden>) {
    value = HiddenFromBits(in.Unsigned());
  } else if constexpr (requires { value.has_value(); }) {
    if (in.Unsigned() != 0) GetMember(in, value.emplace());
  } else if constexpr (requires { value.size(); }) {
    for (std::uint64_t left = in.Unsigned(); left > 0; --left) GetMember(in, value.emplace_back());
  } else {
    ForMembers(value, [&](auto&... members) { (GetMember(in, members), ...); });
  }
}

void PutRecord(Encoder& out, const auto& record) {
  PutMember(out, record);
  ForLaterMembers(record, [&](const auto& member) { PutMember(out, member); });
}

template <typename Record>
Record GetRecord(Decoder& in) {
  Record record;
  GetMember(in, record);
  ForLaterMembers(record, [&](auto& member) {
    if (!in.rest().empty()) GetMember(in, member);
  });
  return record;
}

}  // namespace

void RevisionRecord::Encode(Encoder& out) const { PutRecord(out, *this); }
RevisionRecord RevisionRecord::Decode(Decoder& in) { return GetRecord<RevisionRecord>(in); }

void LogRecord::Encode(Encoder& out) const { PutRecord(out, *this); }
LogRecord LogRecord::Decode(Decoder& in) { return GetRecord<LogRecord>(in); }

void UserRecord::Encode(Encoder& out) const { PutRecord(out, *this); }
UserRecord UserRecord::Decode(Decoder& in) { return GetRecord<UserRecord>(in); }

}  // namespace mwhist::model
