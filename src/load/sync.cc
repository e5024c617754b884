#include "load/sync.h"

#include <algorithm>

#include "sources/live/dumps_site.h"
#include "sources/namespaces.h"

namespace mwhist::load {
namespace {

class SyncJob {
 public:
  SyncJob(const store::Workspace& workspace, const SyncRequest& request)
      : workspace_(workspace),
        request_(request),
        reporter_(*workspace.runtime.reporter),
        site_(request.dumps_url, request.user_agent),
        live_(request.live) {
    follow_.until_caught_up = !request.keeps_following;
    follow_.serves_metrics = follow_.serves_metrics && request.keeps_following;
  }

  SyncReport Run() {
    try {
      UpdateBaselines(workspace_);
    } catch (const Error& error) {
      // The streams' retention runs on, whatever ails the dumps site.
      const bool may_pass =
          error.kind() == ErrorKind::kFailed || error.kind() == ErrorKind::kNotYet;
      if (!may_pass || !HasEveryBaseline()) throw;
      reporter_.Warn(fmt::format("{}; going on without it", error.what()));
    }
    FetchNamespaces();
    const auto look_for_dumps = [&] { UpdateBaselines(live_.open_workspace()); };
    report_.live = FollowAndFill(workspace_, live_, {{request_.dump_interval, look_for_dumps}});
    return std::move(report_);
  }

 private:
  struct Dump {
    Month month;
    std::vector<sources::SiteFile> files;
    std::int64_t bytes = 0;
  };

  bool HasEveryBaseline() const {
    const auto table = store::HistoryTable::Load(workspace_.catalog, workspace_.table);
    return table && std::ranges::all_of(follow_.wikis, [&](const std::string& wiki) {
             return table->ledger.BaselineOf(wiki).has_value();
           });
  }

  void UpdateBaselines(const store::Workspace& workspace) {
    const auto table = store::HistoryTable::Load(workspace.catalog, workspace.table);
    std::map<std::string, Dump> dumps;
    std::int64_t bytes = 0;
    for (const std::string& wiki : follow_.wikis) {
      const Month month = site_.NewestComplete(wiki);
      if (table && table->ledger.BaselineOf(wiki) >= month) continue;
      Dump& dump = dumps[wiki] = {month, site_.History(wiki, month)};
      for (const sources::SiteFile& file : dump.files) dump.bytes += file.bytes;
      bytes += dump.bytes;
    }
    if (bytes > request_.most_download_bytes) {
      throw UsageError("this would download {:.1f} GB to {}; pass --yes to go ahead",
                       static_cast<double>(bytes) / (1 << 30), request_.download_dir.string());
    }
    for (const auto& [wiki, dump] : dumps) TakeDump(workspace, wiki, dump);
  }

  void TakeDump(const store::Workspace& workspace, const std::string& wiki, const Dump& dump) {
    if (request_.on_download) request_.on_download(wiki, dump.month, dump.bytes);
    const std::filesystem::path folder = request_.download_dir / wiki;
    ReconcileRequest reconcile{.baseline = {.month = dump.month, .wikis = {wiki}}};
    reporter_.Stage("Downloading " + wiki, dump.bytes);
    for (const sources::SiteFile& file : dump.files) {
      reconcile.baseline.paths.push_back(site_.Download(file, folder, reporter_));
    }
    report_.downloaded_bytes += dump.bytes;
    try {
      const ReconcileReport report = Reconcile(workspace, reconcile);
      if (request_.on_reconcile) request_.on_reconcile(report);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBadInput) throw;
      throw BadInput("{}\nThe downloads are in {}; one that you delete is fetched again",
                     error.what(), folder.string());
    }
    report_.reconciled[wiki] = dump.month;
    for (const std::filesystem::path file : reconcile.baseline.paths) {
      std::filesystem::remove_all(file.parent_path());
    }
  }

  // The baseline's rows tell of most namespaces, so nothing that goes wrong here matters much.
  void FetchNamespaces() {
    if (!follow_.namespace_paths.empty()) return;
    for (const std::string& wiki : follow_.wikis) {
      try {
        const std::optional<sources::SiteFile> file = site_.Namespaces(wiki);
        if (!file) throw Failure("the dumps site has no namespaces of {}", wiki);
        const std::string path =
            site_.Download(*file, request_.download_dir / wiki, SilentReporter());
        sources::ReadNamespaces({&path, 1});
        follow_.namespace_paths.push_back(path);
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::kInterrupted) throw;
        reporter_.Warn(
            fmt::format("{}; going on with those that the baseline shows", error.what()));
      }
    }
  }

  const store::Workspace& workspace_;
  const SyncRequest& request_;
  Reporter& reporter_;
  sources::DumpsSite site_;
  LiveRequest live_;
  FollowRequest& follow_ = live_.follow;
  SyncReport report_;
};

}  // namespace

SyncReport Sync(const store::Workspace& workspace, const SyncRequest& request) {
  for (const std::string& wiki : request.live.follow.wikis) {
    // The name becomes part of addresses and paths.
    if (wiki.empty() ||
        wiki.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
      throw UsageError(
          "--wiki takes a database name, such as simplewiki or dewiktionary, not `{}`. For any "
          "other wiki, run `mwhist sync ADDRESS`",
          wiki);
    }
  }
  for (const auto& [wiki, crawl] : LedgerOf(workspace).crawls) {
    if (crawl.file_id.empty() || !request.live.follow.wikis.contains(wiki)) continue;
    throw UsageError("{} is kept from its own API: run `mwhist sync {}`", wiki, crawl.address);
  }
  return SyncJob(workspace, request).Run();
}

}  // namespace mwhist::load
