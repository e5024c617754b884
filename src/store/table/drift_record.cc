#include "store/table/drift_record.h"

#include <nlohmann/json.hpp>
#include <set>

#include "model/row.h"
#include "store/table/companion.h"

namespace mwhist::store {

void MaskExamples(Drift& drift) {
  std::set<std::string_view> can_be_hidden;
  model::ForEachColumn([&](const auto& column) {
    if (column.masking != model::Masking::kPublic) can_be_hidden.insert(column.name);
  });
  for (Drift& entity : drift.at("entities")) {
    for (const auto& [column, examples] : entity.at("examples").items()) {
      if (!can_be_hidden.contains(column)) continue;
      for (Drift& example : examples) example["events"] = example["snapshot"] = nullptr;
    }
  }
}

Drift RecordedDrift(const HistoryTable& table) {
  const std::string text = table.Document(kDriftDocument);
  Drift drifts = text.empty() ? Drift::array() : Drift::parse(text);
  // Format 1 recorded every value.
  for (Drift& drift : drifts) MaskExamples(drift);
  return drifts;
}

}  // namespace mwhist::store
