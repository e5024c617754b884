#include <fmt/ranges.h>

#include <vector>

#include "base/error.h"
#include "sources/baseline.h"
#include "sources/baseline/readers.h"

namespace mwhist::sources {

std::int64_t BaselineCounts::Rows() const {
  std::int64_t rows = 0;
  for (const auto& [wiki, extent] : wikis) rows += extent.rows;
  return rows;
}

void BaselineCounts::Add(const BaselineCounts& other) {
  rows_cut += other.rows_cut;
  wikis_seen.insert_range(other.wikis_seen);
  for (const auto& [digest, name] : other.files) {
    const auto [entry, is_new] = files.emplace(digest, name);
    if (is_new) continue;
    throw BadInput("{} and {} hold the same revisions; give each of the snapshot's rows once",
                   std::min(entry->second, name), std::max(entry->second, name));
  }
  for (const auto& [wiki, theirs] : other.wikis) {
    WikiExtent& extent = wikis[wiki];
    extent.rows += theirs.rows;
    extent.reaches = std::max(extent.reaches, theirs.reaches);
    for (const auto& [month, rows] : theirs.rows_by_month) extent.rows_by_month[month] += rows;
  }
}

BaselineCounts ReadBaseline(const BaselineRequest& request, const TakeBatch& take,
                            const Runtime& runtime) {
  BaselineCounts counts =
      ReadBaselinePart(request, ChooseFiles(request, *runtime.reporter), take, runtime);
  RequireRowsAskedFor(request, counts);
  return counts;
}

std::vector<BaselineFiles> SplitBaseline(const BaselineRequest& request, std::int64_t part_bytes,
                                         Reporter& reporter) {
  const BaselineFiles all = ChooseFiles(request, reporter);
  std::vector<BaselineFiles> parts;
  std::int64_t bytes = 0;
  for (const io::InputFile& file : all.files) {
    if (file.is_pipe) throw UsageError("other machines cannot read {}; name a file", file.name());
    if (parts.empty() || bytes + file.size > part_bytes) {
      parts.push_back({all.form});
      bytes = 0;
    }
    parts.back().files.push_back(file);
    bytes += file.size;
  }
  return parts;
}

BaselineCounts ReadBaselinePart(const BaselineRequest& request, const BaselineFiles& part,
                                const TakeBatch& take, const Runtime& runtime) {
  std::vector<Tally> tallies(runtime.threads, Tally(request));
  const auto reader =
      std::ranges::find(kBaselineReaders, part.form, [](auto of) { return of().form(); });
  Assert(reader != kBaselineReaders.end(), "a baseline's form has a reader");
  (*reader)().Read(part.files, request, tallies, take, runtime);
  Tally total(request);
  for (const Tally& tally : tallies) total.Merge(tally);
  return total.Finish();
}

void RequireRowsAskedFor(const BaselineRequest& request, const BaselineCounts& counts) {
  if (counts.wikis.empty() && counts.rows_cut > 0) {
    throw BadInput("all {} rows are dated after {}, or not at all; check --snapshot",
                   counts.rows_cut, FormatMonth(request.month));
  }
  for (const std::string& wiki : request.wikis) {
    if (counts.wikis.contains(wiki)) continue;
    std::vector present(counts.wikis_seen.begin(), counts.wikis_seen.end());
    std::erase(present, wiki);
    RefuseAbsentWiki(wiki, std::move(present));
  }
  if (counts.wikis.empty()) {
    throw BadInput("{}: no rows of snapshot {}", fmt::join(request.paths, ", "),
                   FormatMonth(request.month));
  }
}

}  // namespace mwhist::sources
