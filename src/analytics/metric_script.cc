#include "analytics/metric_script.h"

#include <map>
#include <utility>

#include "base/assets.h"
#include "base/text.h"
#include "query/text.h"

namespace mwhist::analytics {
namespace {

constexpr std::string_view kPartsFolder = "sql/metric_parts/";

// Each macro's statement, by its name.
using Macros = std::map<std::string, std::string>;

std::string SqlStrings(const std::set<std::string>& texts) {
  return fmt::to_string(fmt::join(texts | std::views::transform(query::SqlString), ", "));
}

// From the range's start to as far past its end as the metric looks.
Period Reach(const Metric& metric, const MetricRequest& request) {
  Period reach = request.selection.period();
  reach.until = metric.Heading("Looks ahead") ? kFarAhead
                                              : std::min(reach.until + metric.Window(), kFarAhead);
  return reach;
}

std::string NamespaceCondition(const MetricFilters& filters) {
  if (!filters.has_namespaces()) return "true";
  if (filters.namespaces.empty()) return "is_content";
  return fmt::format("number IN ({}){}", fmt::join(filters.namespaces, ", "),
                     filters.content ? " OR is_content" : "");
}

// The revisions in the range that pass the filters by tag and by type of editor.
std::string ChosenEdits(const MetricFilters& filters) {
  std::string edits = "FROM revisions() WHERE is_in_range(event_timestamp)";
  if (!filters.tags.empty()) {
    edits += fmt::format(" AND list_has_any(revision_tags, [{}])", SqlStrings(filters.tags));
  }
  if (filters.editor_types.empty()) return edits;
  return fmt::format("WITH dated AS ({})\nFROM attributed(dated) WHERE editor_type IN ({})", edits,
                     SqlStrings(filters.editor_types));
}

// A filter that is not set becomes a constant, and so costs no scan or join.
Macros RequestMacros(const Metric& metric, const MetricRequest& request) {
  Macros macros;
  const auto define = [&](std::string_view signature, std::string_view body) {
    macros[std::string(signature.substr(0, signature.find('(')))] =
        fmt::format("CREATE OR REPLACE MACRO {} AS {};\n", signature, body);
  };
  const Selection& selection = request.selection;
  define("is_chosen(wiki)", selection.WikiCondition("wiki"));
  define("wiki_of(wiki)", request.per_wiki ? "wiki" : "''");
  define("adds_up_wikis()", request.per_wiki || selection.wikis.size() == 1 ? "false" : "true");
  define("top_size()", std::to_string(request.top_size));

  define("is_in_range(moment)", selection.TimeCondition("moment"));
  define("is_in_reach(moment)", TimeCondition("moment", Reach(metric, request)));
  define("range_start()", query::SqlTime(selection.period().from));
  define(
      "period_of(moment)",
      fmt::format("date_trunc('{}', make_timestamp(epoch_us(moment)))::DATE", NameOf(request.by)));
  define("period_length()", fmt::format("INTERVAL 1 {}", NameOf(request.by)));
  define("last_period()",
         selection.to ? fmt::format("period_of({})",
                                    query::SqlTime(std::min<Timestamp>(*selection.to, request.now)))
                      : "NULL");
  define("seconds_between(earlier, later)", "(epoch_us(later) - epoch_us(earlier)) / 1e6");

  const MetricFilters& filters = request.filters;
  define("chosen_edits()", "TABLE " + ChosenEdits(filters));
  define("chooses_editor_types()", filters.editor_types.empty() ? "false" : "true");
  define("has_chosen_edit(wiki, page, moment)",
         filters.tags.empty() && filters.editor_types.empty()
             ? "true"
             : "(wiki, page, moment) IN (\n"
               "    SELECT (wiki_id, page_id, event_timestamp) FROM chosen_edits())");
  define("is_in_namespace(number, is_content)", NamespaceCondition(filters));
  define("is_now_in_namespace(wiki, page)",
         filters.has_namespaces()
             ? "(wiki, page) IN (\n    SELECT (wiki_id, page_id) FROM page_state\n"
               "    WHERE is_chosen(wiki_id) AND is_in_namespace(page_namespace, "
               "page_namespace_is_content))"
             : "true");
  return macros;
}

// Moves the statements of the macros that `sql` calls from `undefined` to `script`.
void DefineCalled(std::string_view sql, Macros& undefined, std::string& script) {
  for (auto& [name, statement] : undefined) {
    if (statement.empty() || !sql.contains(name + '(')) continue;
    const std::string definition = std::exchange(statement, {});
    DefineCalled(definition, undefined, script);
    script += definition;
  }
}

std::string Definitions(std::string_view sql, Macros macros, bool has_comments) {
  for (const auto& [path, part] : Assets()) {
    if (!path.starts_with(kPartsFolder)) continue;
    // A file's name is that of its macro.
    macros[std::filesystem::path(path).stem()] =
        has_comments ? std::string(part) : WithoutComments(part);
  }
  std::string script;
  DefineCalled(sql, macros, script);
  return script;
}

}  // namespace

std::string WithoutComments(std::string_view file) {
  std::string code;
  for (const auto piece : file | std::views::split('\n')) {
    const std::string_view line(piece);
    const std::size_t start = line.find_first_not_of(' ');
    if (start == std::string_view::npos || line.substr(start).starts_with("--")) continue;
    code.append(line) += '\n';
  }
  return code;
}

std::string MacrosFor(std::string_view sql, const Metric& metric, const MetricRequest& request) {
  return Definitions(sql, RequestMacros(metric, request), false);
}

std::string ShownColumns(const MetricRequest& request) {
  return fmt::format("COLUMNS(lambda name: name NOT IN ({}'unknowns'))",
                     request.per_wiki ? "" : "'wiki', ");
}

bool ReadsState(const Metric& metric, const MetricRequest& request) {
  const std::string script = PlainMetricScript(metric, request);
  return script.contains("page_state") || script.contains("user_state");
}

Period HistoryRead(const Metric& metric, const MetricRequest& request) {
  const std::string macros = MacrosFor(metric.sql, metric, request);
  // The caveat of unknown namespaces reads the range.
  if (!macros.contains("revisions(") && !request.filters.content) return kNever;
  return macros.contains("is_in_reach(") ? Reach(metric, request) : request.selection.period();
}

std::string PlainMetricScript(const Metric& metric, const MetricRequest& request) {
  return fmt::format("{}\nSELECT {} FROM (\n{}) ORDER BY ALL;\n",
                     Definitions(metric.sql, RequestMacros(metric, request), true),
                     ShownColumns(request), metric.sql);
}

}  // namespace mwhist::analytics
