#include "sources/baseline/tally.h"

#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/error.h"
#include "base/unknown_name.h"
#include "sources/baseline/projection.h"

namespace mwhist::sources {

namespace {

// Fewer may be the only revisions of an import's month, repeated by the rebuild.
constexpr std::int64_t kRowsOfAWholeMonth = 6;

}  // namespace

void Tally::Least::See(std::int64_t other, const io::InputFile* file) {
  if (other > number || file == nullptr) return;
  seen_again_in = other == number ? seen_in : nullptr;
  seen_in = file;
  number = other;
}

void Tally::Least::Merge(const Least& other) {
  See(other.number, other.seen_in);
  See(other.number, other.seen_again_in);
}

Tally::WikiTally& Tally::Wiki(std::string_view name) {
  if (const auto found = wikis_.find(name); found != wikis_.end()) return found->second;
  const bool wanted = request_->wikis.empty() || request_->wikis.contains(name);
  return wikis_.emplace(name, WikiTally{wanted, XXH3_64bits(name.data(), name.size())})
      .first->second;
}

bool Tally::Admit(std::string_view wiki, std::optional<Timestamp> time,
                  std::optional<std::int64_t> revision_id, const io::InputFile& file) {
  WikiTally& tally = Wiki(wiki);
  if (!tally.wanted) return false;
  const std::int64_t age = time ? (request_->month - MonthOf(*time)).count() : -1;
  // A later row of another entity may be a block's expiry, which is dated ahead.
  if (time && (age >= 0 || revision_id)) tally.reaches = std::max(tally.reaches, *time);
  if (age < 0) {
    ++rows_cut_;
    return false;
  }
  if (age >= std::ssize(tally.months)) tally.months.resize(age + 1);
  MonthTally& month = tally.months[age];
  ++month.rows;
  if (!revision_id) return true;
  month.first_revision.See(*revision_id, &file);
  month.last_revision.See(~*revision_id, &file);
  FileTally& of_file = files_[&file];
  ++of_file.revisions;
  of_file.digest += XXH3_64bits_withSeed(&*revision_id, sizeof *revision_id, tally.name_digest);
  return true;
}

void Tally::Merge(const Tally& other) {
  rows_cut_ += other.rows_cut_;
  for (const auto& [name, theirs] : other.wikis_) {
    Wiki(name).reaches = std::max(Wiki(name).reaches, theirs.reaches);
    std::vector<MonthTally>& months = Wiki(name).months;
    months.resize(std::max(months.size(), theirs.months.size()));
    for (std::size_t age = 0; age < theirs.months.size(); ++age) {
      const MonthTally& month = theirs.months[age];
      months[age].rows += month.rows;
      months[age].first_revision.Merge(month.first_revision);
      months[age].last_revision.Merge(month.last_revision);
    }
  }
  for (const auto& [file, theirs] : other.files_) {
    files_[file].revisions += theirs.revisions;
    files_[file].digest += theirs.digest;
  }
}

BaselineCounts Tally::Finish() const {
  std::map<std::string_view, const WikiTally*> by_name;
  for (const auto& [name, tally] : wikis_) by_name[name] = &tally;

  BaselineCounts counts{.rows_cut = rows_cut_};
  for (const auto& [name, tally] : by_name) {
    counts.wikis_seen.emplace(name);
    for (int age = 0; age < std::ssize(tally->months); ++age) {
      const MonthTally& month = tally->months[age];
      if (month.rows == 0) continue;
      const Least& first = month.first_revision;
      const Least& last = month.last_revision;
      if (first.seen_again_in != nullptr && last.seen_again_in != nullptr &&
          first.number != ~last.number && month.rows >= kRowsOfAWholeMonth) {
        const auto [one, other] = std::minmax({first.seen_in->name(), first.seen_again_in->name()});
        throw BadInput("{} revision {} of {}; give each of the snapshot's rows once",
                       one == other ? fmt::format("{} repeats", one)
                                    : fmt::format("{} and {} both hold", one, other),
                       first.number, name);
      }
      WikiExtent& extent = counts.wikis[std::string(name)];
      extent.rows += month.rows;
      extent.reaches = tally->reaches;
      extent.rows_by_month[request_->month - std::chrono::months(age)] = month.rows;
    }
  }
  for (const auto& [file, tally] : files_) {
    if (tally.revisions > 1) counts.Add({.files = {{tally.digest, file->name()}}});
  }
  return counts;
}

void RefuseAbsentWiki(std::string_view wiki, std::vector<std::string> present) {
  constexpr std::size_t kShown = 8;
  if (const std::vector<std::string> nearest = NearestNames(wiki, present); !nearest.empty()) {
    throw BadInput("the input has no rows of wiki {}; did you mean {}?", Excerpt(wiki),
                   fmt::join(nearest | std::views::take(kShown), " or "));
  }
  if (present.size() > kShown) {
    present.resize(kShown);
    present.emplace_back("others");
  }
  throw BadInput("the input has no rows of wiki {}{}{}; check --wiki, which takes database names",
                 Excerpt(wiki), present.empty() ? "" : ", but of ", fmt::join(present, ", "));
}

}  // namespace mwhist::sources
