#pragma once

// The metrics of sql/metrics/.

#include <string>
#include <string_view>
#include <vector>

#include "analytics/selection.h"

namespace mwhist::analytics {

struct Metric {
  std::string name;
  std::string_view sql;

  static std::vector<Metric> All();
  // Throws a usage error that suggests or lists the right names.
  static Metric Named(std::string_view name);

  // The file's first line.
  std::string_view Summary() const;
  bool ReadsAllWikis() const { return sql.contains("global_users"); }
};

struct MetricRequest {
  Selection selection;
  bool by_day = false;
  int top_size = 10;
  Timestamp now = kFarAhead;  // No later period is listed for want of data.
};

// The metric's file, after the macros that stand for the request. It runs as it is.
std::string PlainMetricScript(const Metric& metric, const MetricRequest& request);

// The same as a view called `result`, in order, and with the columns `is_final` and `caveats`.
std::string FlaggedMetricScript(const Metric& metric, const MetricRequest& request,
                                const store::Ledger& ledger);

}  // namespace mwhist::analytics
