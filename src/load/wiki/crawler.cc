#include "load/wiki/crawler.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "model/log_entry.h"

namespace mwhist::load {
namespace {

using sources::ApiParameters;
using Table = CrawlFile::Table;

constexpr std::int32_t kUserNamespace = 2;

std::string ApiTime(Timestamp time) {
  return FormatTimestamp(std::chrono::floor<std::chrono::seconds>(time));
}

// `prefix` is the module's, such as `arv`.
ApiParameters ListOf(const std::string& module, const std::string& prefix, Period period) {
  ApiParameters parameters = {{"list", module}, {prefix + "dir", "older"}};
  if (period.until < kFarAhead) parameters[prefix + "start"] = ApiTime(period.until);
  if (period.from > Timestamp()) parameters[prefix + "end"] = ApiTime(period.from);
  return parameters;
}

bool HasTag(const model::RevisionRecord& revision, std::string_view tag) {
  return std::ranges::contains(revision.tags, tag);
}

// Whether all that changed is what a patch can say: the tags, or that its page was deleted.
bool IsPatch(const model::RevisionRecord& before, const model::RevisionRecord& now) {
  if (before.is_deleted && (!now.is_deleted || before.title != now.title)) return false;
  return (now.is_deleted || before.page_id == now.page_id) && before.hidden == now.hidden &&
         std::tie(before.time, before.parent_id, before.bytes, before.sha1, before.is_minor) ==
             std::tie(now.time, now.parent_id, now.bytes, now.sha1, now.is_minor) &&
         before.actor.transform([](const auto& actor) { return actor.id; }) ==
             now.actor.transform([](const auto& actor) { return actor.id; });
}

bool RewritesThePast(const model::LogRecord& entry) {
  return entry.type == "import" || entry.type == "merge" || entry.type == "renameuser" ||
         (entry.type == "delete" && (entry.action == "restore" || entry.action == "revision"));
}

}  // namespace

bool IsTaggedRevert(const model::RevisionRecord& revision) {
  return HasTag(revision, "mw-undo") || HasTag(revision, "mw-rollback") ||
         HasTag(revision, "mw-manual-revert");
}

void Crawler::Take(const sources::ApiAnswer& answer, bool follows_up) {
  for (const model::UserRecord& user : answer.users) {
    std::optional<model::UserRecord> before = file_.Put(user).before;
    if (!before) continue;
    before->groups = user.groups;
    if (*before != user) file_.MarkRewritten();
  }
  for (const model::RevisionRecord& revision : answer.revisions) {
    TakeRevision(revision, answer.now, follows_up);
  }
  for (const sources::PageInfo& page : answer.pages) file_.Put(page);
  for (const model::LogRecord& entry : answer.log) TakeEntry(entry, follows_up);
  for (const std::int64_t id : answer.recent_changes) {
    const std::optional<model::RevisionRecord> known = file_.Revision(id);
    if (known && !HasTag(*known, kRevertedTag)) AskRevision(id, Ask::kUnreadRevision);
  }
}

void Crawler::RequireSameTime(const auto& before, const auto& now) {
  if (!before || before->time == now.time) return;
  throw OtherHistory(
      fmt::format("{} has another history than when it was last read: was it restored from a "
                  "backup, or installed "
                  "anew? Nothing was published. To replace the rows that the table has of it, pass "
                  "--assume-complete; to keep them, sync it under another name with --wiki",
                  api_.Site().api_url));
}

// The public cannot see whether a deleted revision's comment is hidden, so it stays as last seen.
// That does not go for a suppression, which the client recognizes.
void Crawler::RecallComment(model::RevisionRecord& revision) {
  const std::optional<model::RevisionRecord> known = file_.Revision(revision.id);
  if (known && known->hidden.comment && known->hidden != model::kAllHidden) {
    revision.hidden.comment = true;
  }
}

void Crawler::ForgetHiddenComment(std::int64_t revision_id) {
  std::optional<model::RevisionRecord> known = file_.Revision(revision_id);
  if (!known || !std::exchange(known->hidden.comment, false)) return;
  file_.Put(*known, known->seen_on_page);
}

void Crawler::TakeRevision(model::RevisionRecord revision, Timestamp now, bool follows_up) {
  if (revision.is_deleted && !api_.Site().shows_deleted_history) RecallComment(revision);
  const auto [before, is_news] = file_.Put(revision, now);
  RequireSameTime(before, revision);
  if (!is_news) return;
  if (before ? !IsPatch(*before, revision) : revision.hidden.any()) file_.MarkRewritten();
  if (!follows_up) return;
  AskActor(revision.actor);
  const std::int64_t parent_id = revision.parent_id.value_or(0);
  if (parent_id == 0 || revision.is_deleted) return;
  // A revert may reach back over several revisions, so this goes on while each has gained the tag.
  const bool may_be_reverted =
      before ? HasTag(revision, kRevertedTag) && !HasTag(*before, kRevertedTag)
             : HasTag(revision, kRevertedTag) || IsTaggedRevert(revision);
  if (may_be_reverted || (!scope_.periods && !file_.Has(Table::kRevisions, parent_id))) {
    AskRevision(parent_id, Ask::kUnreadRevision);
  }
}

void Crawler::TakeEntry(const model::LogRecord& entry, bool follows_up) {
  const auto [before, is_news] = file_.Put(entry);
  RequireSameTime(before, entry);
  if (before ? is_news : RewritesThePast(entry)) file_.MarkRewritten();
  if (before || !follows_up || !entry.title) return;
  // No request finds a log entry by its id, or the revisions that once had a tag.
  if ((entry.type == "delete" && entry.action == "event") ||
      (entry.type == "managetags" && entry.action == "delete")) {
    file_.SetNote("recheck", "due");
  }
  FollowUpAccount(entry);
  if (entry.type == "delete" && entry.action.starts_with("delete")) FollowUpDeletion(entry);
  const auto holds_it = [&](Period period) { return period.Holds(entry.time); };
  if (!scope_.periods || std::ranges::any_of(*scope_.periods, holds_it)) FollowUpPage(entry);
}

bool Crawler::TakeCallForRecheck() {
  const bool is_due = !file_.Note("recheck").empty();
  file_.SetNote("recheck", "");
  return is_due;
}

void Crawler::FollowUpAccount(const model::LogRecord& entry) {
  const std::string name = AccountOf(entry);
  if (name.empty()) return;
  AskActor(entry.actor);
  if (entry.user_id != 0) {
    file_.Enqueue(Ask::kUser, std::to_string(entry.user_id));
  } else {
    file_.Enqueue(Ask::kUserNamed, name);
  }
  if (entry.type != "renameuser" || scope_.periods) return;
  // MediaWiki has given the account's earlier entries the new name.
  AskList({{"list", "logevents"}, {"letitle", api_.FullTitle({kUserNamespace, name})}});
}

void Crawler::FollowUpDeletion(const model::LogRecord& entry) {
  if (!scope_.wants_deleted_revisions || !entry.title) return;
  if (api_.Site().shows_deleted_revisions) {
    return file_.Enqueue(Ask::kDeletedUnder, api_.FullTitle(*entry.title));
  }
  for (const std::int64_t id : file_.LiveRevisionsOf(entry.page_id)) {
    std::optional<model::RevisionRecord> revision = file_.Revision(id);
    if (!revision || revision->seen_on_page > entry.time) continue;
    revision->is_deleted = true;
    file_.Put(*revision, entry.time);
  }
}

void Crawler::FollowUpPage(const model::LogRecord& entry) {
  if (!entry.title) return;
  AskActor(entry.actor);
  for (const std::int64_t id : entry.revision_ids) {
    if (entry.hides_comments == false) ForgetHiddenComment(id);
    AskRevision(id);
  }
  // Either leaves a revision. With none in the hole, its page is deleted, and maybe suppressed.
  if ((entry.type == "create" || entry.type == "move") && scope_.periods &&
      scope_.wants_deleted_revisions && file_.LiveRevisionsOf(entry.page_id).empty()) {
    file_.Enqueue(Ask::kDeletedUnder, api_.FullTitle(entry.target.value_or(*entry.title)));
  }
  if (entry.type == "tag" && entry.revision_id != 0) AskRevision(entry.revision_id);
  if (entry.type == "delete" && entry.action == "restore") {
    AskHistory(*entry.title);
    // It may have been moved since.
    if (entry.page_id == 0) return;
    AskList({{"prop", "revisions|info"},
             {"pageids", std::to_string(entry.page_id)},
             {"rvlimit", "max"}});
  } else if (entry.type == "merge") {
    for (const std::int64_t id : file_.LiveRevisionsOf(entry.page_id)) AskRevision(id);
    if (entry.target) AskHistory(*entry.target);
  }
}

void Crawler::AskActor(const std::optional<model::Actor>& actor) {
  if (actor && actor->id != 0 && !file_.Has(Table::kUsers, actor->id)) {
    file_.Enqueue(Ask::kUser, std::to_string(actor->id));
  }
}

void Crawler::AskHistory(const model::Title& title) {
  AskList({{"prop", "revisions|info"}, {"titles", api_.FullTitle(title)}, {"rvlimit", "max"}});
}

void Crawler::AskList(const ApiParameters& parameters) {
  file_.Enqueue(Ask::kList, nlohmann::json(parameters).dump());
}

void Crawler::AskRevisions(Period period) {
  AskList(sources::WithPageInfo(ListOf("allrevisions", "arv", period)));
}

void Crawler::AskLog(Period period) { AskList(ListOf("logevents", "le", period)); }

void Crawler::AskRevision(std::int64_t id, Ask kind) { file_.Enqueue(kind, std::to_string(id)); }

void Crawler::AskUnflaggedPages() {
  for (const std::int64_t id : file_.UnflaggedPages())
    file_.Enqueue(Ask::kPage, std::to_string(id));
}

bool Crawler::ReachesKnown(Table table, const auto& records) {
  if (!last_read_ || records.empty()) return false;
  const auto& oldest = *std::ranges::min_element(
      records, {}, [](const auto& record) { return std::pair(record.time, record.id); });
  return oldest.time < *last_read_ - kLongestCommit ||
         (oldest.time <= *last_read_ && file_.Has(table, oldest.id));
}

Timestamp Crawler::ReadNewest(Timestamp last_read) {
  last_read_ = last_read;
  const sources::ApiAnswer answer =
      api_.Query(sources::WithPageInfo({{"list", "allrevisions|logevents|recentchanges"},
                                        {"arvdir", "older"},
                                        {"ledir", "older"},
                                        {"rctag", std::string(kRevertedTag)}}));
  const auto go_on = [&](const std::string& module, const std::string& prefix) {
    const auto next = answer.continuation.find(prefix + "continue");
    if (next == answer.continuation.end()) return;
    ApiParameters rest = ListOf(module, prefix, {.from = last_read - kLongestCommit});
    rest.insert(*next);
    AskList(module == "allrevisions" ? sources::WithPageInfo(rest) : rest);
  };
  if (!ReachesKnown(Table::kRevisions, answer.revisions)) go_on("allrevisions", "arv");
  if (!ReachesKnown(Table::kLog, answer.log)) go_on("logevents", "le");
  Take(answer);
  AskVanished(answer);
  return answer.now;
}

// Most suppressed pages are new ones, which are then missing from among the newest revisions.
void Crawler::AskVanished(const sources::ApiAnswer& newest) {
  Timestamp oldest = kLongAgo;
  if (newest.continuation.contains("arvcontinue") && !newest.revisions.empty()) {
    oldest = std::ranges::min(newest.revisions, {}, &model::RevisionRecord::time).time;
  }
  for (const std::int64_t id : file_.LiveUnreadAfter(oldest, api_.Site().rows_per_request)) {
    AskRevision(id, Ask::kUnreadRevision);
  }
}

// Leaves in `subjects` those that it asks about.
ApiParameters Crawler::RequestFor(Ask kind, std::vector<std::string>& subjects) {
  std::erase_if(subjects, [&](const std::string& subject) {
    const std::int64_t id = ParseNumber<std::int64_t>(subject).value_or(0);
    return (kind == Ask::kUnreadRevision && file_.PollOf(id) == file_.poll()) ||
           (kind == Ask::kUser && file_.Has(Table::kUsers, id));
  });
  const std::string all = kind == Ask::kList ? subjects.front() : sources::JoinApiValues(subjects);
  switch (kind) {
    case Ask::kList:
      return nlohmann::json::parse(all).get<ApiParameters>();
    case Ask::kDeletedUnder:
      // Of any date: old ones may have been imported, tagged or hidden before the deletion.
      return {{"prop", "deletedrevisions"}, {"titles", all}};
    case Ask::kRevision:
    case Ask::kUnreadRevision:
      return {{"prop", "revisions|info"}, {"revids", all}};
    case Ask::kPage:
      return {{"prop", "info"}, {"pageids", all}};
    case Ask::kUserNamed:
      return {{"list", "users"}, {"ususers", all}};
    case Ask::kUser:
      break;
  }
  return {{"list", "users"}, {"ususerids", all}};
}

// Only an administrator may ask for a deleted revision by its id.
void Crawler::LookAmongDeleted(std::span<const std::string> ids, const sources::ApiAnswer& answer) {
  for (const std::string& text : ids) {
    const std::int64_t id = ParseNumber<std::int64_t>(text).value_or(0);
    if (std::ranges::contains(answer.revisions, id, &model::RevisionRecord::id)) continue;
    if (const std::optional<model::RevisionRecord> known = file_.Revision(id)) {
      file_.Enqueue(Ask::kDeletedUnder, api_.FullTitle(known->title));
    }
  }
}

void Crawler::AskAll(const std::function<void()>& on_request) {
  file_.Commit();
  while (auto next = file_.Dequeue(api_.Site().ids_per_request)) {
    auto& [kind, subjects] = *next;
    ApiParameters parameters = RequestFor(kind, subjects);
    if (subjects.empty()) continue;
    const sources::ApiAnswer answer = api_.Query(parameters);
    const bool is_caught_up =
        (parameters.contains("arvend") && ReachesKnown(Table::kRevisions, answer.revisions)) ||
        (parameters.contains("leend") && ReachesKnown(Table::kLog, answer.log));
    Take(answer);
    if (kind == Ask::kRevision || kind == Ask::kUnreadRevision) LookAmongDeleted(subjects, answer);
    if (!answer.continuation.empty() && !is_caught_up) {
      for (const auto& [name, value] : answer.continuation) parameters[name] = value;
      AskList(parameters);
    }
    file_.Commit();
    if (on_request) on_request();
  }
  file_.Commit();
}

}  // namespace mwhist::load
