#pragma once

// What the patch log remembers beside the rows, until a baseline makes it moot.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/codec.h"
#include "model/event.h"
#include "model/key.h"

namespace mwhist::model {

enum class LogEntryKind : std::uint8_t {
  // The Origin of a row that won its key.
  kOrigin,
  // The same, for the few revisions whose row a mere sighting could beat or outlive. They are kept
  // apart so that most sightings are dismissed without reading any origin.
  kContestableOrigin,
  // A whole CandidateRow that lost, but would win once a later baseline has ended the winner; or
  // that of a recovered revision, which waits for its wiki's first baseline.
  kRunnerUp,
  kTags,        // A packed TextList.
  kVisibility,  // A Visibility.
  kDeletion,    // A page's Deletion.
  // This snapshot row was not reverted until an events row reverted it.
  kRevertedByEvents,
  // The id of a revision whose byte diff is taken from this one's row.
  kRecoveredChild,
  // A Visibility: an event showed the revision with these parts hidden. It lifts nothing.
  kShownHidden,
  kRevisionReading,  // A RevisionReading.
  // The whole CandidateRow of a page or user reading, whether or not an event stands for it.
  kRowReading,
  kReadingOfSubject,  // For a SubjectId, the key of such a reading.
  kPageOfTitle,       // For a TitleId, a page that was deleted or restored under it.
  kBaselineState,     // A BaselineState.
  // Revisions may have joined this page or left it, so the baseline's reverts no longer hold.
  kJoinedPage,
};

// As the patch log spells them, in the order above.
inline constexpr std::array<std::string_view, 15> kLogEntryKindNames = {
    "origin",      "stand_in",           "understudy",      "tags",           "visibility",
    "deletion",    "reverted_by_events", "recovered_child", "shown_hidden",   "revision_reading",
    "row_reading", "reading_of_subject", "page_of_title",   "baseline_state", "joined_page"};

struct LogEntry {
  LogEntryKind kind = LogEntryKind::kOrigin;
  Key subject;
  Timestamp delivered;
  std::string_view payload;

  // Whether an event or a reading stated it, rather than the rules working it out.
  bool is_patch() const {
    return kind == LogEntryKind::kTags || kind == LogEntryKind::kVisibility ||
           kind == LogEntryKind::kDeletion || kind == LogEntryKind::kShownHidden ||
           kind == LogEntryKind::kRevisionReading;
  }
  // Whether its payload is a CandidateRow.
  bool is_candidate() const {
    return kind == LogEntryKind::kRunnerUp || kind == LogEntryKind::kRowReading;
  }

  void Encode(Encoder& out) const;
  static LogEntry Decode(Decoder& in);
  bool operator==(const LogEntry&) const = default;
};

struct WikiLogEntries {
  std::string_view wiki;
  std::span<const LogEntry> entries;
};

struct Tags {
  Timestamp delivered;
  TextList tags;
  bool is_set = false;  // Their order means nothing, so a row that has them keeps its own.

  static Tags Of(const LogEntry& entry) { return {entry.delivered, TextList(entry.payload)}; }
};

inline constexpr Hidden kAllHidden = {.text = true, .comment = true, .user = true};

struct Visibility {
  Timestamp delivered;
  Hidden hidden;
  Stream stream = Stream::kVisibility;
  bool keeps_comment = false;  // It does not tell of the comment. Not stored.

  std::string Payload() const;
  static Visibility Of(const LogEntry& entry);
};

// A page's deletion or restoration. It concerns the revisions dated up to `time`.
struct Deletion {
  Timestamp delivered;
  Timestamp time;
  bool deleted = true;
  bool suppresses = false;
  TitleId title = kUnknownTitle;  // Entries of earlier releases have none.
  std::int64_t log_id = 0;        // Known only of a reading.

  std::string Payload() const;
  static Deletion Of(const LogEntry& entry);
  bool operator==(const Deletion&) const = default;
};

// How the wiki showed a revision.
struct RevisionReading {
  Timestamp read_at;
  Hidden hidden;
  bool is_deleted = false;
  std::optional<bool> page_is_deleted;
  std::optional<std::int64_t> page_id;  // Never that of a deleted revision, which is a guess.
  TextList tags;

  std::string Payload() const;
  static RevisionReading Of(const LogEntry& entry);
};

// What a snapshot row said before its revision went to another page, which a late event may undo.
struct BaselineState {
  std::optional<std::int64_t> page_id;
  Hidden hidden;

  std::string Payload() const;
  static BaselineState Of(const LogEntry& entry);
};

// Whether the first takes precedence. Each is a strict order, so arrival never decides.
bool Supersedes(const Tags& first, const Tags& second);
bool Supersedes(const Visibility& first, const Visibility& second);

// Of `text`, `comment` and `user`, in that order.
TextList PartsOf(Hidden hidden);
Hidden HiddenIn(std::optional<TextList> parts);

}  // namespace mwhist::model
