#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/rebuild/records.h"

namespace mwhist::sources::xml {

// Splits a dump's titles into their namespace and their text.
class Titles {
 public:
  // `names` are those of <siteinfo>, if it has any.
  explicit Titles(const std::map<std::int32_t, std::string>& names = {});

  // By its prefix, unless the namespace is known.
  model::Title Split(std::string_view title, std::optional<std::int32_t> known = {}) const;

 private:
  std::map<std::int32_t, std::string> names_;
  std::map<std::string, std::int32_t> by_prefix_;
};

}  // namespace mwhist::sources::xml
