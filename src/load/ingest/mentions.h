#pragma once

// Revisions that other events mention. Where many never came, page_change has a hole.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/period.h"
#include "model/event.h"
#include "store/run/staged_run.h"

namespace mwhist::load {

// The recent revisions that one day's events mention, or a random sample of them if they are many.
class Mentions {
 public:
  void Add(std::string_view wiki, const model::Event& event);
  void Merge(const Mentions& other);

  // Puts into the run's ledger those that have no event of their own, where they are more than
  // protections and imports account for. `day` is that of the events.
  void NoteAwaited(Day day, store::StagedRun& staged) const;

 private:
  struct Mention {
    std::int64_t id = 0;
    bool by_tags = false;
    Timestamp time;

    auto operator<=>(const Mention&) const = default;
  };

  bool IsSampled(std::int64_t id) const;
  void Keep(std::string_view wiki, const Mention& mention);
  void Resample();

  std::map<std::string, std::vector<Mention>, std::less<>> by_wiki_;
  std::size_t size_ = 0;
  int halvings_ = 0;
};

// Forgets the awaited revisions that have come, and takes back the coverage of page_change where
// too many have not. Returns each such day, and why.
std::multimap<Day, std::string> UncoverAwaited(store::StagedRun& staged);

}  // namespace mwhist::load
