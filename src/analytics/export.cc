#include "analytics/export.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "analytics/provenance.h"
#include "base/unknown_name.h"
#include "query/text.h"
#include "store/table/layout.h"

namespace mwhist::analytics {

std::int64_t Export(const TableVersion& version, const ExportRequest& request,
                    const OutputFile& file, const Runtime& runtime) {
  const Selection& selection = request.selection;
  const store::HistoryTable& table = version.table;
  selection.Check(table, version.snapshot);
  const iceberg::Schema own = store::HistoryDefinition().schema;
  const iceberg::Schema schema = store::RequireHistorySchema(table.rows);
  for (const std::string& column : request.columns) {
    if ((request.unmasked ? schema : own).Find(column) != nullptr) continue;
    if (schema.Find(column) != nullptr) {
      throw UsageError("{} is another engine's column, which only --unmasked exports", column);
    }
    throw UnknownName(
        "column", column,
        {std::from_range, schema.fields | std::views::transform(&iceberg::Field::name)});
  }
  std::vector<std::string> conditions = {selection.WikiCondition("wiki_id")};
  if (selection.from || selection.to)
    conditions.push_back(selection.TimeCondition("event_timestamp"));
  if (request.entity) conditions.push_back("event_entity = " + query::SqlString(*request.entity));
  if (request.source) conditions.push_back("source = " + query::SqlString(*request.source));
  if (request.where) conditions.push_back(fmt::format("({}\n)", *request.where));
  const std::string columns =
      fmt::format("{}", fmt::join(request.columns | std::views::transform(query::SqlName), ", "));
  // Rows of other days can show that a page is suppressed, and --where may read them.
  query::SqlOptions options = version.Reading(
      selection.wikis, request.unmasked && !request.where ? selection.period() : Period());
  options.verifies_headers = true;
  options.provenance = Provenance(version, selection.wikis).dump();
  return file.Write(
      table.rows,
      fmt::format("SELECT {} FROM {} WHERE {}", columns.empty() ? "*" : columns,
                  request.unmasked ? "history" : "publishable", fmt::join(conditions, " AND ")),
      options, runtime);
}

}  // namespace mwhist::analytics
