#pragma once

// The metrics of sql/metrics/.

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analytics/selection.h"
#include "analytics/table_version.h"

namespace mwhist::analytics {

// The length of a metric's periods. Weeks start on Monday.
enum class Grain : std::uint8_t { kDay, kWeek, kMonth, kQuarter, kYear };

std::vector<std::string> GrainNames();
std::string_view NameOf(Grain grain);
// Throws a usage error for a name that is not among GrainNames.
Grain GrainNamed(std::string_view name);

// An edit must pass each kind of filter that is set, by any one of its values.
struct MetricFilters {
  std::set<std::int32_t> namespaces;
  bool content = false;  // Stands for each wiki's content namespaces, beside those.
  std::set<std::string> tags;
  std::set<std::string> editor_types;  // As the metrics spell them, such as `group bot`.

  // Both take what users type, and throw a usage error that says what they may.
  void AddNamespace(std::string_view text);
  void AddEditorType(std::string_view text);

  bool has_namespaces() const { return content || !namespaces.empty(); }
};

struct MetricRequest {
  Selection selection;
  Grain by = Grain::kMonth;
  int top_size = 10;
  Timestamp now = kFarAhead;  // No later period is listed for want of data.
  // Adds the column `wiki`. A wiki's rows are those that it would have if chosen alone.
  bool per_wiki = false;
  MetricFilters filters;
};

struct Metric {
  std::string name;
  std::string_view sql;

  static std::vector<Metric> All();
  // Throws a usage error that suggests or lists the right names.
  static Metric Named(std::string_view name);

  // The file's first line.
  std::string_view Summary() const;
  // The paragraph after that, on one line.
  std::string Definition() const;
  // Where Wikimedia defines it: an address, perhaps followed by a space and a remark.
  std::string_view Source() const;

  // What follows `-- <label>: ` in the file's heading. docs/contributing.md lists the labels.
  std::optional<std::string_view> Heading(std::string_view label) const;
  // Whether that is a list which has the item.
  bool Lists(std::string_view label, std::string_view item) const;
  // How far past a period the events must reach for its figure to be final.
  Timestamp::duration Window() const;

  // Throws a usage error if one of the filters makes no sense for this metric.
  void Check(const MetricFilters& filters) const;
};

// The metric's file, after the macros that it uses, some of which stand for the request. It runs as
// it is.
std::string PlainMetricScript(const Metric& metric, const MetricRequest& request);

// The same as a view called `result`, in order, and with the columns `is_final` and `caveats`.
// Another such script may follow it in the same run.
std::string FlaggedMetricScript(const Metric& metric, const MetricRequest& request,
                                const store::HistoryTable& table);

struct Question {
  Metric metric;
  MetricRequest request;
};

// Gives DuckDB only the files that the questions' scripts need.
query::SqlOptions ReadingFor(const TableVersion& version, std::span<const Question> questions);

// An array that has for each question the array of its `result` rows, all from one run of DuckDB.
nlohmann::ordered_json Measure(const TableVersion& version, std::span<const Question> questions,
                               const Runtime& runtime);

// Warns of each tag and namespace among the filters that none of the chosen rows has.
void WarnOfUnusedFilters(const TableVersion& version, const MetricRequest& request,
                         const Runtime& runtime);

}  // namespace mwhist::analytics
