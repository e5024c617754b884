#pragma once

// What new candidates and log entries do to one wiki's rows, given its past.

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/arena.h"
#include "base/external_sorter.h"
#include "model/candidate_row.h"
#include "model/log_entry.h"
#include "model/namespace_map.h"
#include "model/revision.h"
#include "model/row_patch.h"

namespace mwhist::model {

// Where a row lies in the table's order, within its wiki.
struct Place {
  std::optional<std::int64_t> page_id;
  Timestamp time;

  auto operator<=>(const Place&) const = default;
};

struct StoredRow {
  Place place;
  std::optional<std::int64_t> bytes;
  bool from_snapshot = false;
};

// One wiki's rows and patch log so far. Questions of each kind are cheapest in ascending order.
class WikiPast {
 public:
  virtual ~WikiPast() = default;

  virtual std::optional<StoredRow> Find(Key key) = 0;
  // False only if there are none.
  virtual bool MayHaveLogEntries(LogEntryKind kind) = 0;
  // Valid until the next call for that kind.
  virtual std::span<const LogEntry> LogEntries(LogEntryKind kind, Key subject) = 0;

  // Both show a page's revisions in no set order. The visitor may call any member but these two.
  using RevisionVisitor = std::function<void(const Revision&)>;
  virtual void RevisionsSince(std::int64_t page_id, Timestamp time,
                              const RevisionVisitor& visit) = 0;
  virtual void RevisionsWith(std::int64_t page_id, ContentId content,
                             const RevisionVisitor& visit) = 0;
  // Requires a stored revision whose row has no page.
  virtual Revision RevisionWithoutPage(std::int64_t id) = 0;

  // The keys of the page or user rows from events and readings.
  virtual std::vector<Key> RowsAbout(SubjectId subject) = 0;

  // Both go by the baseline's `delete` rows of pages that it calls deleted: the title of a page's
  // last one, and the pages that have any with a title.
  virtual TitleId TitleDeletedInBaseline(std::int64_t page_id) = 0;
  virtual std::vector<std::int64_t> PagesDeletedInBaseline(TitleId title) = 0;
};

// A row to add, to replace, to patch or to take out. The outcome may still equal the stored row.
struct Change {
  Key key;
  const CandidateRow* candidate =
      nullptr;  // The key's new row. Null if the stored one is only patched.
  std::optional<Place> stored;
  // Set if the stored row loses to `candidate`, but must be kept as a runner-up.
  const Origin* displaced = nullptr;
  RowPatch patch;
  // The stored row is a reading's, and an event's row now stands for it.
  bool removes = false;
  // The patch log tells of the revision's visibility, or has a reading of it.
  bool has_statements = false;

  // Where the row will be, or is if it has no candidate and stays.
  std::optional<std::int64_t> page_id() const {
    if (patch.placement) return patch.placement->page_id;
    return candidate != nullptr ? candidate->summary.page_id : stored.and_then(&Place::page_id);
  }
};

// It points into the candidates and log entries that it was made from, and grows only with those.
struct Plan {
  std::deque<Change> changes;  // In order of key. PlanWiki leaves none that only patches.
  std::vector<LogEntry> log;   // What the patch log gains.
  std::deque<Origin> origins;
  std::deque<CandidateRow> candidates;  // Such as those taken from the patch log.
  Arena text;
};

// What the rules are given of a wiki, beside its candidates and log entries.
struct PlanContext {
  WikiPast& past;
  // Without one, recovered revisions get no rows yet: most would be from long before the events.
  bool has_baseline = false;
  // Receives each change that only patches a stored revision; one event can cause millions. Its
  // text lasts only for the call. Several to one row are to be merged in order, and the patch log
  // gains the LogEntryOf the outcome.
  std::function<void(const Change&)> on_patch;
  // For each of five sorters of a page's history.
  SortSpace sort_space;
};

// The outcome depends on the set of all candidates and log entries ever planned, not on their
// order.
Plan PlanWiki(std::span<const CandidateRow> candidates, std::span<const LogEntry> entries,
              const PlanContext& wiki);

// What the patch log must remember of a patch, if anything.
std::optional<LogEntry> LogEntryOf(const Change& change);

// What it must remember of the stored row that a change concerns. Its text lives in `arena`.
std::optional<LogEntry> LogEntryOf(const Change& change, const Row& stored, Arena& arena);

// The row after the change, not yet stamped. `stored` may be null only if it has a candidate.
Row Apply(const Change& change, const Row* stored, const NamespaceMap& namespaces);

// What a candidate shows of its page that its patched row does not.
struct ShownPage {
  std::optional<std::int64_t> id;
  std::optional<bool> is_redirect;
};

// A change that adds a row, in a tenth of the space that it and its candidate take. It points to
// the candidate's row, and lasts only as long as that.
void PackAddition(const Change& change, std::string& out);
std::string_view RowOfAddition(std::string_view packed);
ShownPage PageOfAddition(std::string_view packed);
// As Apply.
Row ApplyAddition(std::string_view packed, const NamespaceMap& namespaces);

// Lets the map say whether an events row's page is content, unless its event has said so.
void ApplyNamespaces(Row& row, const Origin& origin, const NamespaceMap& namespaces);

// The event that a stored events row came from. A row that another engine wrote gets a guess.
Origin OriginOf(Key key, Timestamp time, WikiPast& past);

// A stored events row, as a candidate to its key once more. Its text lives in `arena`.
CandidateRow AsCandidate(const Row& row, const Origin& origin, Arena& arena);

// The log entry that keeps a losing candidate, in mwhist's own columns. Its text lives in `arena`.
LogEntry RunnerUp(CandidateRow candidate, Arena& arena);

}  // namespace mwhist::model
