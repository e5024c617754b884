#pragma once

#include <string>

#include "analytics/metric.h"
#include "store/table/workspace.h"

namespace mwhist::analytics {

// One HTML page that needs nothing else. With no first day, it shows the last half year by day, or
// all time by month.
std::string MakeReport(const store::Workspace& workspace, MetricRequest request);

}  // namespace mwhist::analytics
