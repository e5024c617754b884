#pragma once

// What `follow` and `sync` share.

#include <optional>
#include <string>
#include <vector>

#include "cli/session.h"
#include "cli/wiki_options.h"
#include "load/follow_and_fill.h"

namespace mwhist::cli {

struct FollowingOptions {
  load::FollowRequest request;
  sources::EventStreamsOptions service;
  std::optional<std::string> url;
  std::vector<std::string> wikis;
  std::optional<double> retention_days;
  std::optional<std::string> listen;
  WikiOptions wiki;
  load::ApiJobOptions job;
  bool no_api = false;
  bool yes = false;

  struct Declared {
    Option url;
    Option api;
    Option no_api;
  };
  Declared Declare(Command& command);

  // With no feed.
  load::FollowRequest ToFollowRequest() const;
  load::ApiJobOptions ToJobOptions(const Session& session) const;
  // One that reads EventStreams, and prints a line for each batch. Unless `is_wikimedia`, it asks
  // only the wikis that --api names.
  load::LiveRequest ToRequest(Session& session, bool is_wikimedia) const;
};

Json JsonOf(const load::LiveReport& report);
std::string TextOf(const load::LiveReport& report);

}  // namespace mwhist::cli
