#pragma once

// A small wiki that does as MediaWiki does, and shows itself as its API or a dump would.

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/derive.h"
#include "model/rebuild/rebuild.h"
#include "model/row_codec.h"
#include "support/temp_dir.h"

namespace mwhist::model {

struct Records {
  std::vector<RevisionRecord> revisions;
  std::vector<LogRecord> log;
  std::vector<UserRecord> users;
};

// What a rebuild gave, in a set order.
class Rebuilt {
 public:
  Rebuilt(const Records& records, Timestamp now, std::optional<Timestamp> since = {},
          std::int64_t memory_bytes = 1 << 24, int workers = 1) {
    const testing::TempDir scratch;
    Rebuild rebuild(
        {"testwiki", {0}, kImplicitGroups, now, since, {memory_bytes, scratch.path()}, workers});
    for (const auto& revision : records.revisions) rebuild.Add(revision);
    for (const auto& entry : records.log) rebuild.Add(entry);
    for (const auto& user : records.users) rebuild.Add(user);
    std::multimap<std::pair<Timestamp, std::int64_t>, std::string> by_time;
    std::mutex mutex;
    rebuild.Finish([&](int /*worker*/, const RebuiltRow& made) {
      const std::scoped_lock lock(mutex);
      const auto order = std::pair(*made.row.event_timestamp, made.log_id);
      EncodeRow(made.row, by_time.emplace(order, "")->second);
      KeepPresent(made);
    });
    for (const auto& [order, bytes] : by_time) encoded_.push_back(bytes);
  }

  std::multiset<std::string> encoded() const { return {encoded_.begin(), encoded_.end()}; }

  // Oldest first.
  std::vector<Row> Rows(std::string_view entity, std::string_view type = "") const {
    std::vector<Row> rows;
    for (const std::string& bytes : encoded_) {
      const Row row = DecodeRow(bytes);
      if (row.event_entity == entity && (type.empty() || row.event_type == type))
        rows.push_back(row);
    }
    return rows;
  }

  Row Revision(std::int64_t id) const {
    const std::vector<Row> rows = Rows(kEntityRevision);
    const auto found = std::ranges::find(rows, id, &Row::revision_id);
    return found == rows.end() ? Row() : *found;
  }

  // Such as `move 1 B`, with `?` for NULL.
  std::vector<std::string> PageRows() const {
    std::vector<std::string> lines;
    for (const Row& row : Rows(kEntityPage)) {
      lines.push_back(fmt::format("{} {} {}", *row.event_type,
                                  row.page_id ? std::to_string(*row.page_id) : "?",
                                  row.page_title_historical.value_or("?")));
    }
    return lines;
  }

  // The flags on a page's rows, with 0 for the rows that have no page id.
  std::set<std::optional<bool>> RedirectFlags(std::int64_t page_id) const {
    return redirect_flags_.at(page_id);
  }
  // What a user's rows say of the present: `NewBot groups=bot bot=name,group blocks=?`.
  std::set<std::string> Present(std::int64_t user_id) const { return present_.at(user_id); }
  // The registration, creation and first edit on a user's rows.
  using Times = std::array<std::optional<Timestamp>, 3>;
  std::set<Times> PresentTimes(std::int64_t user_id) const { return times_.at(user_id); }

 private:
  void KeepPresent(const RebuiltRow& made) {
    const PresentDay& present = made.present;
    if (!made.row.user_id) {
      redirect_flags_[made.row.page_id.value_or(0)].insert(present.page_is_redirect);
      return;
    }
    const auto spelt = [](const std::optional<TextList>& list) {
      return list ? fmt::to_string(fmt::join(*list, ",")) : "?";
    };
    present_[*made.row.user_id].insert(fmt::format(
        "{} groups={} bot={} blocks={}", present.user_text.value_or("?"),
        spelt(present.user_groups), spelt(present.user_is_bot_by), spelt(present.user_blocks)));
    times_[*made.row.user_id].insert({present.user_registration_timestamp,
                                      present.user_creation_timestamp,
                                      present.user_first_edit_timestamp});
  }

  std::vector<std::string> encoded_;
  std::map<std::int64_t, std::set<std::optional<bool>>> redirect_flags_;
  std::map<std::int64_t, std::set<std::string>> present_;
  std::map<std::int64_t, std::set<Times>> times_;
};

// Each action takes `step`, and is by the account `by`. Titles are in the main namespace.
class RecordedWiki {
 public:
  RecordedWiki() { Register("Admin"); }

  Timestamp now = *ParseTimestamp("2026-03-01T00:00:00Z");
  std::chrono::seconds step{60};
  std::int64_t by = 1;
  Records database;  // Here, deleted revisions have the page that they were deleted from.

  RevisionRecord& At(std::int64_t id) { return database.revisions.at(id - 1); }
  bool Has(const std::string& title) const { return pages_.contains(title); }
  std::vector<std::int64_t> Under(const std::string& title, bool deleted) const {
    std::vector<std::int64_t> ids;
    for (const RevisionRecord& revision : database.revisions) {
      if (revision.title.text == title && revision.is_deleted == deleted)
        ids.push_back(revision.id);
    }
    std::ranges::stable_sort(ids, {}, [&](auto id) { return database.revisions[id - 1].time; });
    return ids;
  }

  std::int64_t Edit(const std::string& title, const std::string& text = "") {
    now += step;
    const bool is_new = !Has(title);
    const std::int64_t id = Save(title, text);
    if (is_new) Log("create", "create", title).revision_id = id;
    return id;
  }

  // As importDump does it, with no entry.
  std::int64_t Import(const std::string& title, std::chrono::days age) {
    const std::int64_t id = Save(title, "");
    At(id).time -= age;
    At(id).parent_id = 0;
    At(id).actor = Actor{0, "en>Guest"};
    return id;
  }

  // Returns the revision that it leaves on the page.
  std::int64_t Move(const std::string& from, const std::string& to, bool redirect = true) {
    now += step;
    LogRecord& entry = Log("move", "move", from);
    const std::vector<std::int64_t> ids = Under(from, false);
    for (const std::int64_t id : ids) At(id).title.text = to;
    pages_[to] = pages_.extract(from).mapped();
    entry.revision_id = Save(to, At(ids.back()).sha1);
    At(entry.revision_id).is_minor = true;
    entry.target = Title{0, to};
    entry.leaves_redirect = redirect;
    if (redirect) Save(from, "");
    return entry.revision_id;
  }

  void Delete(const std::string& title) {
    now += step;
    Log("delete", "delete", title);
    for (const std::int64_t id : Under(title, false)) At(id).is_deleted = true;
    pages_.erase(title);
  }

  void Suppress(const std::string& title) {
    for (const std::int64_t id : Under(title, false)) At(id).hidden = {true, true, true};
    Delete(title);
    database.log.pop_back();
  }

  // All of the title's deleted revisions, or those given, from the oldest on.
  void Restore(const std::string& title, std::vector<std::int64_t> ids = {}) {
    now += step;
    if (ids.empty()) ids = Under(title, true);
    const std::int64_t old = At(ids.back()).page_id;
    const bool is_taken =
        std::ranges::any_of(pages_, [&](auto& page) { return page.second == old; });
    if (!Has(title)) pages_[title] = is_taken ? ++last_page_ : old;
    for (const std::int64_t id : ids) {
      At(id).is_deleted = false;
      At(id).page_id = pages_[title];
    }
    Log("delete", "restore", title).restored_count = std::ssize(ids);
  }

  void Merge(const std::string& from, const std::string& to, std::int64_t last) {
    now += step;
    for (const std::int64_t id : Under(from, false)) {
      if (At(id).time > At(last).time) break;
      At(id).title.text = to;
      At(id).page_id = pages_[to];
    }
    LogRecord& entry = Log("merge", "merge", from);
    entry.target = Title{0, to};
    entry.until = At(last).time;
  }

  std::int64_t Register(const std::string& name) {
    now += step;
    const std::int64_t id = std::ssize(database.users) + 1;
    database.users.push_back({id, 100 + id, name, now, {"*", "user"}});
    LogRecord& entry = LogOn(id, "newusers", "create");
    entry.actor = Actor{id, name};
    entry.user_id = id;
    return id;
  }

  void Rename(std::int64_t id, const std::string& name) {
    now += step;
    const std::string old = database.users[id - 1].name;
    for (LogRecord& entry : database.log) {
      if (entry.actor && entry.actor->id == id) entry.actor->name = name;
      if (entry.type != "renameuser" && entry.title == Title{2, old}) entry.title->text = name;
    }
    for (RevisionRecord& revision : database.revisions) {
      if (revision.actor->id == id) revision.actor->name = name;
    }
    LogRecord& entry = LogOn(id, "renameuser", "renameuser");
    entry.old_name = old;
    entry.new_name = database.users[id - 1].name = name;
  }

  void SetGroups(std::int64_t id, const std::vector<Membership>& groups) {
    now += step;
    LogRecord& entry = LogOn(id, "rights", "rights");
    std::vector<std::string>& today = database.users[id - 1].groups;
    for (const std::string& group : today) entry.old_groups.push_back({group});
    entry.new_groups = groups;
    today.clear();
    for (const Membership& member : groups) today.push_back(member.group);
  }

  void Block(std::int64_t id, const std::string& action,
             std::optional<std::chrono::hours> lasting = {},
             std::optional<std::vector<std::string>> flags = {}) {
    now += step;
    LogRecord& entry = LogOn(id, "block", action);
    entry.until = lasting.transform([&](auto hours) { return now + hours; });
    entry.block_flags = std::move(flags);
  }

  // MediaWiki 1.39 names no revisions in its log.
  Records Api(bool names_revisions = true) const {
    Records shown = database;
    for (RevisionRecord& revision : shown.revisions) {
      if (revision.is_deleted) revision.page_id = 0;
    }
    for (LogRecord& entry : shown.log) {
      if (!names_revisions) entry.revision_id = 0;
    }
    return shown;
  }

  Records Dump() const {
    Records shown = Api(false);
    std::erase_if(shown.revisions, [](const auto& revision) { return revision.is_deleted; });
    for (LogRecord& entry : shown.log) entry.page_id = 0;
    shown.users.clear();
    return shown;
  }

  Rebuilt FromApi() const { return {Api(), now}; }

 private:
  Actor Performer() const { return {by, database.users[by - 1].name}; }

  std::int64_t Save(const std::string& title, std::string text) {
    const std::int64_t id = std::ssize(database.revisions) + 1;
    if (text.empty()) text = "text " + std::to_string(id);
    const std::vector<std::int64_t> earlier = Under(title, false);
    if (!Has(title)) pages_[title] = ++last_page_;
    database.revisions.push_back({.id = id,
                                  .parent_id = earlier.empty() ? 0 : earlier.back(),
                                  .time = now,
                                  .page_id = pages_[title],
                                  .title = {0, title},
                                  .actor = Performer(),
                                  .bytes = std::ssize(text),
                                  .sha1 = text});
    return id;
  }

  LogRecord& Log(const std::string& type, const std::string& action, const std::string& title) {
    return database.log.emplace_back(++last_entry_, now, type, action, Performer(), Title{0, title},
                                     Has(title) ? pages_[title] : 0);
  }

  LogRecord& LogOn(std::int64_t user, const std::string& type, const std::string& action) {
    LogRecord& entry = Log(type, action, database.users[user - 1].name);
    entry.title->namespace_id = 2;
    return entry;
  }

  std::map<std::string, std::int64_t> pages_;
  std::int64_t last_page_ = 0;
  std::int64_t last_entry_ = 0;
};

}  // namespace mwhist::model
