#pragma once

// `check --against-wiki`.

#include <cstdint>
#include <optional>

#include "cli/wiki_options.h"

namespace mwhist::cli {

struct WikiCheckOptions {
  bool is_wanted = false;
  store::Wikis wikis;
  std::optional<std::int64_t> sample;
  std::optional<std::int64_t> seed;
  WikiOptions client;

  void Declare(Command& command);
};

void RunWikiCheck(const WikiCheckOptions& options, Session& session);

}  // namespace mwhist::cli
