#pragma once

#include <cstdint>

#include "base/external_sorter.h"
#include "base/runtime.h"

namespace mwhist::store {

// How a run that changes rows divides the memory limit, in bytes. The rest is for the program
// itself and for the revision index's update, which takes an eighth.
struct MemoryShares {
  explicit MemoryShares(const Runtime& runtime);

  // How many threads plan, fetch or write at once. Each needs some memory whatever it does.
  int workers;
  // For the candidates, log entries and patches of one step, with all that is made of them.
  std::int64_t step;
  // For each of the two sorters that feed the steps: that of the input, and that of the patches.
  SortSpace sort;
  // For each of the two sorters of what rows show of pages and users.
  SortSpace sightings;
  // For each worker: each of five sorters while it plans; and while it writes, a row group and the
  // rows of the files that it absorbs.
  SortSpace history_sort;
  std::int64_t row_group;
  std::int64_t absorbed;
};

// Gives the system what the allocators hold unused. There are three, and each has a heap for each
// thread, so what one stage frees the next may not be able to use.
void ReleaseFreedMemory();

}  // namespace mwhist::store
