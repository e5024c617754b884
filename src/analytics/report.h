#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "analytics/metric.h"

namespace mwhist::analytics {

struct ReportRequest {
  // With no first day, it is all time; by day, the last half year.
  Selection selection;
  Grain by = Grain::kMonth;
  // Any address of the one wiki of the report, in place of what the table knows. May be empty.
  std::string address;
  // An address for a wiki of which the table knows none, if its name tells of one.
  std::function<std::optional<std::string>(std::string_view wiki)> guess_address;
};

// One HTML page that needs nothing else: report/ with the data in it.
std::string MakeReport(const TableVersion& version, const ReportRequest& request,
                       const Runtime& runtime);

}  // namespace mwhist::analytics
