#include "model/rebuild/user_log.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "model/bot_rule.h"
#include "model/rebuild/record_sorter.h"

namespace mwhist::model {
namespace {

// The type of the entry's user row. Empty if it has none.
std::string_view UserRowType(const LogRecord& entry) {
  if (!entry.title) return {};
  if (entry.type == "newusers") return "create";
  if (entry.type == "renameuser" && !entry.new_name.empty()) return "rename";
  if (entry.type == "rights" && (entry.action == "rights" || entry.action == "autopromote")) {
    return "altergroups";
  }
  return entry.type == "block" ? "alterblocks" : "";
}

std::string NameInTitle(const LogRecord& entry) {
  std::string name = entry.title->text;
  std::ranges::replace(name, '_', ' ');
  return name;
}

Account::Creator CreatorOf(const LogRecord& entry) {
  using enum Account::Creator;
  if (entry.action == "create" || entry.action == "newusers") return kSelf;
  if (entry.action == "autocreate") return kSystem;
  return entry.action == "create2" || entry.action == "byemail" ? kPeer : kUnknown;
}

// Who has which name, while the log is walked backwards.
class NameHolders {
 public:
  explicit NameHolders(Accounts& accounts) {
    for (Account& account : accounts.all()) today_[account.name] = &account;
  }

  // A rename rewrites the titles of older entries, but an entry may have been read before that.
  Account* OfTitle(const std::string& name, Timestamp time) const {
    Account* const today = Today(name);
    const auto former = former_.find(name);
    const bool is_too_new = today == nullptr || today->registered > time;
    return is_too_new && former != former_.end() ? former->second : today;
  }

  Account* UndoRename(const std::string& old_name, const std::string& new_name) {
    Account*& holder = then_.try_emplace(new_name, Today(new_name)).first->second;
    Account* const renamed = std::exchange(holder, nullptr);
    then_[old_name] = renamed;
    if (renamed != nullptr) former_[old_name] = renamed;
    return renamed;
  }

 private:
  Account* Today(std::string_view name) const {
    const auto found = today_.find(name);
    return found == today_.end() ? nullptr : found->second;
  }

  std::unordered_map<std::string_view, Account*> today_;
  std::unordered_map<std::string, Account*> then_;    // Where it differs from today.
  std::unordered_map<std::string, Account*> former_;  // Who gave a name up next.
};

}  // namespace

void UserLog::Add(const LogRecord& entry, std::string_view encoded) {
  has_entries_ = true;
  if (entry.actor) accounts_.Meet(*entry.actor, entry.time);
  if (entry.type == "create" || entry.type == "move") {
    last_revision_id_ = std::max(last_revision_id_, entry.revision_id);
  }
  const std::string_view type = UserRowType(entry);
  if (type.empty()) return;
  if (type == "create") accounts_.Meet({entry.user_id, NameInTitle(entry)}, entry.time);
  newest_first_.Add({0, entry.time, entry.id, last_revision_id_}, encoded);
}

// Of an account whose last block entry this is.
std::optional<TextList> UserLog::BlocksAfter(const LogRecord& entry, Timestamp now) {
  if (entry.action == "unblock" || (entry.until && *entry.until <= now)) return TextList();
  if (!entry.block_flags) return std::nullopt;
  return accounts_.Keep(*entry.block_flags);
}

void UserLog::Resolve(Timestamp now) {
  NameHolders holders(accounts_);
  Drain(newest_first_, [&](Order order, std::string_view encoded) {
    auto entry = DecodeRecord<LogRecord>(encoded);
    const std::string_view type = UserRowType(entry);
    const AccountChange when = {entry.time, entry.id, order.last_revision_id};
    if (type == "rename" && entry.old_name.empty()) entry.old_name = NameInTitle(entry);
    Account* account = type == "rename"     ? holders.UndoRename(entry.old_name, entry.new_name)
                       : entry.user_id != 0 ? accounts_.Find(entry.user_id)
                                            : holders.OfTitle(NameInTitle(entry), entry.time);
    if (account == nullptr) return;
    if (type == "rename") {
      account->renames.push_back({when, std::move(entry.old_name)});
    } else if (type == "altergroups") {
      account->rights.push_back({when, std::move(entry.old_groups), std::move(entry.new_groups)});
    } else if (type == "create") {
      account->creation_log_id = entry.id;
      account->creation_logged = entry.time;
      account->creator = CreatorOf(entry);
      if (!accounts_.are_listed()) account->registered = entry.time;
    } else if (entry.time < now && !std::exchange(account->has_block_entry, true)) {
      account->blocks = BlocksAfter(entry, now);
    }
    order.user_id = account->id;
    by_account_.Add(order, encoded);
  });
  for (Account& account : accounts_.all()) {
    std::ranges::reverse(account.renames);
    std::ranges::reverse(account.rights);
  }
}

void UserLog::WriteRows(const RowOutput& out) {
  const Account* blocked = nullptr;
  Timestamp block_end;
  const auto end_block = [&](Timestamp by) {
    if (block_end <= by) WriteRow(out, *blocked, "alterblocks", std::nullopt, {block_end});
    blocked = nullptr;
  };
  Drain(by_account_, [&](const Order& order, std::string_view encoded) {
    const auto entry = DecodeRecord<LogRecord>(encoded);
    const Account& account = *accounts_.Find(order.user_id);
    const std::string_view type = UserRowType(entry);
    Moment moment = {entry.time, entry.id};
    if (blocked != nullptr && blocked != &account) end_block(out.settings.now);
    if (type == "alterblocks") {
      if (blocked != nullptr) end_block(std::min(entry.time, out.settings.now));
      if (entry.action != "unblock" && entry.until > entry.time) blocked = &account;
      block_end = entry.until.value_or(entry.time);
    } else if (type == "create") {
      if (entry.id != account.creation_log_id) return;
      moment.time = std::min(entry.time, account.registered.value_or(entry.time));
    }
    WriteRow(out, account, type, entry.actor, moment);
  });
  if (blocked != nullptr) end_block(out.settings.now);

  for (const Account& account : accounts_.all()) {
    const auto created =
        account.registered || out.settings.since ? account.registered : account.first_edit;
    if (account.creation_log_id == 0 && created) {
      WriteRow(out, account, "create", std::nullopt, {*created});
    }
  }
}

void UserLog::WriteRow(const RowOutput& out, const Account& account, std::string_view type,
                       const std::optional<Actor>& actor, const Moment& moment) {
  if (!out.Covers(moment.time)) return;
  RebuiltRow made = out.NewRow(kEntityUser, type, moment.time);
  made.log_id = moment.log_id;
  Row& row = made.row;
  accounts_.SetActor(row, actor, moment, actor_groups_);
  row.user_id = account.id;
  if (account.central_id != 0) row.user_central_id = account.central_id;
  const bool is_creation = type == "create";
  row.user_text_historical = account.NameAt(is_creation ? Moment{Timestamp::min()} : moment);
  row.user_groups_historical =
      is_creation ? TextList() : accounts_.GroupsAt(account, moment, groups_);
  row.user_is_bot_by_historical = BotBy(row.user_text_historical, row.user_groups_historical);
  if (is_creation && row.event_user_id == account.id) {
    row.event_user_groups_historical = row.user_groups_historical;
    row.event_user_is_bot_by_historical = row.user_is_bot_by_historical;
  }
  row.user_is_anonymous = false;
  row.user_is_temporary = account.is_temporary;
  row.user_is_permanent = !account.is_temporary;
  // A window does not have the creation entry of an older account.
  if (account.creation_log_id != 0 || out.Covers(account.registered.value_or(Timestamp::min()))) {
    row.user_is_created_by_self = account.creator == Account::Creator::kSelf;
    row.user_is_created_by_system = account.creator == Account::Creator::kSystem;
    row.user_is_created_by_peer = account.creator == Account::Creator::kPeer;
  }
  // A window lacks an account's earlier entries and edits, and a dump may lack the log.
  if (!out.settings.since && (accounts_.are_listed() || has_entries_)) {
    made.present = accounts_.PresentOf(account, out.settings.now, present_groups_);
  }
  out.Take(made);
}

}  // namespace mwhist::model
