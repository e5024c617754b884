#pragma once

// What the patch log remembers beside the rows, until a baseline makes it moot.

#include <array>
#include <cstdint>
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
  // that of a
  // recovered revision, which waits for its wiki's first baseline.
  kRunnerUp,
  kTags,        // A packed TextList.
  kVisibility,  // A Visibility.
  kDeletion,    // A page's Deletion.
  // This snapshot row was not reverted until an events row reverted it.
  kRevertedByEvents,
  // The id of a recovered revision whose byte diff depends on this one.
  kRecoveredChild,
  // A Visibility: an event showed the revision with these parts hidden. It lifts nothing.
  kShownHidden,
};

// As the patch log spells them, in the order above.
inline constexpr std::array<std::string_view, 9> kLogEntryKindNames = {
    "origin",   "stand_in",           "understudy",      "tags",        "visibility",
    "deletion", "reverted_by_events", "recovered_child", "shown_hidden"};

struct LogEntry {
  LogEntryKind kind = LogEntryKind::kOrigin;
  Key subject;
  Timestamp delivered;
  std::string_view payload;

  // Whether an event stated it, rather than the rules working it out.
  bool is_patch() const {
    return kind == LogEntryKind::kTags || kind == LogEntryKind::kVisibility ||
           kind == LogEntryKind::kDeletion || kind == LogEntryKind::kShownHidden;
  }

  void Encode(Encoder& out) const;
  static LogEntry Decode(Decoder& in);
  bool operator==(const LogEntry&) const = default;
};

struct Tags {
  Timestamp delivered;
  TextList tags;

  static Tags Of(const LogEntry& entry) { return {entry.delivered, TextList(entry.payload)}; }
};

inline constexpr Hidden kAllHidden = {.text = true, .comment = true, .user = true};

struct Visibility {
  Timestamp delivered;
  Hidden hidden;
  Stream stream = Stream::kVisibility;

  std::string Payload() const;
  static Visibility Of(const LogEntry& entry);
};

// A page's deletion or restoration. It concerns the revisions dated up to `time`.
struct Deletion {
  Timestamp delivered;
  Timestamp time;
  bool deleted = true;
  bool suppresses = false;

  std::string Payload() const;
  static Deletion Of(const LogEntry& entry);
  bool operator==(const Deletion&) const = default;
};

// Whether the first takes precedence. Each is a strict order, so arrival never decides.
bool Supersedes(const Tags& first, const Tags& second);
bool Supersedes(const Visibility& first, const Visibility& second);
bool Supersedes(const Deletion& first, const Deletion& second);

// Of `text`, `comment` and `user`, in that order.
TextList PartsOf(Hidden hidden);
Hidden HiddenIn(std::optional<TextList> parts);

}  // namespace mwhist::model
