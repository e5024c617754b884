#pragma once

// Revisions that the table has and a snapshot lacks. The rebuild never drops one.

#include <cstdint>
#include <map>
#include <string_view>

#include "base/period.h"
#include "load/reconcile/baseline.h"
#include "store/index/revision_index.h"

namespace mwhist::load {

class RevisionLosses {
 public:
  // Compares one wiki's revisions in the two indexes.
  RevisionLosses(const store::RevisionIndex& table, const store::RevisionIndex& snapshot,
                 std::string_view wiki, const sources::WikiExtent& extent,
                 const Baseline& baseline);

  // Throws BadInput if they are more than the request allows. Returns the months that lose more
  // than a stray few, and warns of any loss.
  Periods Judge(const ReconcileRequest& request, Reporter& reporter) const;
  // The same for a baseline from the wiki's own API.
  void JudgeWiki(bool assume_complete, Reporter& reporter) const;

 private:
  struct Count {
    std::int64_t known = 0;
    std::int64_t lost = 0;
    bool Exceeds(double share, std::int64_t strays) const;
  };

  std::string_view wiki_;
  const sources::WikiExtent* extent_;
  bool is_from_xml_;
  std::map<Month, Count> months_;
  std::int64_t lost_after_its_end_ = 0;
  Period span_ = kNever;  // Of the lost ones.
  std::int64_t example_ = 0;
};

}  // namespace mwhist::load
