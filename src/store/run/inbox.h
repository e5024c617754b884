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
#include "store/run/edit.h"
#include "store/table/memory_shares.h"

namespace mwhist::store {

// Claims and facts, packed by day and wiki, until they are applied. What does not fit in a share of
// the memory limit waits on disk.
class Inbox {
 public:
  // One thread's share of one wiki's day.
  class Tray {
   public:
    std::int64_t events = 0;
    Timestamp last_delivery;

   private:
    friend class Inbox;
    struct Spilled {
      std::int64_t offset = 0;
      std::size_t bytes = 0;
    };

    std::vector<std::string> chunks_;
    std::vector<Spilled> spilled_;
    std::int64_t step_bytes_ = 0;  // What applying it takes.
  };

  // What was delivered on some days.
  struct Summary {
    std::int64_t events = 0;
    std::optional<Timestamp> last_delivery;
    std::map<std::string_view, std::pair<Day, Day>> days_of_wiki;  // The first and the last.
  };

  // `worker` is below `runtime.threads`, and calls with the same one must not overlap.
  explicit Inbox(const Runtime& runtime);

  Tray& TrayFor(int worker, Day day, std::string_view wiki);
  void Add(int worker, Tray& tray, const model::Claim& claim);
  void Add(int worker, Tray& tray, const model::Fact& fact);

  // Both cover one day, or all. The inbox keeps its content.
  Summary Summarize(std::optional<Day> day) const;
  // In steps that fit the memory limit. The rows do not depend on how it divides them.
  void ApplyTo(Edit& edit, std::optional<Day> day);

 private:
  struct alignas(64) Desk {
    std::map<Day, std::map<std::string, Tray, std::less<>>> trays;
    std::string record;
    std::int64_t bytes_held = 0;
  };
  struct Bundle;

  void File(Desk& desk, Tray& tray, std::int64_t step_bytes);
  void Spill(Desk& desk);
  std::map<std::pair<Day, std::string_view>, Bundle> Bundles(std::optional<Day> day) const;
  WikiBatch Load(const Bundle& bundle) const;
  void ApplySorted(Edit& edit, std::string_view wiki, const Bundle& bundle) const;

  const Runtime& runtime_;
  MemoryShares shares_;
  std::vector<Desk> desks_;
  std::once_flag scratch_made_;
  std::unique_ptr<ScratchFile> scratch_;
};

}  // namespace mwhist::store
