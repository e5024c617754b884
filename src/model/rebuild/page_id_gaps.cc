#include "model/rebuild/page_id_gaps.h"

#include <optional>
#include <vector>

#include "model/rebuild/record_sorter.h"

namespace mwhist::model {

void PageIdGaps::Add(const PageStart& start) {
  if (start.revision_id == 0) return void(restored_.insert(start.page));
  starts_.Add(start);
  has_unknown_ = has_unknown_ || start.page < 0;
}

std::unordered_map<PageKey, std::int64_t> PageIdGaps::Fill() {
  std::unordered_map<PageKey, std::int64_t> ids;
  if (!has_unknown_) return ids;
  std::int64_t last = 0;
  std::vector<PageKey> unknown;
  const auto free_after = [&](std::int64_t id) {
    ++id;
    while (restored_.contains(id)) ++id;
    return id;
  };
  const auto fill_up_to = [&](std::optional<std::int64_t> next) {
    if (unknown.empty()) return;
    std::vector<std::int64_t> free = {free_after(last)};
    while (free.size() <= unknown.size()) free.push_back(free_after(free.back()));
    if (!next || (free[unknown.size() - 1] < *next && free.back() >= *next)) {
      for (std::size_t i = 0; i < unknown.size(); ++i) ids[unknown[i]] = free[i];
    }
    unknown.clear();
  };
  Drain(starts_, [&](const PageStart& start, std::string_view) {
    if (start.page < 0) return unknown.push_back(start.page);
    fill_up_to(start.page);
    last = start.page;
  });
  fill_up_to(std::nullopt);
  return ids;
}

}  // namespace mwhist::model
