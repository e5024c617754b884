#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "base/arena.h"
#include "base/external_sorter.h"
#include "model/plan.h"

namespace mwhist::store {

// Any number of patches to stored revisions, until their rows are fetched. They leave in the
// order of the table's files, so that each step's rows lie together.
class PatchQueue {
 public:
  explicit PatchQueue(const SortSpace& space) : sorter_(space) {}

  // Safe to call from several threads, but not once any other member has been.
  void Add(std::size_t wiki, const model::Change& change);

  bool empty() { return sorter_.Peek() == nullptr; }

  struct Next {
    std::size_t wiki = 0;
    model::Change change;
  };
  // All patches to the next row as one, with its text in `text`.
  Next Take(Arena& text);

 private:
  struct RowOrder {
    Month month;
    std::size_t wiki = 0;
    bool has_page = false;
    std::int64_t page_id = 0;
    model::HistoryPosition position;

    auto operator<=>(const RowOrder&) const = default;
  };
  struct Order {
    RowOrder row;
    std::int64_t arrival = 0;

    auto operator<=>(const Order&) const = default;
  };

  std::mutex mutex_;
  ExternalSorter<Order> sorter_;
  std::int64_t added_ = 0;
  std::string encoded_;
};

}  // namespace mwhist::store
