#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/runtime.h"
#include "base/scratch_file.h"
#include "store/run/staged_run.h"
#include "store/table/memory_shares.h"

namespace mwhist::store {

// Candidates and log entries, packed by day and wiki, until they are applied. What does not fit in
// a share of the memory limit waits on disk.
class EventBuffer {
 public:
  // One thread's share of one wiki's day.
  class Partition {
   public:
    std::int64_t events = 0;
    Timestamp last_delivery;

   private:
    friend class EventBuffer;
    struct Spilled {
      std::int64_t offset = 0;
      std::size_t bytes = 0;
    };

    std::vector<std::string> chunks_;
    std::vector<Spilled> spilled_;
    std::size_t candidates_ = 0;
    std::size_t entries_ = 0;
    std::int64_t step_bytes_ = 0;  // What applying it takes.
  };

  // What was delivered on some days.
  struct Summary {
    std::int64_t events = 0;
    std::optional<Timestamp> last_delivery;
    std::map<std::string_view, std::pair<Day, Day>> days_of_wiki;  // The first and the last.
  };

  // `worker` is below `runtime.threads`, and calls with the same one must not overlap.
  explicit EventBuffer(const Runtime& runtime);

  Partition& PartitionFor(int worker, Day day, std::string_view wiki);
  template <typename Statement>  // A CandidateRow or a LogEntry.
  void Add(int worker, Partition& partition, const Statement& statement);

  // Both cover one day, or all. The buffer keeps its content.
  Summary Summarize(std::optional<Day> day) const;
  // In steps that fit the memory limit. The rows do not depend on how it divides them.
  void ApplyTo(StagedRun& staged, std::optional<Day> day);

 private:
  struct alignas(64) WorkerShard {
    std::map<Day, std::map<std::string, Partition, std::less<>>> partitions;
    std::string record;
    std::int64_t bytes_held = 0;
  };
  struct WikiGroup;

  void Spill(WorkerShard& shard);
  std::map<std::pair<Day, std::string_view>, WikiGroup> Groups(std::optional<Day> day) const;
  WikiBatch Load(const WikiGroup& group) const;
  void ApplySorted(StagedRun& staged, std::string_view wiki, const WikiGroup& group) const;

  const Runtime& runtime_;
  MemoryShares shares_;
  std::vector<WorkerShard> shards_;
  std::once_flag scratch_made_;
  std::unique_ptr<ScratchFile> scratch_;
};

}  // namespace mwhist::store
