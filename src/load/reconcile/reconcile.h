#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/rebuild/records.h"
#include "model/site.h"
#include "sources/baseline.h"
#include "store/run/writer.h"
#include "store/table/workspace.h"

namespace mwhist::load {

struct ReconcileRequest {
  sources::BaselineRequest baseline;
  // If not, the input must be an XML dump, and the baseline ends where that does.
  bool has_month = true;
  std::set<int> content_namespaces;    // For an XML dump, which does not tell.
  std::int64_t target_file_bytes = 0;  // 0 is the table's setting.
  // Accepts a snapshot that has no rows for months in which the table has many.
  bool allow_missing_months = false;
  // Accepts it whatever it seems to lack, and doubts nothing.
  bool assume_complete = false;
  // The greatest share that it may lack of the events rows that it replaces, or of the old
  // baseline.
  std::optional<double> max_loss;
  bool records_drift = true;
  // On a cluster, how much input one task reads.
  std::int64_t task_bytes = std::int64_t{2} << 30;
};

// A baseline from what a wiki's own API has shown.
struct RebuildRequest {
  std::string wiki;
  std::map<std::int32_t, bool> namespaces;  // Whether each holds content.
  model::Site site;
  std::vector<std::string> implicit_groups;  // Empty for the table's, or else the usual ones.
  // Events that were delivered from then on are applied again. No row is cut for being later.
  Timestamp end;
  std::function<void(model::RecordSink&)> read;
  // Optional. Adds to the ledger in the same commit, and is called again if that is retried.
  std::function<void(store::StagedRun&)> record;
  bool assume_complete = false;  // Accepts the loss of revisions that the table has.
};

struct ReconcileReport {
  Timestamp end;
  std::optional<Month> month;  // Unset unless the baseline is monthly.
  sources::BaselineCounts read;
  std::int64_t rows = 0;
  std::int64_t files = 0;
  std::int64_t snapshot_rows_replaced = 0;
  std::int64_t events_rows_superseded = 0;
  std::int64_t events_rows_kept = 0;
  std::int64_t repeated_revisions = 0;  // Rows left out for repeating another.
  store::Doubts doubts;
  std::string drift;                 // As JSON. Empty if none was measured.
  std::vector<std::string> unknown;  // What its source cannot tell, worded for the user.
  store::RunOutcome outcome;
};

// The monthly job. It takes the writer slot only once the snapshot's files are written.
ReconcileReport Reconcile(const store::Workspace& workspace, const ReconcileRequest& request);

// The same for rows that are rebuilt from records. They replace any baseline that the wiki has,
// whatever its end. Throws BadInput if there are none, or if they lack revisions that the table
// has.
ReconcileReport ReconcileRebuilt(const store::Workspace& workspace, const RebuildRequest& request);

}  // namespace mwhist::load
