#pragma once

// A metric's SQL is the same for every request. It calls macros, of which some stand for the
// request, and the others are the files of sql/metric_parts/.

#include <string>
#include <string_view>

#include "analytics/metric.h"

namespace mwhist::analytics {

// One of our own files, without its lines of comment. A word such as "pages" in one would have the
// view of that name defined, which costs more than most metrics do.
std::string WithoutComments(std::string_view file);

// The statements that define the macros which `sql` calls, each after those that it calls itself.
// They have no comments.
std::string MacrosFor(std::string_view sql, const Metric& metric, const MetricRequest& request);

// The metric's columns that are for the user, as an item of a SELECT list.
std::string ShownColumns(const MetricRequest& request);

// Whether the metric rests on the present state of pages or users.
bool ReadsState(const Metric& metric, const MetricRequest& request);

// The times of the rows of `history` that the metric and its caveats need. kNever for none.
Period HistoryRead(const Metric& metric, const MetricRequest& request);

}  // namespace mwhist::analytics
