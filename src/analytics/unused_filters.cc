// A mistyped tag or namespace would read as zero.

#include <nlohmann/json.hpp>

#include "analytics/metric.h"
#include "base/unknown_name.h"

namespace mwhist::analytics {

void WarnOfUnusedFilters(const TableVersion& version, const MetricRequest& request,
                         const Runtime& runtime) {
  const Selection& selection = request.selection;
  const auto values_of = [&](std::string_view expression) {
    std::vector<std::string> values;
    const std::string script = fmt::format(
        "SELECT DISTINCT value FROM (SELECT {}::VARCHAR AS value FROM history WHERE {} AND {})\n"
        "WHERE value IS NOT NULL ORDER BY value",
        expression, selection.WikiCondition("wiki_id"), selection.TimeCondition("event_timestamp"));
    const query::SqlOptions options = version.Reading(selection.wikis, selection.period());
    for (const auto& row : FetchSql(version.table.rows, script, options, runtime)) {
      values.push_back(row.at("value"));
    }
    return values;
  };
  const auto check = [&](std::string_view kind, const auto& chosen, std::string_view expression) {
    if (chosen.empty()) return;
    const std::vector<std::string> used = values_of(expression);
    for (const auto& one : chosen) {
      const std::string name = fmt::to_string(one);
      if (used.empty() || std::ranges::contains(used, name)) continue;
      runtime.reporter->Warn(fmt::format("among these wikis' rows of these days, {}",
                                         UnknownName(kind, name, used).what()));
    }
  };
  check("tag", request.filters.tags, "unnest(revision_tags)");
  check("namespace", request.filters.namespaces, "page_namespace_historical");
}

}  // namespace mwhist::analytics
