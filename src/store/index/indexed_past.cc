#include "store/index/contents.h"

namespace mwhist::store {
namespace {

class IndexedPast : public model::WikiPast {
 public:
  IndexedPast(const IndexContents& contents, WikiNumber wiki)
      : wiki_(wiki),
        pages_(contents.stacks[kByPage]),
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

  bool MayHaveLogEntries(model::LogEntryKind kind) override {
    return !kinds_[static_cast<std::size_t>(kind)].cursor.empty();
  }

  std::span<const model::LogEntry> LogEntries(model::LogEntryKind kind,
                                              model::Key subject) override {
    EntriesOfKind& of_kind = kinds_[static_cast<std::size_t>(kind)];
    if (of_kind.cursor.empty()) return {};
    of_kind.payloads.Clear();
    of_kind.found.clear();
    const std::int64_t prefix = LogPrefix(wiki_, kind);
    of_kind.cursor.Visit({prefix, subject.high, subject.low, kLeast},
                         {prefix, subject.high, subject.low, kMost}, [&](const Record& record) {
                           of_kind.found.push_back({kind, subject, TimeOf(record),
                                                    PayloadOf(record, of_kind.payloads)});
                         });
    return of_kind.found;
  }

  void RevisionsSince(std::int64_t page_id, Timestamp time, const RevisionVisitor& visit) override {
    // For a fresh edit no segment reaches that far, and nothing is read.
    const std::size_t oldest = by_page_.OldestReaching(ToMicros(time));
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

  model::Revision RevisionWithoutPage(std::int64_t id) override {
    std::optional<model::Revision> found;
    VisitList(kWithoutPage, id, [&](const Record& record) { found = RevisionOf(record); });
    if (!found) throw IndexDamaged("the revision index lacks a revision that has no page");
    return *found;
  }

  std::vector<model::Key> RowsAbout(model::SubjectId subject) override {
    std::vector<model::Key> keys;
    VisitList(kBySubject, subject, [&](const Record& listed) {
      const std::int64_t high = listed.key[2];
      by_key_.Visit({wiki_, high, kLeast, 0}, {wiki_, high, kMost, 0},
                    [&](const Record& record) { keys.push_back({high, record.key[2]}); });
    });
    return keys;
  }

  model::TitleId TitleDeletedInBaseline(std::int64_t page_id) override {
    model::TitleId last = model::kUnknownTitle;
    VisitList(kDeletedByPage, page_id, [&](const Record& record) { last = record.key[3]; });
    return last;
  }

  std::vector<std::int64_t> PagesDeletedInBaseline(model::TitleId title) override {
    std::vector<std::int64_t> pages;
    VisitList(kDeletedByTitle, title,
              [&](const Record& record) { pages.push_back(record.key[2]); });
    return pages;
  }

 private:
  struct EntriesOfKind {
    StackCursor cursor;
    std::vector<model::LogEntry> found;
    Arena payloads;
  };

  void VisitList(PageList list, std::int64_t first, auto visit) {
    const std::int64_t prefix = wiki_ + list;
    StackCursor& cursor = lists_.try_emplace(list, pages_, prefix).first->second;
    cursor.Visit({prefix, first, kLeast, kLeast}, {prefix, first, kMost, kMost}, visit);
  }

  WikiNumber wiki_;
  const SegmentStack& pages_;
  std::map<PageList, StackCursor> lists_;  // Made when first needed.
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
