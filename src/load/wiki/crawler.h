#pragma once

#include <optional>
#include <span>

#include "base/period.h"
#include "load/wiki/crawl_file.h"
#include "sources/wiki/wiki_api.h"

namespace mwhist::load {

// MediaWiki dates a change before it commits it, so a list can gain rows this far behind its end.
inline constexpr std::chrono::minutes kLongestCommit{10};

// The wiki has other revisions or log entries under ids that the crawl file knows.
class OtherHistory : public Error {
 public:
  explicit OtherHistory(const std::string& message) : Error(ErrorKind::kBadInput, message) {}
};

// Which part of a wiki is wanted.
struct CrawlScope {
  // The periods whose page events are wanted. Unset for the whole wiki.
  std::optional<Periods> periods;
  bool wants_deleted_revisions = true;
};

// Stores a wiki's answers in a crawl file, and asks what they call for. The API shows states, and
// the log says which of those have changed: after a deletion, for example, it asks for the
// revisions that are deleted under that title. The questions wait in the file, so none is lost when
// the program is killed.
class Crawler {
 public:
  Crawler(sources::WikiApi& api, CrawlFile& file, CrawlScope scope)
      : api_(api), file_(file), scope_(std::move(scope)) {}

  // Stores the answer. With `follows_up`, it also queues the questions that its news raises.
  void Take(const sources::ApiAnswer& answer, bool follows_up = true);

  // Queues a request, and its continuations.
  void AskList(const sources::ApiParameters& parameters);
  // Both queue a list of a period, from its end backwards.
  void AskRevisions(Period period);
  void AskLog(Period period);
  void AskRevision(std::int64_t id, Ask kind = Ask::kRevision);
  // Queues the pages whose redirect flag did not come with their newest revisions.
  void AskUnflaggedPages();

  // Reads the newest revisions and log entries, whatever their age, and queues the rest back to
  // what the file had at the reading before. Returns the wiki's time.
  Timestamp ReadNewest(Timestamp last_read);

  // Whether the log has told of a change that only a recheck can find, since the last call.
  bool TakeCallForRecheck();

  // Asks until nothing is left to ask, and commits each answer. `on_request` follows each request.
  void AskAll(const std::function<void()>& on_request = {});

 private:
  void RequireSameTime(const auto& before, const auto& now);
  void AskVanished(const sources::ApiAnswer& newest);
  void RecallComment(model::RevisionRecord& revision);
  void ForgetHiddenComment(std::int64_t revision_id);
  void TakeRevision(model::RevisionRecord revision, Timestamp now, bool follows_up);
  void TakeEntry(const model::LogRecord& entry, bool follows_up);
  void FollowUpAccount(const model::LogRecord& entry);
  void FollowUpDeletion(const model::LogRecord& entry);
  void FollowUpPage(const model::LogRecord& entry);
  void AskActor(const std::optional<model::Actor>& actor);
  void AskHistory(const model::Title& title);

  // Whether a list of the newest rows has reached those that the reading before had.
  bool ReachesKnown(CrawlFile::Table table, const auto& records);
  sources::ApiParameters RequestFor(Ask kind, std::vector<std::string>& subjects);
  void LookAmongDeleted(std::span<const std::string> ids, const sources::ApiAnswer& answer);

  sources::WikiApi& api_;
  CrawlFile& file_;
  CrawlScope scope_;
  std::optional<Timestamp> last_read_;
};

inline constexpr std::string_view kRevertedTag = "mw-reverted";

// By its tags. A job then tags what it reverted, at some later time and with no log entry.
bool IsTaggedRevert(const model::RevisionRecord& revision);

}  // namespace mwhist::load
