#pragma once

// How a revision in the table differs from the wiki's, and whether a log entry accounts for that.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/rebuild/records.h"

namespace mwhist::load {

// `check --json` prints these, so they keep their spelling.
namespace mismatch {
inline constexpr std::string_view kMissing = "missing-revision";
inline constexpr std::string_view kDeletion = "wrong-deletion";
inline constexpr std::string_view kPage = "wrong-page";
inline constexpr std::string_view kTime = "wrong-time";
inline constexpr std::string_view kSize = "wrong-bytes";
inline constexpr std::string_view kHash = "wrong-hash";
inline constexpr std::string_view kTags = "wrong-tags";
inline constexpr std::string_view kHiddenParts = "wrong-hidden-parts";
}  // namespace mismatch

struct RevisionDifference {
  std::int64_t revision_id = 0;
  std::string_view kind;
  std::string problem;  // It holds no name or title, and nothing that either side hides.
};

std::vector<RevisionDifference> DifferencesOf(const model::RevisionRecord& row,
                                              const model::RevisionRecord& live);

// For an entry about one of the titles of the revision's page.
bool Explains(const model::LogRecord& entry, const RevisionDifference& difference);

}  // namespace mwhist::load
