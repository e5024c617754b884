#include "store/table/memory_shares.h"

#include <arrow/memory_pool.h>
#include <malloc.h>
#include <mimalloc.h>

#include <algorithm>

namespace mwhist::store {
namespace {

constexpr std::int64_t kMegabyte = 1 << 20;
constexpr std::int64_t kLimitPerWorker = 128 * kMegabyte;
// What the program, its libraries and the least of each other share take.
constexpr std::int64_t kBesideStep = 160 * kMegabyte;
constexpr std::int64_t kLeastStep = 8 << 10;

}  // namespace

MemoryShares::MemoryShares(const Runtime& runtime)
    : workers(static_cast<int>(
          std::clamp<std::int64_t>(runtime.memory_limit / kLimitPerWorker, 1, runtime.threads))),
      step(std::max(
          {(runtime.memory_limit - kBesideStep) / 3 * 2, runtime.memory_limit / 4, kLeastStep})),
      sort{runtime.memory_limit / 16, runtime.scratch_dir},
      sightings{std::min(runtime.memory_limit / 64, 32 * kMegabyte), runtime.scratch_dir},
      history_sort{runtime.memory_limit / 20 / workers, runtime.scratch_dir},
      row_group(std::max(runtime.memory_limit / 8 / workers, kMegabyte)),
      absorbed(std::max(runtime.memory_limit / 16 / workers, kMegabyte)) {}

void ReleaseFreedMemory() {
  arrow::default_memory_pool()->ReleaseUnused();
  mi_collect(/*force=*/true);
  malloc_trim(0);
}

}  // namespace mwhist::store
