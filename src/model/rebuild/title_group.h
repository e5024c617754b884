#pragma once

// Pages pass from title to title only by moves and merges. So the titles that these link,
// with their revisions and log entries, can be worked out apart from all others.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/revision.h"

namespace mwhist::model {

using TitleId = std::int64_t;  // A digest.

// A page's id or, if that is unknown, a negative number that stands for the page.
using PageKey = std::int64_t;
constexpr PageKey PageKeyOfEntry(std::int64_t log_id) { return (-2 * log_id) - 2; }
constexpr PageKey PageKeyOfRevision(std::int64_t id) { return (-2 * id) - 1; }

struct GroupRevision {
  static constexpr std::int64_t kUnknownParent = -1;

  std::int64_t id = 0;
  std::int64_t parent_id = 0;
  Timestamp time;
  // The latest time of any revision up to this id. It is later than `time` for an import.
  Timestamp saved;
  Timestamp saved_by = Timestamp::max();  // For an import, the time of the next other revision.
  TitleId title = 0;
  PageKey page = 0;  // For a deleted revision, the hint or 0, until ReplayLog.
  Timestamp seen_on_page;
  ContentId content = kUnknownContent;
  std::int64_t author_id = 0;
  bool hides_author = false;
  bool is_deleted = false;
  bool is_minor = false;
  bool is_suppressed = false;  // Deleted, and hidden as by a suppressing deletion.
  bool is_in_doubt = false;    // `page` is only the likelier of several.

  bool is_backdated() const { return time < saved; }
};

struct GroupEntry {
  enum class Kind : std::uint8_t { kCreate, kMove, kDelete, kRestore, kMerge, kImport, kProtect };

  Kind kind = Kind::kCreate;
  std::int64_t id = 0;
  Timestamp time;
  TitleId title = 0;
  TitleId target = 0;
  PageKey page = 0;
  std::int64_t revision_id = 0;
  std::int64_t redirect_id = 0;  // The revision of the redirect that a move left.
  std::optional<std::int64_t> actor_id;
  std::optional<Timestamp> until;
  std::optional<std::int64_t> restored_count;
  bool leaves_redirect = false;
};

struct TitleGroup {
  std::vector<GroupRevision> revisions;  // By id.
  std::vector<GroupEntry> entries;       // By time and id.

  const GroupRevision* Find(std::int64_t id) const {
    const auto found = std::ranges::lower_bound(revisions, id, {}, &GroupRevision::id);
    return found != revisions.end() && found->id == id ? &*found : nullptr;
  }
};

// A page, and the revision with which it began. That is 0 if it began with a restoration.
struct PageStart {
  std::int64_t revision_id = 0;
  PageKey page = 0;

  auto operator<=>(const PageStart&) const = default;
};

// The three steps, in their order.

// Finds the revisions that the entries made, where the log does not name them.
void MatchRevisions(TitleGroup& group);
// Gives each entry a page, where the log does not, by going back from today's titles.
void WalkBack(TitleGroup& group);
// Gives each deleted revision a page, by doing again what the log says was done.
std::vector<PageStart> ReplayLog(TitleGroup& group);

}  // namespace mwhist::model
