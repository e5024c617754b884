#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/arena.h"
#include "base/external_sorter.h"
#include "model/state.h"

namespace mwhist::store {

// Brings together any number of sightings of pages or of users, in bounded memory. All members are
// safe to call from several threads, and the adding ends with the first Take.
template <typename Record>
class SightingSorter {
 public:
  using Merger = void (*)(Record&, const Record&);

  // All that was added about some pages or users.
  struct Stretch {
    std::vector<Record> merged;  // By wiki and id.
    std::vector<Record>
        retracted;  // The same, but several may have one key. Each has a merged one.
    Arena text;
  };

  // Where most sightings are copies of others, `skips_copies` saves sorting them.
  SightingSorter(const SortSpace& space, Merger merge, bool skips_copies);

  void Add(std::span<const Record> sightings);
  // The sighting of a row that has been replaced.
  void Retract(const Record& sighting);

  // The next ones in order. Empty at the end.
  Stretch Take();

 private:
  struct SortKey {
    const std::string* wiki = nullptr;
    std::int64_t id = 0;
    bool is_retracted = false;

    bool operator<(const SortKey& other) const {
      return wiki == other.wiki ? id < other.id : *wiki < *other.wiki;
    }
  };

  // Requires the lock.
  const std::string* Intern(std::string_view wiki);
  bool IsCopy(const Record& sighting, std::string_view encoded);

  Merger merge_;
  std::vector<std::atomic<std::uint64_t>> recent_digests_;
  std::mutex mutex_;
  std::set<std::string, std::less<>> wikis_;
  const std::string* last_wiki_ = nullptr;
  ExternalSorter<SortKey> sorter_;
};

}  // namespace mwhist::store
