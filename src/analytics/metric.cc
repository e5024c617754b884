#include "analytics/metric.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "analytics/metric_script.h"
#include "base/assets.h"
#include "base/text.h"
#include "base/units.h"
#include "base/unknown_name.h"

namespace mwhist::analytics {
namespace {

constexpr std::string_view kMetricsFolder = "sql/metrics/";
// In the order of Grain, as DuckDB spells them.
constexpr auto kGrainNames =
    std::to_array<std::string_view>({"day", "week", "month", "quarter", "year"});

// In lower case, with `joint` between its words however they were joined.
std::string Respelled(std::string_view name, char joint) {
  std::string words = LowerCase(name);
  std::ranges::replace_if(words, [](char c) { return c == '_' || c == ' ' || c == '-'; }, joint);
  return words;
}

}  // namespace

std::vector<std::string> GrainNames() { return {kGrainNames.begin(), kGrainNames.end()}; }

std::string_view NameOf(Grain grain) { return kGrainNames.at(std::to_underlying(grain)); }

Grain GrainNamed(std::string_view name) {
  const auto* found = std::ranges::find(kGrainNames, name);
  if (found == kGrainNames.end()) throw UnknownName("period", name, GrainNames());
  return static_cast<Grain>(found - kGrainNames.begin());
}

void MetricFilters::AddNamespace(std::string_view text) {
  if (const auto number = ParseNumber<std::int32_t>(text)) {
    namespaces.insert(*number);
  } else if (LowerCase(text) == "content") {
    content = true;
  } else {
    throw UsageError("`{}` is no namespace; give its number, such as 0 for articles, or `content`",
                     text);
  }
}

void MetricFilters::AddEditorType(std::string_view text) {
  const std::vector<std::string> names = {"user", "anonymous", "bot", "group-bot", "name-bot"};
  const std::string name = Respelled(text, '-');
  if (!std::ranges::contains(names, name)) throw UnknownName("type of editor", name, names);
  if (name == "bot") {
    editor_types.insert({"group bot", "name bot"});
  } else {
    editor_types.insert(Respelled(name, ' '));
  }
}

std::vector<Metric> Metric::All() {
  std::vector<Metric> metrics;
  for (const auto& [path, sql] : Assets()) {
    if (!path.starts_with(kMetricsFolder)) continue;
    metrics.push_back({std::filesystem::path(path).stem(), sql});
  }
  std::ranges::sort(metrics, {}, &Metric::name);
  return metrics;
}

Metric Metric::Named(std::string_view name) {
  const std::string wanted = Respelled(name, '-');
  std::vector<std::string> names;
  for (const Metric& metric : All()) {
    if (metric.name == wanted) return metric;
    names.push_back(metric.name);
  }
  throw UnknownName("metric", wanted, names);
}

std::string_view Metric::Summary() const {
  return sql.substr(0, sql.find(".\n")).substr(std::string_view("-- ").size());
}

std::string Metric::Definition() const {
  std::string definition;
  for (const auto line : sql | std::views::split('\n') | std::views::drop(2)) {
    const std::string_view text(line);
    if (!text.starts_with("-- ")) break;
    definition += text.substr(definition.empty() ? 3 : 2);
  }
  return definition;
}

std::string_view Metric::Source() const { return Heading("Source").value_or(""); }

std::optional<std::string_view> Metric::Heading(std::string_view label) const {
  const std::string start = fmt::format("\n-- {}: ", label);
  const std::size_t at = sql.find(start);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = sql.substr(at + start.size());
  return rest.substr(0, rest.find('\n'));
}

bool Metric::Lists(std::string_view label, std::string_view item) const {
  return fmt::format(", {},", Heading(label).value_or("")).contains(fmt::format(", {},", item));
}

Timestamp::duration Metric::Window() const {
  return kFarAhead - Heading("Window").transform(ParseAge).value_or(Age()).Before(kFarAhead);
}

void Metric::Check(const MetricFilters& filters) const {
  const auto require = [&](std::string_view filter) {
    if (Lists("Filters", filter)) return;
    throw UsageError("--{} makes no sense for {}, so leave it out; its filters are: {}", filter,
                     name, Heading("Filters").value_or("none"));
  };
  if (filters.has_namespaces()) require("namespace");
  if (!filters.tags.empty()) require("tag");
  for (const std::string& type : filters.editor_types) {
    require("editor-type");
    const std::optional<std::string_view> counted = Heading("Editor types");
    if (counted && !Lists("Editor types", type)) {
      throw UsageError("{} leaves out editors of the type `{}`; choose --editor-type from {}", name,
                       type, *counted);
    }
  }
}

query::SqlOptions ReadingFor(const TableVersion& version, std::span<const Question> questions) {
  store::Wikis wikis;
  bool reads_all_wikis = false;
  Period period = kNever;
  for (const auto& [metric, request] : questions) {
    wikis.insert_range(request.selection.wikis);
    reads_all_wikis |= request.selection.wikis.empty();
    period = Hull(period, HistoryRead(metric, request));
  }
  return version.Reading(reads_all_wikis ? store::Wikis() : wikis, period);
}

nlohmann::ordered_json Measure(const TableVersion& version, std::span<const Question> questions,
                               const Runtime& runtime) {
  std::string script = "CREATE TABLE answers (question BIGINT, answer JSON);\n";
  nlohmann::ordered_json answers = nlohmann::ordered_json::array();
  for (const auto& [metric, request] : questions) {
    script += FlaggedMetricScript(metric, request, version.table);
    script += fmt::format("INSERT INTO answers SELECT {}, to_json(result) FROM result;\n",
                          answers.size());
    answers.push_back(nlohmann::ordered_json::array());
  }
  for (const nlohmann::ordered_json& row : query::FetchSql(
           version.table.rows, script + "FROM answers", ReadingFor(version, questions), runtime)) {
    answers[row.at("question").get<std::size_t>()].push_back(row.at("answer"));
  }
  return answers;
}

}  // namespace mwhist::analytics
