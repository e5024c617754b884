#pragma once

// What `follow` and `sync` share.

#include <optional>
#include <string>
#include <vector>

#include "cli/session.h"
#include "load/follow/follow.h"

namespace mwhist::cli {

struct FollowingOptions {
  load::FollowRequest request;
  sources::EventStreamsOptions service;
  std::vector<std::string> wikis;
  std::string contact;
  std::optional<double> retention_days;
  std::optional<std::string> listen;

  // Returns --url.
  Option Declare(Command& command);
  // One that reads EventStreams, and prints a line for each batch.
  load::FollowRequest ToRequest(Session& session) const;
};

Json JsonOf(const load::FollowReport& report);
std::string TextOf(const load::FollowReport& report);

}  // namespace mwhist::cli
