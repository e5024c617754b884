#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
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
  void Hold(const RebuiltRow& made);
  void WriteRows(const RowOutput& out);

 private:
  struct Size {
    std::int64_t revision_id = 0;
    std::int64_t bytes = 0;

    auto operator<=>(const Size&) const = default;
  };

  // With what a revision's row has beside its columns.
  struct Waiting {
    std::int64_t parent_id = 0;
    std::optional<bool> page_is_redirect;

    auto operator<=>(const Waiting&) const = default;
  };

  ExternalSorter<Size> sizes_;
  ExternalSorter<Waiting> waiting_;
  std::mutex mutex_;
  std::string buffer_;
};

}  // namespace mwhist::model
