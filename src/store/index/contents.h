#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "store/index/records.h"
#include "store/index/revision_index.h"
#include "store/index/segment_stack.h"

namespace mwhist::store {

// The index's three sorted sets, which records.h describes.
enum Section : std::uint8_t { kByKey, kByPage, kLog, kSections };

using WikiNumbers = std::map<std::string, WikiNumber, std::less<>>;

// All that an index holds. Records of a wiki number that is not listed are dead.
struct IndexContents {
  RevisionIndex::Position position;
  bool has_repeated_keys = false;
  WikiNumbers wikis;
  std::array<SegmentStack, kSections> stacks;

  // Nothing if the folder has no index of this version.
  static std::optional<IndexContents> Load(const std::filesystem::path& folder);
  // Also deletes the segments that are no longer needed.
  void Save(const std::filesystem::path& folder) const;

  // A number with no records if the wiki has none.
  WikiNumber NumberOf(std::string_view wiki) const;
  std::unique_ptr<model::WikiPast> PastOf(std::string_view wiki) const;
};

}  // namespace mwhist::store
