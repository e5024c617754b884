#include "load/wiki/crawl_file.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/parallel.h"
#include "base/text.h"

namespace mwhist::load {
namespace {

using model::LogRecord;
using model::RevisionRecord;
using model::UserRecord;
using SqlRow = io::Sqlite::Row;

// Raise it when the tables or the records' encoding change.
constexpr std::int64_t kLayout = 2;

// Those of layout 1. `added` and `changed` are versions, and `polled` a poll. A live revision's
// title and redirect flag are its page's.
constexpr std::array kTables = {
    "CREATE TABLE notes (name TEXT PRIMARY KEY, text TEXT)",
    "CREATE TABLE queue (kind INTEGER, subject TEXT, PRIMARY KEY (kind, subject)) WITHOUT ROWID",
    "CREATE TABLE pages (id INTEGER PRIMARY KEY, namespace INTEGER, title TEXT)",
    "CREATE TABLE revisions (id INTEGER PRIMARY KEY, time, added, changed, polled, record, "
    "page_id, parent_id, is_deleted)",
    "CREATE TABLE log (id INTEGER PRIMARY KEY, time, added, changed, polled, record)",
    "CREATE TABLE users (id INTEGER PRIMARY KEY, time, added, changed, polled, record, name)",
    "CREATE INDEX revisions_by_time ON revisions (time)",
    "CREATE INDEX revisions_by_change ON revisions (changed)",
    "CREATE INDEX revisions_by_page ON revisions (page_id)",
    "CREATE INDEX log_by_time ON log (time)",
    "CREATE INDEX log_by_change ON log (changed)",
    "CREATE INDEX users_by_change ON users (changed)",
    "CREATE INDEX users_by_name ON users (name)"};
constexpr std::array kAddedInLayout2 = {
    "ALTER TABLE pages ADD COLUMN is_redirect",
    "CREATE INDEX unflagged_pages ON pages (id) WHERE is_redirect IS NULL"};

// `sql` with the table's name for `{}`.
std::string On(CrawlFile::Table table, fmt::format_string<std::string_view> sql) {
  constexpr std::array<std::string_view, 3> kNames = {"revisions", "log", "users"};
  return fmt::format(sql, std::string_view(kNames.at(static_cast<std::size_t>(table))));
}

template <typename Record>
Record RecordIn(const SqlRow& row) {
  model::Decoder decoder(row.Bytes(0));
  return Record::Decode(decoder);
}

// A rename changes the name on all of an account's records, and is news only once.
template <typename Record>
bool Differs(Record before, const Record& now) {
  if (before.actor && now.actor && now.actor->id != 0) before.actor->name = now.actor->name;
  return before != now;
}

}  // namespace

CrawlFile::CrawlFile(std::filesystem::path path, const Runtime& runtime)
    : path_(std::move(path)), runtime_(runtime) {
  std::error_code reported_by_sqlite;
  std::filesystem::create_directories(path_.parent_path(), reported_by_sqlite);
  try {
    Open();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kNotYet) {
      throw NotYet("another mwhist is reading this wiki into {}; let it end, or stop it",
                   path_.string());
    }
    if (!error.IsDataLoss()) throw;
    runtime.reporter->Warn(fmt::format("{}; reading the wiki afresh", error.what()));
    Remove();
    Open();
  }
}

void CrawlFile::Open() {
  database_.emplace(path_, io::Sqlite::Mode::kCreate, "the crawl file", std::chrono::seconds(0));
  for (const char* sql : {"PRAGMA locking_mode = EXCLUSIVE", "PRAGMA journal_mode = WAL",
                          "PRAGMA synchronous = NORMAL", "BEGIN IMMEDIATE"}) {
    database_->Run(sql);
  }
  const std::int64_t layout = database_->Number("PRAGMA user_version");
  if (layout < 0 || layout > kLayout) {
    throw Corrupt("the crawl file {} is another release's", path_.string());
  }
  if (layout == 0) {
    for (const char* sql : kTables) database_->Run(sql);
    SetNote("id", runtime_.NewUuid());
  }
  if (layout < kLayout) {
    for (const char* sql : kAddedInLayout2) database_->Run(sql);
    database_->Run(fmt::format("PRAGMA user_version = {}", kLayout));
    if (layout != 0) SetNote("upgraded", "yes");
  }
  LoadCounters();
  Commit();
}

void CrawlFile::LoadCounters() {
  id_ = Note("id");
  version_ = ParseNumber<std::int64_t>(Note("version")).value_or(0);
  rewritten_at_ = ParseNumber<std::int64_t>(Note("rewritten_at")).value_or(0);
  poll_ = ParseNumber<std::int64_t>(Note("poll")).value_or(0);
  has_news_ = false;
}

bool CrawlFile::TakeUpgrade() {
  database_->Run("DELETE FROM notes WHERE name = 'upgraded'");
  return database_->changes() > 0;
}

void CrawlFile::Commit() {
  if (std::exchange(has_news_, false)) ++version_;
  SetNote("version", std::to_string(version_));
  SetNote("rewritten_at", std::to_string(rewritten_at_));
  SetNote("poll", std::to_string(poll_));
  database_->Run("COMMIT");
  database_->Run("BEGIN IMMEDIATE");
}

bool CrawlFile::IsSound() {
  try {
    return database_->Run("PRAGMA quick_check") == "ok";
  } catch (const Error& error) {
    return !error.IsDataLoss();
  }
}

void CrawlFile::Remove() {
  database_.reset();
  for (const char* suffix : {"-wal", ""}) std::filesystem::remove(path_.string() + suffix);
}

std::string CrawlFile::Note(std::string_view name) {
  return database_->Run("SELECT text FROM notes WHERE name = ?", {name}).value_or("");
}

void CrawlFile::SetNote(std::string_view name, std::string_view text) {
  database_->Run("REPLACE INTO notes VALUES (?, ?)", {name, text});
}

template <typename Record>
std::optional<Record> CrawlFile::Find(Table table, std::int64_t id) {
  std::optional<Record> found;
  database_->ForEach(On(table, "SELECT record FROM {} WHERE id = ?"), {id},
                     [&](const SqlRow& row) { found = RecordIn<Record>(row); });
  return found;
}

void CrawlFile::Store(Table table, const auto& record, Timestamp time, bool is_news) {
  std::string bytes;
  model::Encoder encoder(bytes);
  record.Encode(encoder);
  database_->Run(
      On(table,
         "INSERT INTO {} (id, time, added, changed, polled, record) "
         "VALUES (?1, ?2, ?3, ?3, ?4, ?5) ON CONFLICT DO UPDATE "
         "SET time = ?2, changed = max(changed, ?3), polled = ?4, record = ?5"),
      {record.id, ToMicros(time), is_news ? version_ + 1 : 0, poll_, io::Sqlite::Blob{bytes}});
  has_news_ = has_news_ || is_news;
}

void CrawlFile::PutPageOf(const RevisionRecord& revision, bool is_new_to_it) {
  database_->Run(
      "INSERT INTO pages VALUES (?1, ?2, ?3, NULL) ON CONFLICT DO UPDATE "
      "SET namespace = ?2, title = ?3, is_redirect = iif(?4, NULL, is_redirect)",
      {revision.page_id, revision.title.namespace_id, revision.title.text, is_new_to_it ? 1 : 0});
}

Update<RevisionRecord> CrawlFile::Put(RevisionRecord revision, Timestamp now) {
  Update<RevisionRecord> update{Find<RevisionRecord>(Table::kRevisions, revision.id)};
  revision.page_is_redirect.reset();
  if (!revision.is_deleted) {
    revision.seen_on_page = now;
    const auto& before = update.before;
    PutPageOf(revision, !before || before->is_deleted || before->page_id != revision.page_id);
  }
  if (update.before) {
    RevisionRecord before = *update.before;
    if (revision.is_deleted) {
      revision.page_id = before.page_id;
      revision.seen_on_page = before.seen_on_page;
    } else {
      before.title = revision.title;
      before.seen_on_page = now;
    }
    update.is_news = Differs(std::move(before), revision);
  }
  Store(Table::kRevisions, revision, revision.time, update.is_news);
  if (update.is_news) {
    database_->Run("UPDATE revisions SET page_id = ?, parent_id = ?, is_deleted = ? WHERE id = ?",
                   {revision.page_id, revision.parent_id.value_or(0), revision.is_deleted ? 1 : 0,
                    revision.id});
  }
  return update;
}

Update<LogRecord> CrawlFile::Put(const LogRecord& entry) {
  Update<LogRecord> update{Find<LogRecord>(Table::kLog, entry.id)};
  update.is_news = !update.before || Differs(*update.before, entry);
  Store(Table::kLog, entry, entry.time, update.is_news);
  return update;
}

Update<UserRecord> CrawlFile::Put(const UserRecord& user) {
  Update<UserRecord> update{Find<UserRecord>(Table::kUsers, user.id)};
  update.is_news = update.before != user;
  Store(Table::kUsers, user, user.registered.value_or(Timestamp()), update.is_news);
  if (update.is_news)
    database_->Run("UPDATE users SET name = ? WHERE id = ?", {user.name, user.id});
  return update;
}

void CrawlFile::Put(const sources::PageInfo& page) {
  const std::int64_t flag = page.is_redirect ? 1 : 0;
  const std::optional<std::string> is_known = database_->Run(
      "SELECT is_redirect IS NOT NULL FROM pages WHERE id = ?1 AND is_redirect IS NOT ?2 AND NOT "
      "EXISTS (SELECT 1 FROM revisions WHERE page_id = ?1 AND id > ?3 AND parent_id = ?3 AND NOT "
      "is_deleted)",
      {page.id, flag, page.latest_revision_id});
  if (!is_known) return;
  database_->Run("UPDATE pages SET is_redirect = ? WHERE id = ?", {flag, page.id});
  // It has changed with no new revision, whose row would carry it.
  if (is_known == "1") MarkRewritten();
}

void CrawlFile::MarkRewritten() {
  has_news_ = true;
  rewritten_at_ = version_ + 1;
}

void CrawlFile::Erase(Table table, std::int64_t id) {
  database_->Run(On(table, "DELETE FROM {} WHERE id = ?"), {id});
  MarkRewritten();
}

void CrawlFile::ReadRevisions(std::string_view condition, io::Sqlite::Arguments arguments,
                              const std::function<void(const RevisionRecord&)>& take) {
  database_->ForEach(fmt::format("SELECT record, namespace, title, coalesce(is_redirect, -1) "
                                 "FROM revisions LEFT JOIN pages ON pages.id = page_id {}",
                                 condition),
                     arguments, [&](const SqlRow& row) {
                       auto revision = RecordIn<RevisionRecord>(row);
                       if (!revision.is_deleted) {
                         revision.title = {static_cast<std::int32_t>(row.Number(1)),
                                           std::string(row.Bytes(2))};
                         if (row.Number(3) >= 0) revision.page_is_redirect = row.Number(3) != 0;
                       }
                       take(revision);
                     });
}

std::optional<RevisionRecord> CrawlFile::Revision(std::int64_t id) {
  std::optional<RevisionRecord> found;
  ReadRevisions("WHERE revisions.id = ?", {id}, [&](const auto& revision) { found = revision; });
  return found;
}

std::vector<RevisionRecord> CrawlFile::NewestRevisions(std::int64_t count) {
  std::vector<RevisionRecord> found;
  ReadRevisions("ORDER BY time DESC LIMIT ?", {count},
                [&](const auto& revision) { found.push_back(revision); });
  return found;
}

bool CrawlFile::Has(Table table, std::int64_t id) { return WasAdded(table, id, 0); }

std::int64_t CrawlFile::PollOf(std::int64_t revision_id) {
  return database_->Number("SELECT polled FROM revisions WHERE id = ?", {revision_id});
}

std::int64_t CrawlFile::HighestId(Table table) {
  return database_->Number(On(table, "SELECT max(id) FROM {}"));
}

std::int64_t CrawlFile::Count(Table table, std::int64_t after_id) {
  return database_->Number(On(table, "SELECT count(*) FROM {} WHERE id > ?"), {after_id});
}

std::vector<std::int64_t> CrawlFile::Ids(std::string_view sql, io::Sqlite::Arguments arguments) {
  std::vector<std::int64_t> ids;
  database_->ForEach(sql, arguments, [&](const SqlRow& row) { ids.push_back(row.Number(0)); });
  return ids;
}

std::vector<std::int64_t> CrawlFile::LiveRevisionsOf(std::int64_t page_id) {
  return Ids("SELECT id FROM revisions WHERE page_id = ? AND NOT is_deleted", {page_id});
}

std::vector<std::int64_t> CrawlFile::LiveUnreadAfter(Timestamp time, std::int64_t most) {
  return Ids("SELECT id FROM revisions WHERE time > ? AND polled < ? AND NOT is_deleted LIMIT ?",
             {ToMicros(time), poll_, most});
}

std::vector<std::int64_t> CrawlFile::UnflaggedPages() {
  return Ids(
      "SELECT id FROM pages WHERE is_redirect IS NULL AND EXISTS "
      "(SELECT 1 FROM revisions WHERE page_id = pages.id AND NOT is_deleted)",
      {});
}

std::vector<std::int64_t> CrawlFile::NamespacesWithMorePagesThan(std::int64_t count) {
  return Ids("SELECT namespace FROM pages GROUP BY namespace HAVING count(*) > ?", {count});
}

std::vector<std::int64_t> CrawlFile::UnreadSince(Table table, std::int64_t poll) {
  return Ids(On(table, "SELECT id FROM {} WHERE polled < ?"), {poll});
}

void CrawlFile::Enqueue(Ask kind, std::string_view subject) {
  database_->Run("REPLACE INTO queue VALUES (?, ?)", {static_cast<std::int64_t>(kind), subject});
}

std::optional<std::pair<Ask, std::vector<std::string>>> CrawlFile::Dequeue(int most) {
  if (!database_->Run("SELECT 1 FROM queue LIMIT 1")) return std::nullopt;
  const std::int64_t number = database_->Number("SELECT min(kind) FROM queue");
  const auto kind = static_cast<Ask>(number);
  std::vector<std::string> subjects;
  database_->ForEach(
      "DELETE FROM queue WHERE kind = ?1 AND subject IN "
      "(SELECT subject FROM queue WHERE kind = ?1 LIMIT ?2) RETURNING subject",
      {number, kind == Ask::kList ? 1 : most},
      [&](const SqlRow& row) { subjects.emplace_back(row.Bytes(0)); });
  return std::pair(kind, std::move(subjects));
}

void CrawlFile::ReadAll(model::RecordSink& sink) {
  const auto add = [&](const auto& record) {
    ThrowIfStopRequested();
    sink.Add(record);
  };
  ReadRevisions("", {}, add);
  database_->ForEach("SELECT record FROM log", {},
                     [&](const SqlRow& row) { add(RecordIn<LogRecord>(row)); });
  database_->ForEach("SELECT record FROM users", {},
                     [&](const SqlRow& row) { add(RecordIn<UserRecord>(row)); });
}

void CrawlFile::ReadSince(Timestamp time, std::int64_t version, model::RecordSink& sink) {
  const auto add_user = [&](const SqlRow& row) { sink.Add(RecordIn<UserRecord>(row)); };
  const auto add = [&](const auto& record) {
    sink.Add(record);
    if (!record.actor) return;
    database_->ForEach("SELECT record FROM users WHERE id = ?", {record.actor->id}, add_user);
  };
  ReadRevisions("WHERE time >= ? OR changed > ?", {ToMicros(time), version}, add);
  database_->ForEach(
      "SELECT record FROM log WHERE time >= ?", {ToMicros(time)}, [&](const SqlRow& row) {
        const auto entry = RecordIn<LogRecord>(row);
        add(entry);
        database_->ForEach("SELECT record FROM users WHERE name = ?", {AccountOf(entry)}, add_user);
      });
  database_->ForEach("SELECT record FROM users WHERE changed > ?", {version}, add_user);
}

bool CrawlFile::WasChanged(Table table, std::int64_t id, std::int64_t version) {
  return database_->Number(On(table, "SELECT changed FROM {} WHERE id = ?"), {id}) > version;
}

bool CrawlFile::WasAdded(Table table, std::int64_t id, std::int64_t version) {
  return database_->Number(On(table, "SELECT added FROM {} WHERE id = ?"), {id}) > version;
}

bool CrawlFile::WasPageAdded(std::int64_t page_id, std::int64_t version) {
  return !database_->Run("SELECT 1 FROM revisions WHERE page_id = ? AND added <= ? LIMIT 1",
                         {page_id, version});
}

CrawlFile::Earliest CrawlFile::EarliestAdded(std::int64_t version) {
  const auto earliest = [&](std::string_view rows) {
    // The plus keeps SQLite from walking the index by time.
    return FromMicros(database_->Number(
        fmt::format("SELECT coalesce(min(+time), ?2) FROM {} changed > ?1 AND added > ?1", rows),
        {version, ToMicros(kFarAhead)}));
  };
  return {.revision = earliest("revisions WHERE"),
          .page_or_user_event = std::min({earliest("revisions WHERE parent_id = 0 AND"),
                                          earliest("log WHERE"), earliest("users WHERE")})};
}

store::Gaps CrawlFile::CountGaps(std::int64_t version) {
  const auto skipped = [&](Table table) {
    const std::int64_t lowest = database_->Number(On(table, "SELECT min(id) FROM {}"));
    const std::int64_t count = database_->Number(On(table, "SELECT count(*) FROM {}"));
    return count == 0 ? 0 : HighestId(table) - lowest + 1 - count;
  };
  return {.parents = database_->Number(
              "SELECT count(*) FROM revisions child WHERE changed > ?1 AND added > ?1 AND "
              "parent_id != 0 AND NOT EXISTS (SELECT 1 FROM revisions WHERE id = child.parent_id)",
              {version}),
          .revision_ids = skipped(Table::kRevisions),
          .log_ids = skipped(Table::kLog)};
}

std::string AccountOf(const LogRecord& entry) {
  static const std::set<std::string_view> kTypes = {"newusers", "rights", "block"};
  if (entry.type == "renameuser") return entry.new_name;
  if (!entry.title || !kTypes.contains(entry.type)) return {};
  std::string name = entry.title->text;
  std::ranges::replace(name, '_', ' ');
  return name;
}

}  // namespace mwhist::load
