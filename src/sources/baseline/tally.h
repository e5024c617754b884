#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/text.h"
#include "io/input_files.h"
#include "sources/baseline.h"

namespace mwhist::sources {

// Decides which rows a request takes, and counts them. One for each thread.
class Tally {
 public:
  explicit Tally(const BaselineRequest& request) : request_(&request) {}

  // `time` is plausible. `file` must outlive the tally.
  bool Admit(std::string_view wiki, std::optional<Timestamp> time,
             std::optional<std::int64_t> revision_id, const io::InputFile& file);

  void Merge(const Tally& other);

  // Throws BadInput if there was a whole month or a whole file twice.
  BaselineCounts Finish() const;

 private:
  // The least of some numbers, and the files in which it was seen.
  struct Least {
    std::int64_t number = std::numeric_limits<std::int64_t>::max();
    const io::InputFile* seen_in = nullptr;
    const io::InputFile* seen_again_in = nullptr;

    void See(std::int64_t other, const io::InputFile* file);
    void Merge(const Least& other);
  };
  // Input that holds a month twice holds its first revision and its last twice.
  struct MonthTally {
    std::int64_t rows = 0;
    Least first_revision;
    Least last_revision;  // Of the ids' complements.
  };
  struct WikiTally {
    bool wanted = true;
    std::uint64_t name_digest = 0;
    Timestamp reaches = Timestamp::min();
    std::vector<MonthTally> months;  // Backwards from the snapshot's.
  };
  struct FileTally {
    std::int64_t revisions = 0;
    std::uint64_t digest = 0;  // Of those, in any order.
  };
  WikiTally& Wiki(std::string_view name);

  const BaselineRequest* request_;
  std::unordered_map<std::string, WikiTally, TextHash, std::equal_to<>> wikis_;
  std::map<const io::InputFile*, FileTally> files_;
  std::int64_t rows_cut_ = 0;
};

// The refusal of a wiki that was asked for and is not among those `present`, which may be unknown.
[[noreturn]] void RefuseAbsentWiki(std::string_view wiki, std::vector<std::string> present);

}  // namespace mwhist::sources
