
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "sources/baseline/file_names.h"
#include "sources/baseline/readers.h"

namespace mwhist::sources {
namespace {

namespace fs = std::filesystem;

struct Found {
  io::InputFile file;
  bool in_folder = false;  // Not named by the user.
};

std::string NamedWiki(const std::string& path) {
  const auto values = HiveValues(path);
  const auto wiki = values.find("wiki_db");
  return wiki == values.end() ? ParseFileName(path).wiki : wiki->second;
}

// Another snapshot's folder, or another wiki's, may be written meanwhile.
void RefuseUnfinished(const std::string& path, const std::string& given,
                      const BaselineRequest& request) {
  const std::string wiki = NamedWiki(path);
  if (!io::IsUnfinished(path) ||
      FolderSnapshot(path, given).value_or(request.month) != request.month ||
      (!wiki.empty() && !request.wikis.empty() && !request.wikis.contains(wiki))) {
    return;
  }
  throw NotYet(
      "{} shows that the snapshot is still being written; nothing was published. Try again when "
      "that has ended, or remove it if it is left over",
      path);
}

// The files at or below `given`, without those in its folders for other snapshots.
std::vector<Found> FilesOfSnapshot(const std::string& given, const BaselineRequest& request) {
  const Month month = request.month;
  bool in_folder = false;
  std::vector<io::InputFile> files = io::ListInputFiles({&given, 1}, [&](const std::string& path) {
    RefuseUnfinished(path, given, request);
    return in_folder = true;
  });
  if (in_folder) std::erase_if(files, [](const auto& file) { return IsCompanionFile(file.path); });
  const bool has_folder_of_month = std::ranges::any_of(
      files, [&](const io::InputFile& file) { return FolderSnapshot(file.path, given) == month; });

  std::vector<Found> found;
  for (io::InputFile& file : files) {
    const auto by_folder = file.path == "-" ? std::nullopt : FolderSnapshot(file.path, given);
    const auto by_name = ParseFileName(file.path).snapshot;
    if (has_folder_of_month && by_folder && by_folder != month) continue;
    if (const Month snapshot = by_name.value_or(by_folder.value_or(month)); snapshot != month) {
      throw BadInput(
          "{}: by its {} this belongs to snapshot {}, not {}; give only files of {}, or "
          "change --snapshot",
          file.name(), by_name ? "name" : "folder's name", FormatMonth(snapshot),
          FormatMonth(month), FormatMonth(month));
    }
    const auto pipe = std::ranges::find(request.pipes, file.path, &io::InputFile::path);
    if (pipe != request.pipes.end()) file = *pipe;
    found.push_back({std::move(file), in_folder});
  }
  return found;
}

void KeepWikis(std::vector<Found>& files, const std::set<std::string, std::less<>>& wikis) {
  if (wikis.empty()) return;
  std::set<std::string> named;
  std::erase_if(files, [&](const Found& found) {
    const std::string& wiki = *named.insert(NamedWiki(found.file.path)).first;
    return !wiki.empty() && !wikis.contains(wiki);
  });
  if (named.empty() || named.contains("")) return;
  for (const std::string& wiki : wikis) {
    if (!named.contains(wiki)) RefuseAbsentWiki(wiki, {named.begin(), named.end()});
  }
}

}  // namespace

BaselineFiles ChooseFiles(const BaselineRequest& request, Reporter& reporter) {
  std::vector<Found> files;
  std::set<fs::path> seen;
  for (const std::string& given : request.paths) {
    for (Found& found : FilesOfSnapshot(given, request)) {
      const fs::path path = found.file.path;
      const bool is_new =
          seen.insert(fs::is_regular_file(path) ? fs::canonical(path) : path).second;
      if (is_new) files.push_back(std::move(found));
    }
  }
  KeepWikis(files, request.wikis);

  std::map<std::size_t, BaselineFiles> by_reader;
  for (auto& [file, in_folder] : files) {
    const auto reader = std::ranges::find_if(
        kBaselineReaders, [&](auto one) { return one().Recognizes(file, in_folder); });
    if (reader == kBaselineReaders.end()) {
      reporter.Warn(
          fmt::format("{} is passed over: it is neither a dump nor Parquet", file.name()));
      continue;
    }
    BaselineFiles& alike = by_reader[reader - kBaselineReaders.begin()];
    alike.form = (*reader)().form();
    alike.files.push_back(std::move(file));
  }
  if (by_reader.empty()) {
    throw BadInput("{}: no dumps (.tsv.bz2) or Parquet files here", fmt::join(request.paths, ", "));
  }
  auto& [reader, chosen] = *by_reader.begin();
  if (const BaselineFiles& other = by_reader.rbegin()->second; other.form != chosen.form) {
    throw BadInput("{0} is {1} and {2} is not; give a snapshot either as {1} or as {3}",
                   chosen.files.front().name(), chosen.form, other.files.front().name(),
                   other.form);
  }
  kBaselineReaders.at(reader)().Check(chosen.files, request.month, reporter);
  std::ranges::stable_sort(chosen.files, std::greater(), &io::InputFile::size);
  return chosen;
}

}  // namespace mwhist::sources
