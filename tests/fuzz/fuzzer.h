#pragma once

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

}  // namespace mwhist::fuzz
