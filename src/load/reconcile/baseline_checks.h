#pragma once

#include <map>
#include <string>
#include <vector>

#include "load/reconcile/baseline.h"
#include "load/reconcile/doubts.h"

namespace mwhist::load {

// Whether a snapshot is whole: by what the table knows, and else by the evidence inside it.
class BaselineChecks {
 public:
  // Looks at the snapshot alone, which needs no writer slot. The references must outlive it.
  BaselineChecks(const store::Workspace& workspace, const ReconcileRequest& request,
                 Baseline& baseline);

  // Throws BadInput if it must not replace what the unchanged run has, whose baselines have those
  // extents. Otherwise returns, and warns of, the periods that stay in doubt.
  store::Doubts Against(const store::StagedRun& staged, const store::Extents& extents) const;

 private:
  // On several threads.
  void ForEachWiki(
      const std::function<void(const std::string&, const sources::WikiExtent&)>& work) const;
  std::vector<Doubt> UnsettledDoubts(const store::Ledger& ledger, const std::string& wiki) const;

  const ReconcileRequest& request_;
  const Runtime& runtime_;
  const Baseline& baseline_;
  const sources::BaselineCounts& read_;
  store::RevisionIndex index_;  // Of the snapshot alone.
  std::map<std::string, std::vector<Doubt>> inner_doubts_;
};

}  // namespace mwhist::load
