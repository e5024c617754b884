#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "base/external_sorter.h"
#include "model/rebuild/row_output.h"

namespace mwhist::model {

inline constexpr std::int64_t kUnknownBytes = -1;

// Finishes the rows of revisions whose parent is not the revision before them on their page.
class ByteDiffs {
 public:
  // It has two sorters.
  explicit ByteDiffs(const SortSpace& space) : sizes_(space), waiting_(space) {}

  void AddSize(std::int64_t revision_id, std::int64_t bytes);
  // Requires a row with a parent and a size. Safe to call from several threads.
  void Hold(const Row& row);
  void WriteRows(const RowOutput& out);

 private:
  struct Size {
    std::int64_t revision_id = 0;
    std::int64_t bytes = 0;

    auto operator<=>(const Size&) const = default;
  };

  ExternalSorter<Size> sizes_;
  ExternalSorter<std::int64_t> waiting_;  // By parent.
  std::mutex mutex_;
  std::string buffer_;
};

}  // namespace mwhist::model
