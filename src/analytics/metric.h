#pragma once

// The metrics of sql/metrics/.

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analytics/selection.h"
#include "analytics/table_version.h"

namespace mwhist::analytics {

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
  bool ReadsAllWikis() const { return sql.contains("global_users"); }
};

// The length of a metric's periods. Weeks start on Monday.
enum class Grain : std::uint8_t { kDay, kWeek, kMonth, kQuarter, kYear };

std::vector<std::string> GrainNames();
std::string_view NameOf(Grain grain);
// Throws a usage error for a name that is not among GrainNames.
Grain GrainNamed(std::string_view name);

struct MetricRequest {
  Selection selection;
  Grain by = Grain::kMonth;
  int top_size = 10;
  Timestamp now = kFarAhead;  // No later period is listed for want of data.
};

// The metric's file, after the macros that stand for the request. It runs as it is.
std::string PlainMetricScript(const Metric& metric, const MetricRequest& request);

// The same as a view called `result`, in order, and with the columns `is_final` and `caveats`.
std::string FlaggedMetricScript(const Metric& metric, const MetricRequest& request,
                                const store::Ledger& ledger);

struct Question {
  Metric metric;
  MetricRequest request;
};

// An array that has for each question the array of its `result` rows. All come from one run of
// DuckDB, which is given only the files that they need.
nlohmann::ordered_json Measure(const TableVersion& version, std::span<const Question> questions,
                               const Runtime& runtime);

}  // namespace mwhist::analytics
