#pragma once

#include <deque>
#include <unordered_map>

#include "base/text.h"
#include "model/derive.h"
#include "sources/namespaces.h"
#include "store/run/event_buffer.h"
#include "store/run/writer.h"

namespace mwhist::load {

// The one way in for events and readings, whatever their source: it buffers them, and commits them
// a run at a time. It holds the writer slot for as long as it lives.
class EventLoader {
 public:
  // No implicit groups stand for the table's. `job` and `table` are as for store::Writer.
  EventLoader(const store::Workspace& workspace, std::string job,
              const std::vector<std::string>& implicit_groups,
              const std::vector<std::string>& namespace_paths,
              std::optional<store::HistoryTable> table = {});

  const std::optional<store::HistoryTable>& table() const { return writer_.table(); }
  const store::Ledger& ledger() const { return ledger_; }  // As before the first commit.
  const model::NamespaceMap& namespaces() const { return namespaces_.content; }
  const store::EventBuffer& buffer() const { return buffer_; }

  // Buffers the event under that day, or returns false if its wiki's baseline covers it. `worker`
  // is below the runtime's threads, and calls with the same one must not overlap.
  bool Add(int worker, const model::Event& event, Day day) {
    return routers_[worker].Add(event, day);
  }

  // The same for a reading: a row worked out from what its wiki showed at `read_at`. Of two
  // readings that may differ, the later must have the later time.
  bool Add(int worker, const model::RebuiltRow& row, Timestamp read_at) {
    return routers_[worker].Add(row, read_at);
  }

  // Publishes one day's events, or all, with what `record` then adds to the run, such as coverage.
  store::RunOutcome Commit(std::optional<Day> day,
                           const std::function<void(store::StagedRun&)>& record);

 private:
  // Takes one thread's events to their partitions of the buffer.
  class alignas(64) EventRouter : model::RowSink {
   public:
    EventRouter(EventLoader& loader, int worker) : loader_(loader), worker_(worker) {}
    bool Add(const model::Event& event, Day day);
    bool Add(const model::RebuiltRow& row, Timestamp read_at);

   private:
    struct Wiki {
      model::WikiSettings settings;
      Day day;
      store::EventBuffer::Partition* partition = nullptr;  // That day's.
    };

    struct RecentRevision {
      const store::EventBuffer::Partition* partition = nullptr;
      std::int64_t id = 0;
      Timestamp delivered;
    };
    static constexpr std::size_t kRecentRevisions = 8192;

    // Turns to the partition for one event or reading. Null if the wiki's baseline covers it.
    const model::WikiSettings* Open(std::string_view name, Timestamp delivered, Day day);
    void Add(const model::CandidateRow& row) override;
    bool HasOwnEvent(std::int64_t revision_id, Timestamp time) const override;
    std::size_t PlaceOfRecent(std::int64_t revision_id) const;
    void Add(const model::LogEntry& entry) override { loader_.buffer_.Add(worker_, *to_, entry); }

    EventLoader& loader_;
    int worker_;
    model::Deriver deriver_;
    std::unordered_map<std::string, Wiki, TextHash, std::equal_to<>> wikis_;
    store::EventBuffer::Partition* to_ = nullptr;  // That of the event in hand.
    // Some of the latest. Many edits follow one of those, and need not recover it.
    std::vector<RecentRevision> recent_ = std::vector<RecentRevision>(kRecentRevisions);
  };

  void Stage(store::StagedRun& staged, std::optional<Day> day);

  store::Writer writer_;
  store::Ledger ledger_;
  std::vector<std::string> implicit_groups_ = model::kImplicitGroups;
  sources::WikiNamespaces namespaces_;
  store::EventBuffer buffer_;
  std::deque<EventRouter> routers_;
  store::Wikis warned_of_;
};

}  // namespace mwhist::load
