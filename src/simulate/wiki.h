#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "simulate/random.h"
#include "simulate/simulate.h"

namespace mwhist::simulate {

using Seconds = std::uint32_t;  // Since 1970.
using Id = std::uint32_t;

constexpr Seconds ToSeconds(Timestamp time) {
  return static_cast<Seconds>(ToMicros(time) / 1'000'000);
}

// Names the independent random sequences of a wiki.
enum class Topic : std::uint8_t {
  kSittings,
  kPageIds,
  kLength,
  kTime,
  kHistory,
  kNamespace,
  kTitle,
  kAccount,
  kContent,
  kComment,
  kEvent,
};

// An account, or an IP address.
struct Editor {
  Id number = 0;
  bool has_account = false;

  bool IsAdmin() const { return has_account && number % 256 == 1; }
  bool IsBot() const { return has_account && number % 256 == 3; }
};

// The pages of about one length. Pages are ranked from the longest class to the shortest.
struct LengthClass {
  std::uint32_t length = 0;
  std::uint32_t pages = 0;
  std::uint32_t first_rank = 0;
  std::uint32_t first_slot = 0;
};

// One wiki as of the snapshot, in a few numbers from which every page follows.
//
// Revision ids are dense and rise with time. They come in sittings of two, minutes apart. Each page
// owns a run of slots, and a shuffle of the sittings turns those into ids from all over history.
// With locality, history has eras, and neighbouring slots of short pages go to the same one.
class Wiki {
 public:
  enum class Kind : std::uint8_t { kItems, kMedia, kText };

  Wiki(const Scenario& scenario, int index, double share);

  const std::string& name() const { return name_; }
  const std::string& domain() const { return domain_; }
  int index() const { return index_; }  // 0 is the largest.
  Kind kind() const;
  std::uint32_t revisions() const { return revisions_; }
  std::uint32_t pages() const { return pages_; }
  std::uint32_t accounts() const { return accounts_; }
  const std::vector<LengthClass>& classes() const { return classes_; }
  Seconds end() const { return end_; }

  template <typename... Parts>
  Random RandomFor(Topic topic, Parts... parts) const {
    return random_.For(topic, parts...);
  }

  // Ranks from pages() on belong to pages made after the snapshot.
  Id PageId(std::uint32_t rank) const;
  std::vector<Id> RevisionIds(std::uint32_t rank) const;  // Rising.
  Seconds RevisionTime(Id revision) const;

  Seconds Registered(Id account) const;
  bool IsTemporary(Id account) const;
  // Both choose among those who had registered by that revision.
  Editor PickEditor(Id revision, Random& random) const;
  Editor PickAdmin(Id revision, Random& random) const;
  // An estimate that never falls, not a count.
  std::int64_t EditCount(Id account, Id revision) const;

 private:
  void AddClass(std::uint32_t length, std::uint32_t pages);
  std::uint32_t SittingOf(std::uint32_t pair_of_slots) const;
  // When that part of the wiki's history had passed. Activity grows linearly.
  double TimeAt(double part) const;
  std::uint32_t AccountsAt(Id revision) const;

  int index_;
  std::string name_;
  std::string domain_;
  Random random_;
  Seconds start_;
  Seconds end_;
  std::uint32_t revisions_;
  std::uint32_t accounts_;
  std::uint32_t pages_ = 0;
  std::uint32_t slots_ = 0;
  std::vector<LengthClass> classes_;
  Shuffle sittings_;
  Shuffle page_ids_;
  bool has_locality_;
  std::uint32_t eras_ = 1;
  std::uint32_t era_sittings_ = 0;
  std::uint32_t spread_sittings_ = 0;  // Those of the long pages, which have part in every era.
};

std::vector<Wiki> MakeWikis(const Scenario& scenario);

}  // namespace mwhist::simulate
