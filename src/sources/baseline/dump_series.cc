
#include <algorithm>
#include <map>
#include <vector>

#include "base/parallel.h"
#include "sources/baseline/dump_file.h"
#include "sources/baseline/file_names.h"

namespace mwhist::sources {
namespace {

using std::chrono::months;

struct Member {
  Bucket bucket;
  const io::InputFile* file;
};

std::string Label(Month month, bool yearly) {
  return yearly ? std::to_string(int{month.year()}) : FormatMonth(month);
}

std::string Label(Bucket gap, bool yearly) {
  const std::string first = Label(gap.first, yearly);
  const std::string last = Label(gap.last, yearly);
  return first == last ? first : fmt::format("{} to {}", first, last);
}

// Each revision says how long ago its page's previous one was made.
bool ShowsNoEditsIn(Bucket gap, const io::InputFile& next) {
  DumpFile dump(next);
  bool has_parents = false;
  bool has_previous_times = false;
  while (std::optional<DumpRows> rows = dump.Next()) {
    ThrowIfStopRequested();
    Arena arena;
    for (model::Row row; rows->Next(row, arena);) {
      has_parents = has_parents || row.revision_parent_id > 0;
      const std::optional<Timestamp> previous = rows->parser().PreviousRevisionTime(row);
      if (!previous) continue;
      if (*previous >= FirstDay(gap.first) && *previous < EndOf(gap.last)) return false;
      has_previous_times = true;
    }
  }
  return has_previous_times || !has_parents;
}

void CheckSeries(std::string_view wiki, std::vector<Member>& series, Month month,
                 Reporter& reporter) {
  std::ranges::sort(series, {}, [](const Member& member) { return member.bucket.first; });
  const auto refuse = [&](Bucket gap, const Member& before) {
    const bool yearly = before.bucket.yearly();
    throw BadInput(
        "the dumps of {} lack {}, which should follow {}; fetch what is missing or, to go on "
        "without those rows, add an empty file named {}.{}.{}.tsv",
        wiki, Label(gap, yearly), before.file->name(), FormatMonth(month), wiki,
        Label(gap.last, yearly));
  };
  const Member* latest = &series.front();
  for (const Member& member : series) {
    const Bucket gap{latest->bucket.last + months(1),
                     std::min(member.bucket.first - months(1), month)};
    if (gap.first <= gap.last) {
      if (!ShowsNoEditsIn(gap, *member.file)) refuse(gap, *latest);
      reporter.Warn(fmt::format("{} has no dump for {}; taken as a time without edits", wiki,
                                Label(gap, member.bucket.yearly())));
    }
    if (member.bucket.last > latest->bucket.last) latest = &member;
  }
  if (latest->bucket.last < month) refuse({latest->bucket.last + months(1), month}, *latest);
}

}  // namespace

void CheckDumpSeries(std::span<const io::InputFile> dumps, Month month, Reporter& reporter) {
  std::map<std::string, std::vector<Member>> series_by_wiki;
  for (const io::InputFile& file : dumps) {
    const FileName name = ParseFileName(file.path);
    if (!name.bucket) continue;
    const std::string folder = std::filesystem::absolute(file.path).parent_path().filename();
    series_by_wiki[name.wiki.empty() ? folder : name.wiki].push_back({*name.bucket, &file});
  }
  for (auto& [wiki, series] : series_by_wiki) CheckSeries(wiki, series, month, reporter);
}

}  // namespace mwhist::sources
