#pragma once

// Revisions that other events mention. Where many never came, page_change has a hole.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/period.h"
#include "model/event.h"
#include "store/edit.h"

namespace mwhist::jobs {

// Of one day's mentions by one kind of event.
struct LostRevisions {
  Period period;  // From the first to the last.
  store::Wikis wikis;
  std::int64_t lost = 0;
  std::int64_t mentioned = 0;
  bool by_tags = false;  // Else as the parents of edits.
};

// The recent revisions that one day's events mention, or a random sample of them if they are many.
class Mentions {
 public:
  void Add(std::string_view wiki, const model::Event& event);
  void Merge(const Mentions& other);

  // Looks for those that the edit's ledger says should have their own event. Gives the days on
  // which more lack it than protections and imports account for.
  std::vector<LostRevisions> FindLost(const store::Edit& edit) const;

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

}  // namespace mwhist::jobs
