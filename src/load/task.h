#pragma once

#include <string>
#include <string_view>

#include "base/runtime.h"

namespace mwhist::load {

// Does one task that a job on another machine gave to its cluster, and returns the result.
std::string DoTask(std::string_view message, const Runtime& runtime);

}  // namespace mwhist::load
