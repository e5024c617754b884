#include "load/wiki_check/differences.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "model/log_entry.h"

namespace mwhist::load {
namespace {

std::string HiddenPartsText(model::Hidden hidden) {
  return hidden.any() ? fmt::to_string(fmt::join(model::PartsOf(hidden), ", ")) : "none";
}

std::string SizeText(std::optional<std::int64_t> bytes) {
  return bytes ? std::to_string(*bytes) : "unknown";
}

}  // namespace

std::vector<RevisionDifference> DifferencesOf(const model::RevisionRecord& row,
                                              const model::RevisionRecord& live) {
  std::vector<RevisionDifference> differences;
  const auto compare = [&](std::string_view kind, std::string_view what, const std::string& ours,
                           const std::string& theirs) {
    if (ours == theirs) return;
    differences.push_back(
        {row.id, kind, fmt::format("{}: {} in the table, {} on the wiki", what, ours, theirs)});
  };
  const auto yes_or_no = [](bool value) { return value ? "yes" : "no"; };
  compare(mismatch::kDeletion, "deleted", yes_or_no(row.is_deleted), yes_or_no(live.is_deleted));
  if (!live.is_deleted) {
    compare(mismatch::kPage, "page id", std::to_string(row.page_id), std::to_string(live.page_id));
  }
  compare(mismatch::kTime, "time", FormatTimestamp(row.time), FormatTimestamp(live.time));
  if (!row.hidden.text && live.bytes) {
    compare(mismatch::kSize, "size", SizeText(row.bytes), SizeText(live.bytes));
  }
  if (!row.hidden.text && !live.sha1.empty()) {
    compare(mismatch::kHash, "hash", row.sha1.empty() ? "unknown" : row.sha1, live.sha1);
  }
  compare(mismatch::kTags, "tags", fmt::format("{}", row.tags), fmt::format("{}", live.tags));
  compare(mismatch::kHiddenParts, "hidden parts", HiddenPartsText(row.hidden),
          HiddenPartsText(live.hidden));
  return differences;
}

bool Explains(const model::LogRecord& entry, const RevisionDifference& difference) {
  const std::string_view kind = difference.kind;
  const bool names_it = std::ranges::contains(entry.revision_ids, difference.revision_id);
  if (entry.type == "tag") return kind == mismatch::kTags && names_it;
  if (entry.type == "merge") return kind == mismatch::kPage;
  if (entry.type == "import") return kind == mismatch::kMissing;
  // Old wikis log no deletion of the redirect that a move replaces.
  if (entry.type == "move") return kind == mismatch::kDeletion && entry.action == "move_redir";
  if (entry.type != "delete" || entry.action == "event") return false;
  if (entry.action == "revision") {
    // Deleted revisions may be named by their times.
    return kind == mismatch::kHiddenParts && (names_it || entry.revision_ids.empty());
  }
  if (entry.action != "restore") return kind == mismatch::kDeletion;
  // A restoration may lift a suppression.
  return kind == mismatch::kDeletion || kind == mismatch::kPage || kind == mismatch::kHiddenParts ||
         kind == mismatch::kMissing;
}

}  // namespace mwhist::load
