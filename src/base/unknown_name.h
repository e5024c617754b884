#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace mwhist {

// The choices that the name may be a slip for, the nearest only: it starts them, or differs from
// them in letter case and by one letter, plus one for every `letters_per_slip`.
std::vector<std::string> NearestNames(std::string_view name,
                                      const std::vector<std::string>& choices,
                                      std::size_t letters_per_slip = 4);

// For a name that is not among the choices: suggests the nearest, or else lists them.
Error UnknownName(std::string_view kind, std::string_view name,
                  const std::vector<std::string>& choices);

}  // namespace mwhist
