#include "store/index/contents.h"

namespace mwhist::store {
namespace {

class IndexedPast : public model::WikiPast {
 public:
  IndexedPast(const IndexContents& contents, WikiNumber wiki)
      : wiki_(wiki),
        by_key_(contents.stacks[kByKey], wiki),
        by_page_(contents.stacks[kByPage], wiki) {
    for (std::size_t kind = 0; kind < model::kLogEntryKindNames.size(); ++kind) {
      kinds_.push_back({StackCursor(contents.stacks[kLog],
                                    LogPrefix(wiki, static_cast<model::LogEntryKind>(kind)))});
    }
  }

  std::optional<model::StoredRow> Find(model::Key key) override {
    std::optional<model::StoredRow> found;
    const RecordKey wanted = {wiki_, key.high, key.low, 0};
    by_key_.Visit(wanted, wanted, [&](const Record& record) { found = StoredRowOf(record); });
    return found;
  }

  std::span<const model::LogEntry> LogEntries(model::LogEntryKind kind,
                                              model::Key subject) override {
    EntriesOfKind& of_kind = kinds_[static_cast<std::size_t>(kind)];
    if (!of_kind.found.empty()) of_kind.payloads.Clear();
    of_kind.found.clear();
    const std::int64_t prefix = LogPrefix(wiki_, kind);
    of_kind.cursor.Visit({prefix, subject.high, subject.low, kLeast},
                         {prefix, subject.high, subject.low, kMost}, [&](const Record& record) {
                           of_kind.found.push_back(
                               {kind, subject, TimeOf(record), of_kind.payloads.Keep(record.blob)});
                         });
    return of_kind.found;
  }

  void RevisionsSince(std::int64_t page_id, Timestamp time, const RevisionVisitor& visit) override {
    // For a fresh edit no segment reaches that far, and nothing is read.
    const std::size_t oldest = by_page_.OldestReaching(SecondsOf(time));
    by_page_.Visit(
        {wiki_, page_id, kLeast, kLeast}, {wiki_, page_id, kMost, kMost},
        [&](const Record& record) {
          if (TimeOf(record) >= time) visit(RevisionOf(record));
        },
        oldest);
  }

  void RevisionsWith(std::int64_t page_id, model::ContentId content,
                     const RevisionVisitor& visit) override {
    by_page_.Visit({wiki_, page_id, content, kLeast}, {wiki_, page_id, content, kMost},
                   [&](const Record& record) { visit(RevisionOf(record)); });
  }

 private:
  struct EntriesOfKind {
    StackCursor cursor;
    std::vector<model::LogEntry> found;
    Arena payloads;
  };

  WikiNumber wiki_;
  StackCursor by_key_;
  StackCursor by_page_;
  std::vector<EntriesOfKind> kinds_;
};

}  // namespace

WikiNumber IndexContents::NumberOf(std::string_view wiki) const {
  const auto found = wikis.find(wiki);
  // No wiki has a negative number.
  return found != wikis.end() ? found->second : -kWikiNumberStep;
}

std::unique_ptr<model::WikiPast> IndexContents::PastOf(std::string_view wiki) const {
  return std::make_unique<IndexedPast>(*this, NumberOf(wiki));
}

}  // namespace mwhist::store
