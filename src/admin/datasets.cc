#include "admin/datasets.h"

#include <fmt/ranges.h>
#include <strings.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "base/unknown_name.h"

namespace mwhist::admin {
namespace {

constexpr int kMostThreads = 1024;
constexpr std::uintmax_t kMaxFileBytes = 16 << 20;
constexpr int kMaxMergesPerMap = 100;

// A key and its value, which knows its line.
struct Entry {
  std::string key;
  int line = 0;
  YAML::Node value;
};

// What to do with each key that a map may have.
using Handlers = std::map<std::string, std::function<void(const Entry&)>>;

std::string Underscored(std::string_view name) {
  std::string key(name);
  std::ranges::replace(key, '-', '_');
  return key;
}

class DatasetsReader {
 public:
  explicit DatasetsReader(std::string file) : file_(std::move(file)) {}

  std::vector<Dataset> Read(const YAML::Node& document) const {
    std::vector<Dataset> datasets;
    const std::vector<Entry> entries =
        EntriesOf({.key = "the file", .line = 1, .value = document}, /*may_repeat=*/true);
    std::map<std::string_view, int> uses;
    for (const Entry& entry : entries) ++uses[entry.key];
    for (const Entry& entry : entries) {
      Dataset dataset;
      try {
        Identify(entry, dataset);
        if (!ReadDataset(entry, dataset)) continue;
        if (uses[entry.key] > 1) throw Mistake(entry, "is given twice");
      } catch (const Error& error) {
        dataset.mistake = error;
      }
      datasets.push_back(std::move(dataset));
    }
    return datasets;
  }

 private:
  Error Mistake(const Entry& entry, std::string_view what) const {
    return BadInput("{}:{}: {}: {}", file_, entry.line, entry.key, what);
  }

  // A map's own entries, then those that it merges in with `<<` and does not override.
  std::vector<Entry> EntriesOf(const Entry& map, bool may_repeat = false) const {
    std::vector<Entry> entries;
    std::set<std::string> keys;
    std::vector<YAML::Node> sources = {map.value};
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const YAML::Node source = sources[i];
      if (!source.IsMap() && !source.IsNull()) throw Mistake(map, "expected `key: value` lines");
      if (i > kMaxMergesPerMap) throw Mistake(map, "merges too many maps, or itself");
      for (const auto& pair : source) {
        const Entry entry{pair.first.Scalar(), pair.first.Mark().line + 1, pair.second};
        if (entry.key == "<<" && entry.value.IsSequence()) {
          for (const YAML::Node& merged : entry.value) sources.push_back(merged);
        } else if (entry.key == "<<") {
          sources.push_back(entry.value);
        } else if (keys.insert(entry.key).second || (may_repeat && i == 0)) {
          entries.push_back(entry);
        } else if (i == 0) {
          throw Mistake(entry, "is given twice");
        }
      }
    }
    return entries;
  }

  std::optional<Entry> Find(const Entry& map, std::string_view key) const {
    if (!map.value.IsMap()) return std::nullopt;
    for (const Entry& entry : EntriesOf(map, /*may_repeat=*/true)) {
      if (entry.key == key) return entry;
    }
    return std::nullopt;
  }

  void Dispatch(const Entry& map, const Handlers& handlers) const {
    for (const Entry& entry : EntriesOf(map)) {
      if (const auto handler = handlers.find(Underscored(entry.key)); handler != handlers.end()) {
        handler->second(entry);
        continue;
      }
      std::vector<std::string_view> known;
      for (const auto& [key, handler] : handlers) known.push_back(key);
      throw Mistake(entry, fmt::format("is not a key of `{}`, which takes {}", map.key,
                                       fmt::join(known, ", ")));
    }
  }

  // A handler that gives `take` the value's text; of a list, the items with commas between.
  std::function<void(const Entry&)> Text(std::function<void(std::string_view)> take) const {
    return [this, take = std::move(take)](const Entry& entry) {
      std::string text = entry.value.Scalar();
      if (entry.value.IsSequence()) {
        for (const YAML::Node& item : entry.value)
          text += (text.empty() ? "" : ",") + item.Scalar();
      }
      if (text.empty()) throw Mistake(entry, "needs a plain value");
      try {
        take(text);
      } catch (const Error& error) {
        throw Mistake(entry, error.what());
      }
    };
  }

  std::function<void(const Entry&)> Resources(MaintenanceStep& step) const {
    return [this, &step](const Entry& map) {
      Dispatch(map, {{"threads", Text([&](std::string_view text) {
                        step.threads = ParseWholeNumber(text, 1, kMostThreads);
                      })},
                     {"memory_limit",
                      Text([&](std::string_view text) { step.memory_limit = ParseSize(text); })}});
    };
  }

  // Returns whether the procedure is to run.
  bool ReadProcedure(const Entry& entry, Procedure& procedure, MaintenanceStep& step) const {
    bool enabled = true;
    const auto enable = Text([&](std::string_view text) { enabled = ParseFlag(text); });
    std::vector<Procedure::Option> options = procedure.Options();
    Handlers setters;
    for (Procedure::Option& option : options) {
      setters[Underscored(option.name)] = Text([&option](std::string_view text) {
        option.set(text);
        option.required = false;
      });
    }
    Handlers handlers = setters;
    handlers["enabled"] = enable;
    handlers["resources"] = Resources(step);
    // Spark takes some options in a map of this name.
    handlers["options"] = [&](const Entry& map) { Dispatch(map, setters); };
    if (entry.value.IsScalar()) {
      enable(entry);
    } else {
      Dispatch(entry, handlers);
    }
    for (const Procedure::Option& option : options) {
      if (enabled && option.required) {
        throw Mistake(entry, fmt::format("needs `{}`", Underscored(option.name)));
      }
    }
    return enabled;
  }

  // Returns whether maintenance is enabled.
  bool ReadMaintenance(const Entry& maintenance, Dataset& dataset) const {
    bool enabled = true;
    MaintenanceStep defaults;
    Handlers handlers = {
        {"enabled", Text([&](std::string_view text) { enabled = ParseFlag(text); })},
        {"cadence", Text([&](std::string_view text) { dataset.cadence = ParseCadence(text); })},
        {"resources", Resources(defaults)}};
    const auto procedures = AllProcedures();
    std::vector<MaintenanceStep> steps(procedures.size());
    for (std::size_t i = 0; i < procedures.size(); ++i) {
      const Procedure::Traits traits = procedures[i]->traits();
      if (traits.routine) steps[i].procedure = procedures[i];
      handlers[Underscored(traits.name)] = [&, i](const Entry& entry) {
        steps[i].named = true;
        steps[i].procedure =
            ReadProcedure(entry, *procedures[i], steps[i]) ? procedures[i] : nullptr;
      };
    }
    Dispatch(maintenance, handlers);
    for (MaintenanceStep& step : steps) {
      if (!step.threads) step.threads = defaults.threads;
      if (!step.memory_limit) step.memory_limit = defaults.memory_limit;
      if (step.procedure) dataset.steps.push_back(step);
    }
    return enabled;
  }

  // Whose the entry is, which must be known even if the rest of it has a mistake.
  void Identify(const Entry& entry, Dataset& dataset) const {
    if (const auto instance =
            Find(entry, "produced_by")
                .and_then([&](const Entry& producer) { return Find(producer, "airflow"); })
                .and_then([&](const Entry& airflow) { return Find(airflow, "instance"); })) {
      dataset.instance = instance->value.Scalar();
    }
  }

  // Returns whether it is an Iceberg table whose maintenance is enabled.
  bool ReadDataset(const Entry& entry, Dataset& dataset) const {
    const auto store = Find(entry, "datastore");
    const std::string store_name = store ? LowerCase(store->value.Scalar()) : "";
    if (store_name != "iceberg") {
      const bool is_slip = !NearestNames(store_name, {"iceberg"}).empty();  // Or it is empty.
      if (is_slip && Find(entry, "maintenance") && Find(entry, "table_name")) {
        throw Mistake(entry, "has `maintenance` but no `datastore: iceberg`");
      }
      return false;
    }
    // Other tools have keys of their own here, so only a near miss is taken for a mistake.
    for (const Entry& key : EntriesOf(entry)) {
      if (key.key != "maintenance" && ::strncasecmp(key.key.c_str(), "main", 4) == 0 &&
          key.key.ends_with("ce")) {
        throw Mistake(key, "should be spelled `maintenance`");
      }
    }
    const auto maintenance = Find(entry, "maintenance");
    if (!maintenance || maintenance->value.IsNull()) return false;
    const auto name = Find(entry, "table_name");
    const auto read_name =
        Text([&](std::string_view text) { dataset.table = iceberg::TableName::Parse(text); });
    try {
      if (!ReadMaintenance(*maintenance, dataset)) return false;
    } catch (const Error&) {
      if (name) read_name(*name);  // To say which table the mistake stops.
      throw;
    }
    if (!name) throw Mistake(entry, "needs `table_name`");
    read_name(*name);
    return true;
  }

  std::string file_;
};

}  // namespace

Cadence ParseCadence(std::string_view text) {
  if (text.starts_with('@')) text.remove_prefix(1);
  return static_cast<Cadence>(ParseChoice(text, {"daily", "weekly", "monthly"}));
}

std::vector<Dataset> ReadDatasets(const std::filesystem::path& file) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(file, error);
  if (error) throw BadInput("cannot read {}: {}", file.string(), error.message());
  if (bytes > kMaxFileBytes) {
    throw BadInput("{} is over the limit of {} MiB", file.string(), kMaxFileBytes >> 20);
  }
  try {
    std::vector<Dataset> datasets;
    for (const YAML::Node& document : YAML::LoadAllFromFile(file)) {
      std::ranges::move(DatasetsReader(file).Read(document), std::back_inserter(datasets));
    }
    return datasets;
  } catch (const YAML::Exception& mistake) {
    throw BadInput("{}:{}: not valid YAML: {}", file.string(), mistake.mark.line + 1, mistake.msg);
  }
}

std::vector<MaintenanceResult> MaintainDatasets(store::Workspace workspace,
                                                const std::vector<Dataset>& datasets,
                                                Cadence cadence,
                                                const std::optional<std::string>& instance,
                                                bool dry_run) {
  if (instance && !std::ranges::contains(datasets, *instance, &Dataset::instance)) {
    workspace.runtime.reporter->Warn(
        fmt::format("no maintained dataset is produced by the instance '{}'", *instance));
  }
  std::vector<MaintenanceResult> results;
  for (const Dataset& dataset : datasets) {
    const bool is_ours = !instance || dataset.instance == *instance;
    if (dataset.mistake && is_ours) {
      results.push_back({.table = dataset.table, .error = dataset.mistake});
    } else if (dataset.mistake) {
      workspace.runtime.reporter->Warn(dataset.mistake->what());
    } else if (!is_ours && dataset.instance.empty()) {
      workspace.runtime.reporter->Warn(
          fmt::format("{} names no produced_by.airflow.instance, so no --instance maintains it",
                      dataset.table.ToString()));
    }
    if (dataset.mistake || dataset.cadence != cadence || !is_ours) continue;
    workspace.table = dataset.table;
    for (MaintenanceResult& result : Maintain(workspace, dataset.steps, dry_run)) {
      results.push_back(std::move(result));
      const auto& error = results.back().error;
      if (error && error->kind() == ErrorKind::kInterrupted) return results;
    }
  }
  return results;
}

}  // namespace mwhist::admin
