#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "load/follow/follow.h"
#include "load/reconcile/reconcile.h"

namespace mwhist::load {

struct SyncRequest {
  // Its wikis are those to sync.
  FollowRequest follow;
  bool keeps_following = false;
  // It then looks for a new dump this often, and reconciles it in a workspace of its own.
  std::chrono::milliseconds dump_interval = std::chrono::days(1);
  std::function<store::Workspace()> open_workspace;
  std::string dumps_url = "https://dumps.wikimedia.org";
  std::string user_agent;
  std::filesystem::path download_dir;
  // Past this, it says the size and stops.
  std::int64_t most_download_bytes = std::int64_t{10} << 30;
  // Both are optional. The first is called before a wiki's download.
  std::function<void(const std::string& wiki, Month, std::int64_t bytes)> on_download;
  std::function<void(const ReconcileReport&)> on_reconcile;
};

struct SyncReport {
  std::int64_t downloaded_bytes = 0;
  std::map<std::string, Month> reconciled;
  FollowReport followed;
};

// Brings wikis up to date from the public dumps and streams, doing only what the table lacks.
SyncReport Sync(const store::Workspace& workspace, const SyncRequest& request);

}  // namespace mwhist::load
