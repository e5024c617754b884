#include "model/rebuild/accounts.h"

#include <algorithm>
#include <utility>

#include "model/bot_rule.h"

namespace mwhist::model {
namespace {

bool IsLowId(std::int64_t id) { return id >= 0 && id < (1 << 22); }

auto FirstChangeAfter(const auto& changes, const Moment& moment) {
  return std::ranges::partition_point(
      changes, [&](const auto& change) { return !change.when.IsAfter(moment); });
}

}  // namespace

bool AccountChange::IsAfter(const Moment& moment) const {
  if (time != moment.time) return time > moment.time;
  if (moment.log_id != 0) return log_id > moment.log_id;
  return moment.revision_id != 0 && last_revision_id >= moment.revision_id;
}

std::string_view Account::NameAt(const Moment& moment) const {
  const auto next = FirstChangeAfter(renames, moment);
  return next == renames.end() ? name : next->old_name;
}

Accounts::Accounts(std::vector<std::string> implicit_groups, bool are_listed)
    : implicit_groups_(std::move(implicit_groups)), are_listed_(are_listed) {}

Account* Accounts::Find(std::int64_t id) const {
  if (IsLowId(id)) return id < std::ssize(by_low_id_) ? by_low_id_[id] : nullptr;
  const auto found = by_other_id_.find(id);
  return found == by_other_id_.end() ? nullptr : found->second;
}

Account& Accounts::Open(std::int64_t id) {
  if (IsLowId(id) && id >= std::ssize(by_low_id_)) by_low_id_.resize(id + 1);
  Account*& account = IsLowId(id) ? by_low_id_[id] : by_other_id_[id];
  if (account == nullptr) account = &all_.emplace_back(Account{.id = id});
  return *account;
}

bool Accounts::IsExplicit(std::string_view group) const {
  return !std::ranges::contains(implicit_groups_, group);
}

void Accounts::Add(const UserRecord& user) {
  Account& account = Open(user.id);
  account.central_id = user.central_id;
  account.name = user.name;
  account.registered = user.registered;
  account.is_temporary = user.is_temporary;
  std::string packed;
  for (const std::string& group : user.groups) {
    // MediaWiki 1.39 lists every account that is not temporary in an implicit group of its own.
    if (IsExplicit(group) && group != "named") TextList::Append(packed, group);
  }
  account.groups = *lists_.insert(std::move(packed)).first;
}

TextList Accounts::Keep(const std::vector<std::string>& items) {
  std::string packed;
  for (const std::string& item : items) TextList::Append(packed, item);
  return TextList(*lists_.insert(std::move(packed)).first);
}

Account* Accounts::Meet(const Actor& actor, Timestamp time) {
  if (are_listed_ || actor.id == 0) return Find(actor.id);
  Account& account = Open(actor.id);
  if (!account.name.empty() && time < account.named_at) return &account;
  account.name = actor.name;
  account.named_at = time;
  // MediaWiki's default pattern is a tilde, the year and a serial number.
  account.is_temporary = actor.name.starts_with("~2");
  return &account;
}

TextList Accounts::GroupsAt(const Account& account, const Moment& moment,
                            std::string& packed) const {
  if (account.rights.empty()) return TextList(account.groups);
  const auto next = FirstChangeAfter(account.rights, moment);
  packed.clear();
  for (const Membership& member :
       next == account.rights.begin() ? next->old_groups : std::prev(next)->new_groups) {
    const bool has_run_out = member.expiry && *member.expiry <= moment.time;
    if (!has_run_out && IsExplicit(member.group)) TextList::Append(packed, member.group);
  }
  return TextList(packed);
}

// The account may have been read before one of its memberships ran out.
TextList Accounts::ListedGroups(const Account& account, Timestamp now, std::string& packed) {
  if (account.rights.empty()) return TextList(account.groups);
  const std::vector<Membership>& granted = account.rights.back().new_groups;
  packed.clear();
  for (const std::string_view group : TextList(account.groups)) {
    const auto member = std::ranges::find(granted, group, &Membership::group);
    const bool has_run_out = member != granted.end() && member->expiry && *member->expiry <= now;
    if (!has_run_out) TextList::Append(packed, group);
  }
  return TextList(packed);
}

PresentDay Accounts::PresentOf(const Account& account, Timestamp now, std::string& packed) const {
  const Moment last = {now - Timestamp::duration(1)};
  PresentDay present;
  present.user_text = are_listed_ ? std::string_view(account.name) : account.NameAt(last);
  present.user_groups =
      are_listed_ ? ListedGroups(account, now, packed) : GroupsAt(account, last, packed);
  present.user_is_bot_by = BotBy(present.user_text, present.user_groups);
  present.user_blocks = account.blocks;
  present.user_registration_timestamp = account.registered;
  present.user_creation_timestamp = account.creation_logged;
  if (account.first_edit < now) present.user_first_edit_timestamp = account.first_edit;
  return present;
}

void Accounts::SetActor(Row& row, const std::optional<Actor>& actor, const Moment& moment,
                        std::string& groups) const {
  const Account* account = actor ? Find(actor->id) : nullptr;
  const bool is_from_log = moment.log_id != 0;
  row.event_user_is_cross_wiki = false;
  if (row.event_entity != kEntityPage) row.event_user_is_bot_by_historical = TextList();
  // An entry may have been read before its actor's account was hidden.
  if (!actor || (is_from_log && actor->id != 0 && account == nullptr)) return;

  row.event_user_is_anonymous = actor->id == 0;
  if (actor->id != 0) row.event_user_id = actor->id;
  if (account == nullptr) {
    row.event_user_text_historical = actor->name;
    row.event_user_is_cross_wiki = actor->id == 0 && actor->name.contains('>');
    if (row.event_entity != kEntityPage) {
      row.event_user_is_bot_by_historical = BotBy(actor->name, std::nullopt);
    }
    if (is_from_log && (row.event_entity != kEntityPage || row.event_type != "create")) {
      row.event_user_is_temporary = false;
      row.event_user_is_permanent = false;
    }
    return;
  }
  if (account->central_id != 0) row.event_user_central_id = account->central_id;
  row.event_user_text_historical = account->NameAt(moment);
  row.event_user_is_temporary = account->is_temporary;
  row.event_user_is_permanent = !account->is_temporary;
  row.event_user_registration_timestamp = account->registered;
  row.event_user_groups_historical = GroupsAt(*account, moment, groups);
  row.event_user_is_bot_by_historical =
      BotBy(row.event_user_text_historical, row.event_user_groups_historical);
}

}  // namespace mwhist::model
