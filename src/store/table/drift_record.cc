#include "store/table/drift_record.h"

#include <nlohmann/json.hpp>

#include "store/table/companion.h"

namespace mwhist::store {
namespace {

bool CanBeHidden(std::string_view column) {
  return column.starts_with("event_user_") || column.starts_with("user_") ||
         column.starts_with("revision_text_") || column == "page_title_historical";
}

}  // namespace

void MaskExamples(Drift& drift) {
  for (Drift& entity : drift.at("entities")) {
    for (const auto& [column, examples] : entity.at("examples").items()) {
      if (!CanBeHidden(column)) continue;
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
