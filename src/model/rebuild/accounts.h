#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/rebuild/records.h"
#include "model/row.h"
#include "model/state.h"

namespace mwhist::model {

// When a revision or a log entry was made. Its id orders it within the second.
struct Moment {
  Timestamp time;
  std::int64_t log_id = 0;
  std::int64_t revision_id = 0;
};

// When an account's name or groups changed.
struct AccountChange {
  Timestamp time;
  std::int64_t log_id = 0;
  std::int64_t last_revision_id = 0;  // The last that the log shows to have come before it.

  // In its own second, whatever is not known to be earlier counts as later.
  bool IsAfter(const Moment& moment) const;
};

struct Account {
  enum class Creator : std::uint8_t { kUnknown, kSelf, kSystem, kPeer };
  struct Rename {
    AccountChange when;
    std::string old_name;
  };
  struct Rights {
    AccountChange when;
    std::vector<Membership> old_groups;
    std::vector<Membership> new_groups;
  };

  std::int64_t id = 0;
  std::int64_t central_id = 0;
  std::string name;         // Today's.
  std::string_view groups;  // Today's explicit ones, packed.
  std::optional<Timestamp> registered;
  std::optional<Timestamp> creation_logged;
  std::optional<Timestamp> first_edit;
  std::optional<TextList> blocks = TextList();  // The flags of today's block. Unset if unknown.
  Timestamp named_at;               // When an actor last had this name, if the source has no users.
  std::int64_t revision_count = 0;  // So far.
  std::int64_t creation_log_id = 0;
  Creator creator = Creator::kUnknown;
  bool is_temporary = false;
  bool has_block_entry = false;
  std::vector<Rename> renames;  // Oldest first.
  std::vector<Rights> rights;   // Oldest first.

  std::string_view NameAt(const Moment& moment) const;
};

// A wiki's accounts, held in memory.
class Accounts {
 public:
  // With `are_listed`, the accounts are those given to Add. Otherwise they are those given to Meet.
  Accounts(std::vector<std::string> implicit_groups, bool are_listed);

  void Add(const UserRecord& user);
  // Returns the actor's account, if there is one.
  Account* Meet(const Actor& actor, Timestamp time);

  // The list lives as long as this object.
  TextList Keep(const std::vector<std::string>& items);

  bool are_listed() const { return are_listed_; }
  std::deque<Account>& all() { return all_; }
  Account* Find(std::int64_t id) const;

  // The list lives in `packed`, or as long as this object.
  TextList GroupsAt(const Account& account, const Moment& moment, std::string& packed) const;
  // The user columns as they were just before `now`. Its groups live as those of GroupsAt do.
  PresentDay PresentOf(const Account& account, Timestamp now, std::string& packed) const;
  // Fills the `event_user_` columns but for the count, in a row whose entity is set. Their text
  // lives no longer than `actor` and `groups`.
  void SetActor(Row& row, const std::optional<Actor>& actor, const Moment& moment,
                std::string& groups) const;

 private:
  Account& Open(std::int64_t id);
  bool IsExplicit(std::string_view group) const;
  static TextList ListedGroups(const Account& account, Timestamp now, std::string& packed);

  std::vector<std::string> implicit_groups_;
  bool are_listed_;
  std::deque<Account> all_;
  // Most wikis number their accounts from 1 on, and each revision looks one up.
  std::vector<Account*> by_low_id_;
  std::unordered_map<std::int64_t, Account*> by_other_id_;
  std::set<std::string> lists_;  // Packed. Many accounts have the same.
};

}  // namespace mwhist::model
