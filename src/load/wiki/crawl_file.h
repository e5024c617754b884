#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/runtime.h"
#include "io/sqlite.h"
#include "model/rebuild/records.h"
#include "sources/wiki/wiki_api.h"
#include "store/table/ledger.h"

namespace mwhist::load {

// What is still to be asked of a wiki. Those of one kind share requests, in this order of kinds.
enum class Ask : std::uint8_t {
  kList,            // The parameters of a request, as JSON.
  kDeletedUnder,    // A title, with its prefix.
  kRevision,        // An id.
  kUnreadRevision,  // The same, unless this poll has read it.
  kUserNamed,
  kUser,  // An id, unless the file has it.
  kPage,  // An id, for its redirect flag.
};

// A record as it was before a reading, and whether the reading changed it.
template <typename Record>
struct Update {
  std::optional<Record> before;
  bool is_news = true;
};

// A wiki's records as last read, and what is still to be asked, in a local SQLite file. It is a
// cache. Only one process can have it open.
class CrawlFile {
 public:
  enum class Table : std::uint8_t { kRevisions, kLog, kUsers };

  // Of some records, or the end of time if there are none. A page's first revision counts as both.
  struct Earliest {
    Timestamp revision = kFarAhead;
    Timestamp page_or_user_event = kFarAhead;
  };

  // Upgrades an earlier release's file. Starts afresh if it is damaged, or a later release's.
  CrawlFile(std::filesystem::path path, const Runtime& runtime);

  // Tells this file from any other.
  const std::string& id() const { return id_; }
  // It rises with each commit that changes a record.
  std::int64_t version() const { return version_; }
  // The last version with a change that new rows and patches cannot express.
  std::int64_t rewritten_at() const { return rewritten_at_; }
  std::int64_t poll() const { return poll_; }

  // Whether it has been upgraded since the last call, and so lacks the flags of pages and blocks.
  bool TakeUpgrade();

  // Changes last only from the next Commit on.
  void Commit();
  // Reads all of it.
  bool IsSound();
  // Deletes the file. Nothing else may be called afterwards.
  void Remove();

  // Starts a poll: the records stored from now on count as read in it.
  void BeginPoll() { ++poll_; }
  // The caller's own notes, by name. Empty if there is none.
  std::string Note(std::string_view name);
  void SetNote(std::string_view name, std::string_view text);

  // `now` is the wiki's time of the reading. A deleted revision keeps the page it was last seen on.
  // One that is new to its page makes the page's redirect flag unknown.
  Update<model::RevisionRecord> Put(model::RevisionRecord revision, Timestamp now);
  Update<model::LogRecord> Put(const model::LogRecord& entry);
  Update<model::UserRecord> Put(const model::UserRecord& user);
  // Ignores a page that it has no revision of, and info that one of its revisions has outdated.
  void Put(const sources::PageInfo& page);
  void MarkRewritten();

  std::optional<model::RevisionRecord> Revision(std::int64_t id);
  std::vector<model::RevisionRecord> NewestRevisions(std::int64_t count);
  bool Has(Table table, std::int64_t id);
  // The last poll that read it, or 0.
  std::int64_t PollOf(std::int64_t revision_id);
  std::int64_t HighestId(Table table);
  std::int64_t Count(Table table, std::int64_t after_id = 0);
  std::vector<std::int64_t> LiveRevisionsOf(std::int64_t page_id);
  // At most so many live revisions that are later than that time, and that this poll has not read.
  std::vector<std::int64_t> LiveUnreadAfter(Timestamp time, std::int64_t most);
  // The live pages whose redirect flag is unknown.
  std::vector<std::int64_t> UnflaggedPages();
  std::vector<std::int64_t> NamespacesWithMorePagesThan(std::int64_t count);
  // Those that no poll since that one has read.
  std::vector<std::int64_t> UnreadSince(Table table, std::int64_t poll);
  void Erase(Table table, std::int64_t id);

  void Enqueue(Ask kind, std::string_view subject);
  // Takes some of the first kind that has any off the queue: one list, or `most` of another kind.
  std::optional<std::pair<Ask, std::vector<std::string>>> Dequeue(int most);

  void ReadAll(model::RecordSink& sink);
  // The revisions and log entries from that time on, the revisions changed after that version, and
  // the accounts that any of these name or that changed after it.
  void ReadSince(Timestamp time, std::int64_t version, model::RecordSink& sink);

  // Of the changes after a version.
  bool WasChanged(Table table, std::int64_t id, std::int64_t version);
  bool WasAdded(Table table, std::int64_t id, std::int64_t version);
  bool WasPageAdded(std::int64_t page_id, std::int64_t version);
  Earliest EarliestAdded(std::int64_t version);
  // It counts the missing parents only of the revisions added after the version.
  store::Gaps CountGaps(std::int64_t version);

 private:
  void Open();
  void LoadCounters();
  void PutPageOf(const model::RevisionRecord& revision, bool is_new_to_it);
  template <typename Record>
  std::optional<Record> Find(Table table, std::int64_t id);
  // Stores the record, which is new or changed if `is_news`.
  void Store(Table table, const auto& record, Timestamp time, bool is_news);
  std::vector<std::int64_t> Ids(std::string_view sql, io::Sqlite::Arguments arguments);
  void ReadRevisions(std::string_view condition, io::Sqlite::Arguments arguments,
                     const std::function<void(const model::RevisionRecord&)>& take);

  std::filesystem::path path_;
  const Runtime& runtime_;
  std::optional<io::Sqlite> database_;
  std::string id_;
  std::int64_t version_ = 0;
  std::int64_t rewritten_at_ = 0;
  std::int64_t poll_ = 0;
  bool has_news_ = false;  // Since the last commit.
};

// Today's name of the account that an entry concerns. Empty if it is about none.
std::string AccountOf(const model::LogRecord& entry);

}  // namespace mwhist::load
