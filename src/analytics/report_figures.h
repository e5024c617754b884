#pragma once

// The metrics that a report shows.

#include <nlohmann/json_fwd.hpp>

#include "analytics/report.h"

namespace mwhist::analytics {

// An object of:
//   from, to      the first and last day shown
//   metrics       each metric's rows by its name, with at least one for every period shown; the
//                 rankings have only the last periods, and each of their entries has a `wiki_id`
//   year_earlier  the same without rankings, for the periods to compare with that are not shown
// `first_row` is the day of the wikis' first row, if they have any.
nlohmann::ordered_json ReportFigures(const TableVersion& version, const ReportRequest& request,
                                     std::optional<Day> first_row, const Runtime& runtime);

}  // namespace mwhist::analytics
