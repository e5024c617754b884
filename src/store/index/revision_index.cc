#include "store/index/revision_index.h"

#include <xxhash.h>

#include <unordered_set>
#include <utility>

#include "base/parallel.h"
#include "base/prefetch.h"
#include "base/word_sort.h"
#include "store/index/contents.h"

namespace mwhist::store {
namespace {

constexpr std::size_t kEntriesAtOnce = 4096;
constexpr std::size_t kRevisionsAtOnce = std::size_t{1} << 18;

std::uint64_t Digest(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

void ListDeletion(WikiNumber wiki, const model::Row& row, std::int64_t flags,
                  std::vector<Record>& records) {
  if (row.event_type != "delete" || row.page_is_deleted != true || !row.page_id) return;
  const model::TitleId title = TitleIdOf(row);
  if (title == model::kUnknownTitle) return;
  const std::int64_t time = ToMicros(row.event_timestamp.value_or(Timestamp()));
  records.push_back({{wiki + kDeletedByPage, *row.page_id, time, title}, {flags}});
  records.push_back({{wiki + kDeletedByTitle, title, *row.page_id, time}, {flags}});
}

void WriteLogOfWiki(WikiNumber wiki, std::span<const model::LogEntry> entries,
                    SegmentWriter& writer) {
  const WordSort order(entries.size(), RecordKey::kSize, [&](std::size_t i, std::size_t place) {
    const model::LogEntry& entry = entries[i];
    // Only the last number takes work, and it is seldom needed.
    if (place + 1 == RecordKey::kSize) return LogRecord(wiki, entry).key[place];
    return RecordKey{LogPrefix(wiki, entry.kind), entry.subject.high, entry.subject.low}[place];
  });
  RecordKey last = kFirstKey;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (i + kPrefetchDistance < order.size()) {
      const std::string_view payload = entries[order[i + kPrefetchDistance]].payload;
      Prefetch(payload.begin(), payload.size());
    }
    const Record record = LogRecord(wiki, entries[order[i]]);
    if (std::exchange(last, record.key) != record.key) writer.Add(record);
  }
}

}  // namespace

std::span<const std::string_view> IndexedColumns() {
  static constexpr auto kColumns = std::to_array<std::string_view>(
      {"source", "wiki_id", "event_entity", "event_type", "event_timestamp", "user_id", "page_id",
       "revision_id", "revision_parent_id", "revision_text_bytes", "revision_text_sha1",
       "revision_is_identity_reverted", "event_meta_id", "page_title_historical",
       "page_namespace_historical", "page_is_deleted"});
  return kColumns;
}

struct IndexUpdate::State {
  State(const std::filesystem::path& folder, const Runtime& runtime, WikiNumbers known)
      : threads(runtime.threads), wikis(std::move(known)) {
    const std::int64_t run_bytes = runtime.memory_limit / 8 / (runtime.threads + 2);
    for (auto& builder : builders) builder = std::make_unique<SegmentBuilder>(folder, run_bytes);
  }

  WikiNumber NumberOf(std::string_view wiki) {
    const std::scoped_lock lock(mutex);
    if (const auto found = wikis.find(wiki); found != wikis.end()) return found->second;
    const auto number = static_cast<WikiNumber>(Digest(wiki, seed) >> 6) * kWikiNumberStep;
    return wikis.emplace(wiki, number).first->second;
  }

  void Add(std::span<const model::Row> rows, std::int64_t flags) {
    std::vector<Record> by_key;
    std::vector<Record> by_page;
    by_key.reserve(rows.size());
    by_page.reserve(rows.size());
    std::optional<std::string_view> wiki;
    WikiNumber number = 0;
    for (const model::Row& row : rows) {
      if (!row.wiki_id) continue;
      if (row.wiki_id != wiki) number = NumberOf(*row.wiki_id);
      wiki = row.wiki_id;
      const std::optional<model::RowSummary> summary = model::RowSummary::Of(row);
      const bool from_snapshot = row.source != model::kSourceEvents;
      if (!summary) {
        if (from_snapshot) ListDeletion(number, row, flags, by_page);
        continue;
      }
      by_key.emplace_back(KeyRecord(number, *summary, from_snapshot)).values[0] |= flags;
      if (const model::Key key = summary->key; !key.is_revision()) {
        by_page.push_back({{number + kBySubject, SubjectIdOf(row), key.high, 0}, {flags}});
        continue;
      }
      const model::Revision revision = {.time = summary->time,
                                        .id = summary->key.low,
                                        .parent_id = summary->parent_id,
                                        .content = summary->content,
                                        .from_snapshot = from_snapshot,
                                        .reverted = row.revision_is_identity_reverted == true};
      by_page.push_back(summary->page_id
                            ? PageRecord(number, *summary->page_id, revision)
                            : PageRecord(number + kWithoutPage, revision.id, revision));
      by_page.back().values[0] |= flags;
    }
    builders[kByKey]->Add(by_key);
    builders[kByPage]->Add(by_page);
  }

  int threads;
  // Numbers made from a new seed share no records with the wikis' earlier numbers.
  std::uint64_t seed = SystemRandom();
  std::mutex mutex;
  WikiNumbers wikis;
  std::array<std::unique_ptr<SegmentBuilder>, kSections> builders;
  std::array<SegmentPtr, kSections> segments;
};

IndexUpdate::IndexUpdate(std::unique_ptr<State> state) : state_(std::move(state)) {}
IndexUpdate::IndexUpdate(IndexUpdate&&) noexcept = default;
IndexUpdate& IndexUpdate::operator=(IndexUpdate&&) noexcept = default;
IndexUpdate::~IndexUpdate() = default;

IndexUpdate IndexUpdate::Replacing(const std::filesystem::path& folder, const Runtime& runtime) {
  return IndexUpdate(std::make_unique<State>(folder, runtime, WikiNumbers()));
}

void IndexUpdate::AddRows(std::span<const model::Row> rows) { state_->Add(rows, 0); }

void IndexUpdate::RemoveRows(std::span<const model::Row> rows) {
  state_->Add(rows, Record::kTombstoneBit);
}

void IndexUpdate::AddLogEntries(std::string_view wiki, std::span<const model::LogEntry> entries) {
  const WikiNumber number = state_->NumberOf(wiki);
  std::vector<Record> records;
  for (const model::LogEntry& entry : entries) {
    records.push_back(LogRecord(number, entry));
    if (records.size() < kEntriesAtOnce && &entry != &entries.back()) continue;
    state_->builders[kLog]->Add(records);
    records.clear();
  }
}

void IndexUpdate::AddWholeLog(std::span<const model::WikiLogEntries> wikis) {
  std::map<WikiNumber, std::span<const model::LogEntry>> by_number;
  for (const auto& [wiki, entries] : wikis) {
    if (!entries.empty()) by_number[state_->NumberOf(wiki)] = entries;
  }
  if (by_number.empty()) return;
  state_->builders[kLog]->AddRun([&](SegmentWriter& writer) {
    for (const auto& [number, entries] : by_number) WriteLogOfWiki(number, entries, writer);
  });
}

IndexUpdate::RepeatedKeys IndexUpdate::Finish() {
  ParallelFor(state_->threads, kSections, [&](std::size_t section) {
    state_->segments.at(section) = state_->builders.at(section)->Finish();
  });
  std::map<WikiNumber, std::string> names;
  for (const auto& [wiki, number] : state_->wikis) names[number] = wiki;
  RepeatedKeys repeated;
  for (const RecordKey& key : state_->builders[kByKey]->repeated()) {
    repeated[names.at(key[0])].push_back({key[1], key[2]});
  }
  return repeated;
}

RevisionIndex::RevisionIndex(std::filesystem::path folder, const Runtime& runtime)
    : folder_(std::move(folder)), runtime_(runtime), contents_(std::make_unique<IndexContents>()) {}
RevisionIndex::~RevisionIndex() = default;

bool RevisionIndex::Load() {
  std::optional<IndexContents> loaded = IndexContents::Load(folder_);
  if (loaded) *contents_ = std::move(*loaded);
  return loaded.has_value();
}

void RevisionIndex::Save(const Position& position) {
  contents_->position = position;
  contents_->Save(folder_);
}

const RevisionIndex::Position& RevisionIndex::position() const { return contents_->position; }

std::unique_ptr<model::WikiPast> RevisionIndex::PastOf(std::string_view wiki) const {
  return contents_->PastOf(wiki);
}

void RevisionIndex::VisitRevisions(
    std::string_view wiki,
    const std::function<void(std::int64_t, const model::StoredRow&)>& visit) const {
  const WikiNumber number = contents_->NumberOf(wiki);
  StackCursor(contents_->stacks[kByKey], number)
      .Visit({number, 0, kLeast, kLeast}, {number, 0, kMost, kMost},
             [&](const Record& record) { visit(record.key[2], StoredRowOf(record)); });
}

void RevisionIndex::VisitPages(std::string_view wiki,
                               const std::function<void(std::span<model::Revision>)>& visit) const {
  const WikiNumber number = contents_->NumberOf(wiki);
  std::vector<model::Revision> history;
  std::int64_t page_id = 0;
  StackCursor(contents_->stacks[kByPage], number)
      .Visit({number, kLeast, kLeast, kLeast}, {number, kMost, kMost, kMost},
             [&](const Record& record) {
               const bool is_new_page = std::exchange(page_id, record.key[1]) != record.key[1];
               if ((is_new_page && !history.empty()) || history.size() == kRevisionsAtOnce) {
                 visit(history);
                 history.clear();
               }
               history.push_back(RevisionOf(record));
             });
  if (!history.empty()) visit(history);
}

IndexUpdate RevisionIndex::NewUpdate() const {
  return IndexUpdate(std::make_unique<IndexUpdate::State>(folder_, runtime_, contents_->wikis));
}

void RevisionIndex::Apply(IndexUpdate& update) {
  update.Finish();
  bool renumbers = false;
  for (const auto& [wiki, number] : update.state_->wikis) {
    renumbers |=
        std::exchange(contents_->wikis.try_emplace(wiki, number).first->second, number) != number;
  }
  std::unordered_set<WikiNumber> live;
  for (const auto& [wiki, number] : contents_->wikis) live.insert(number);
  const auto is_live = [&](std::int64_t prefix) {
    return live.contains(prefix - (prefix % kWikiNumberStep));
  };
  ParallelFor(runtime_.threads, kSections, [&](std::size_t section) {
    SegmentStack& stack = contents_->stacks.at(section);
    if (const SegmentPtr& segment = update.state_->segments.at(section)) stack.push_back(segment);
    if (renumbers) DropDeadWikis(stack, is_live, folder_);
    Compact(stack, is_live, folder_);
  });
}

void RevisionIndex::MarkRepeatedKeys() { contents_->has_repeated_keys = true; }

bool RevisionIndex::has_repeated_keys() const { return contents_->has_repeated_keys; }

void RevisionIndex::ForgetRows() {
  contents_->has_repeated_keys = false;
  contents_->stacks[kByKey].clear();
  contents_->stacks[kByPage].clear();
}

void RevisionIndex::ForgetLog() { contents_->stacks[kLog].clear(); }

RevisionIndex::Fingerprint RevisionIndex::TakeFingerprint() const {
  std::array<std::uint64_t, kSections> sums{};
  ParallelFor(runtime_.threads, kSections, [&](std::size_t section) {
    StackCursor cursor(contents_->stacks.at(section));
    for (const auto& wiki : contents_->wikis) {
      const WikiNumber number = wiki.second;
      const std::uint64_t seed = Digest(wiki.first, section);
      cursor.Visit({number, kLeast, kLeast, kLeast},
                   {number + kWikiNumberStep - 1, kMost, kMost, kMost}, [&](const Record& record) {
                     std::pair cells = {record.key, record.values};
                     cells.first[0] -= number;
                     sums.at(section) +=
                         Digest(record.blob, XXH3_64bits_withSeed(&cells, sizeof cells, seed));
                   });
    }
  });
  return {.rows = sums[kByKey] + sums[kByPage], .log = sums[kLog]};
}

}  // namespace mwhist::store
