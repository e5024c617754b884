#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "load/follow_and_fill.h"
#include "load/reconcile/reconcile.h"

namespace mwhist::load {

struct SyncRequest {
  // Its wikis are those to sync.
  LiveRequest live;
  bool keeps_following = false;
  // It then looks for a new dump this often, and reconciles it in a workspace of its own.
  std::chrono::milliseconds dump_interval = std::chrono::days(1);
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
  LiveReport live;
};

// Brings wikis up to date from the public dumps, streams and APIs, doing only what the table lacks.
SyncReport Sync(const store::Workspace& workspace, const SyncRequest& request);

}  // namespace mwhist::load
