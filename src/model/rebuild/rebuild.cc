#include "model/rebuild/rebuild.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "model/rebuild/accounts.h"
#include "model/rebuild/page_finder.h"
#include "model/rebuild/page_rows.h"
#include "model/rebuild/record_sorter.h"
#include "model/rebuild/user_log.h"

namespace mwhist::model {
namespace {

// Three here, eight in PageFinder, seven in PageRows and two in UserLog.
constexpr std::int64_t kRebuildSorters = 20;

// The tags that the log shows to have been given by hand.
class LoggedTags {
 public:
  // Requires entries from the oldest on.
  void Apply(const LogRecord& entry) {
    if (entry.type != "tag") return;
    std::vector<std::int64_t> ids = entry.revision_ids;
    if (entry.revision_id != 0) ids.push_back(entry.revision_id);
    for (const std::int64_t id : ids) {
      tags_[id].insert(entry.tags_added.begin(), entry.tags_added.end());
      for (const std::string& tag : entry.tags_removed) tags_[id].erase(tag);
    }
  }

  // Says whether the revision changed.
  bool AddTo(RevisionRecord& revision) const {
    const auto found = tags_.find(revision.id);
    if (found == tags_.end() || !revision.tags.empty()) return false;
    revision.tags.assign(found->second.begin(), found->second.end());
    return true;
  }

 private:
  std::unordered_map<std::int64_t, std::set<std::string>> tags_;
};

// The public cannot see that a deleted revision's comment is hidden, but the log says so.
class LoggedHiddenComments {
 public:
  // Requires entries from the oldest on.
  void Apply(const LogRecord& entry) {
    if (!entry.hides_comments) return;
    for (const std::int64_t id : entry.revision_ids) {
      *entry.hides_comments ? void(ids_.insert(id)) : void(ids_.erase(id));
    }
  }

  // Says whether the revision changed.
  bool AddTo(RevisionRecord& revision) const {
    return revision.is_deleted && ids_.contains(revision.id) &&
           !std::exchange(revision.hidden.comment, true);
  }

 private:
  std::unordered_set<std::int64_t> ids_;
};

PlacedRevision Place(const RevisionRecord& revision) {
  const bool shows_text = !revision.hidden.text;
  return {
      .page = revision.page_id,
      .time = revision.time,
      .id = revision.id,
      .parent_id = revision.parent_id.value_or(GroupRevision::kUnknownParent),
      .content = shows_text && !revision.sha1.empty() ? DigestOf(revision.sha1) : kUnknownContent,
      .bytes = shows_text ? revision.bytes.value_or(kUnknownBytes) : kUnknownBytes,
      .is_deleted = revision.is_deleted,
      // Only administrators can see whether a deleted revision hides its comment too.
      .is_suppressed = revision.is_deleted && revision.hidden.text && revision.hidden.user,
      .page_is_redirect = revision.page_is_redirect};
}

}  // namespace

class Rebuild::Work {
 public:
  explicit Work(RebuildSettings settings)
      : settings_(std::move(settings)),
        share_{settings_.space.memory_bytes / kRebuildSorters, settings_.space.scratch_dir},
        revisions_(share_),
        log_(share_),
        users_(share_),
        page_rows_(share_, settings_.workers),
        finder_(share_, !settings_.since, page_rows_) {}

  // Where copies differ, the one that hides more wins.
  void Add(const RevisionRecord& revision) {
    const Hidden& hidden = revision.hidden;
    if (hidden.user && revision.actor) {
      RevisionRecord blanked = revision;
      blanked.actor.reset();
      return Add(blanked);
    }
    if (revision.is_deleted) finder_.ExpectDeleted(revision.title);
    revisions_.Add(revision, revision.time,
                   std::ranges::count(std::array{hidden.text, hidden.comment, hidden.user}, true));
  }
  void Add(const LogRecord& entry) {
    log_.Add(entry, entry.time, (entry.actor ? 0 : 1) + (entry.title ? 0 : 2));
  }
  void Add(const UserRecord& user) {
    has_users_ = true;
    users_.Add(user, Timestamp(), 0);
  }

  void Finish(const TakeRow& take) {
    const bool is_dump = !has_users_ && !settings_.since;
    Accounts accounts(settings_.implicit_groups, !is_dump);
    users_.Drain([&](const UserRecord& user, std::string_view) { accounts.Add(user); });

    UserLog user_log(accounts, share_);
    LoggedTags tags;
    log_.Drain([&](const LogRecord& entry, std::string_view encoded) {
      user_log.Add(entry, encoded);
      finder_.Add(entry, encoded);
      if (is_dump) tags.Apply(entry);
      hidden_comments_.Apply(entry);
    });
    ReadRevisions(accounts, tags);
    user_log.Resolve(settings_.now);
    finder_.Finish();

    const RowOutput out = {settings_, take};
    user_log.WriteRows(out);
    page_rows_.WriteRows(accounts, out);
  }

 private:
  void ReadRevisions(Accounts& accounts, const LoggedTags& tags) {
    std::unordered_map<std::int64_t, std::int64_t> unlisted_counts;
    std::string buffer;
    revisions_.Drain([&](RevisionRecord revision, std::string_view encoded) {
      if (hidden_comments_.AddTo(revision)) encoded = EncodeRecord(revision, buffer);
      PlacedRevision placed = Place(revision);
      if (revision.actor && revision.actor->id != 0 && !settings_.since) {
        Account* account = accounts.Meet(*revision.actor, revision.time);
        placed.author_count =
            account != nullptr ? ++account->revision_count : ++unlisted_counts[revision.actor->id];
        if (account != nullptr && !account->first_edit) account->first_edit = revision.time;
      }
      finder_.Add(revision, placed,
                  tags.AddTo(revision) ? EncodeRecord(revision, buffer) : encoded);
    });
  }

  RebuildSettings settings_;
  SortSpace share_;
  bool has_users_ = false;
  LoggedHiddenComments hidden_comments_;
  RecordSorter<RevisionRecord> revisions_;
  RecordSorter<LogRecord> log_;
  RecordSorter<UserRecord> users_;
  PageRows page_rows_;
  PageFinder finder_;
};

Rebuild::Rebuild(RebuildSettings settings) : work_(std::make_unique<Work>(std::move(settings))) {}
Rebuild::~Rebuild() = default;

void Rebuild::Add(const RevisionRecord& revision) { work_->Add(revision); }
void Rebuild::Add(const LogRecord& entry) { work_->Add(entry); }
void Rebuild::Add(const UserRecord& user) { work_->Add(user); }

void Rebuild::Finish(const TakeRow& take) { work_->Finish(take); }

}  // namespace mwhist::model
