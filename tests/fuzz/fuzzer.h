#pragma once

#include <cstddef>
#include <cstdlib>
#include <source_location>
#include <string_view>

#include "base/error.h"

namespace mwhist::fuzz {

// Each target defines this. Throwing an Error is a proper refusal; any other exception is a
// finding.
void Try(std::string_view input);

inline void Require(bool holds, std::source_location where = std::source_location::current()) {
  if (holds) return;
  fmt::println(stderr, "{}:{}: a property does not hold", where.file_name(), where.line());
  std::abort();
}

template <typename Work>
bool Succeeds(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// All that this thread has allocated so far, freed or not.
std::size_t AllocatedBytes();

template <typename Work>
void RequireAllocationsWithin(std::size_t bytes, const Work& work,
                              std::source_location where = std::source_location::current()) {
  const std::size_t before = AllocatedBytes();
  work();
  Require(AllocatedBytes() - before <= bytes, where);
}

}  // namespace mwhist::fuzz
