#pragma once

// The options of the commands that ask a wiki's API.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "sources/wiki/wiki_api.h"
#include "store/table/ledger.h"

namespace mwhist::cli {

struct WikiOptions {
  std::vector<std::string> apis;  // Each `URL` or `WIKI=URL`.
  std::string contact;
  std::optional<double> requests_per_minute;

  // Returns --api.
  Option Declare(Command& command);

  // The addresses that --api gives, by wiki. A bare one needs exactly one of `wikis`.
  std::map<std::string, std::string> Named(const store::Wikis& wikis) const;
  // For an address that the user gave. Only that one gets the environment's bot password.
  sources::WikiApiOptions For(std::string address) const;
  sources::WikiApiOptions WithoutLogin(std::string address) const;
};

}  // namespace mwhist::cli
