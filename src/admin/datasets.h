#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admin/maintain.h"

namespace mwhist::admin {

enum class Cadence : std::uint8_t { kDaily, kWeekly, kMonthly };

// Also takes Airflow's spelling, such as `@daily`.
Cadence ParseCadence(std::string_view text);

// An Iceberg table whose maintenance is enabled.
struct Dataset {
  iceberg::TableName table;
  Cadence cadence = Cadence::kMonthly;
  std::string instance;  // The Airflow instance that produces it, if one is named.
  std::vector<MaintenanceStep> steps;
  // What is wrong with its entry, with the line. The rest is then only what could be made out.
  std::optional<Error> mistake;
};

// Reads a datasets.yaml, passing over other stores' entries. Throws only if the file is no YAML
// map.
std::vector<Dataset> ReadDatasets(const std::filesystem::path& file);

// Maintains those of the cadence and, if one is given, the instance. One's failure stops no other,
// and a mistake in another instance's entry is only a warning.
std::vector<MaintenanceResult> MaintainDatasets(store::Workspace workspace,
                                                const std::vector<Dataset>& datasets,
                                                Cadence cadence,
                                                const std::optional<std::string>& instance,
                                                bool dry_run);

}  // namespace mwhist::admin
