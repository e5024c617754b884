#include "sources/live/dumps_site.h"

#include <xxhash.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "base/parallel.h"
#include "base/unknown_name.h"
#include "io/http.h"
#include "sources/baseline/file_names.h"

namespace mwhist::sources {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHistoryFolder = "/other/mediawiki_history";

// Nothing if it is not there. The site also says that with 403 and 410, but a 403 for its own front
// page means that it does not like the client.
std::optional<io::HttpResponse> Fetch(const io::HttpRequest& request) {
  const bool is_front_page = request.url.ends_with(std::string(kHistoryFolder) + '/');
  return io::Retrying([&]() -> std::optional<io::HttpResponse> {
    io::HttpResponse response = io::Send(request);
    if (response.status == 404 || response.status == 410 ||
        (response.status == 403 && !is_front_page)) {
      return std::nullopt;
    }
    RequireOk(response, request.url);
    return response;
  });
}

std::int64_t SizeOnDisk(const fs::path& file) {
  return fs::exists(file) ? static_cast<std::int64_t>(fs::file_size(file)) : 0;
}

// Files appear one by one, and no mark says when all are there. So a snapshot must reach its month,
// and have a file for the start of each period that the one before had.
bool IsWhole(const std::vector<std::string>& names, Month month,
             const std::vector<std::string>& names_before) {
  const auto has = [&](Month wanted) {
    return std::ranges::any_of(names, [&](const std::string& name) {
      const std::optional<Bucket> bucket = ParseFileName(name).bucket;
      return !bucket || (bucket->first <= wanted && wanted <= bucket->last);
    });
  };
  return has(month) && std::ranges::all_of(names_before, [&](const std::string& name) {
           const std::optional<Bucket> bucket = ParseFileName(name).bucket;
           return !bucket ||
                  bucket->yearly() !=
                      ParseFileName(names.front()).bucket.value_or(*bucket).yearly() ||
                  has(bucket->first);
         });
}

}  // namespace

DumpsSite::DumpsSite(std::string url, const std::string& user_agent)
    : root_(std::move(url)), user_agent_header_("User-Agent: " + user_agent) {
  while (root_.ends_with('/')) root_.pop_back();
  if (root_.ends_with(kHistoryFolder)) root_.resize(root_.size() - kHistoryFolder.size());
}

std::vector<std::string> DumpsSite::List(const std::string& folder) const {
  constexpr std::string_view kLink = "href=\"";
  const auto page =
      Fetch({.url = folder + '/', .headers = {user_agent_header_}, .follows_redirects = true});
  if (!page) return {};
  std::set<std::string> names;
  for (std::string_view rest = page->body; rest.contains(kLink);) {
    rest.remove_prefix(rest.find(kLink) + kLink.size());
    std::string_view link = rest.substr(0, rest.find('"'));
    if (link.ends_with('/')) link.remove_suffix(1);
    names.emplace(link.substr(link.rfind('/') + 1));
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> DumpsSite::DumpNames(const std::string& wiki, Month month) const {
  std::vector<std::string> names =
      List(fmt::format("{}{}/{}/{}", root_, kHistoryFolder, FormatMonth(month), wiki));
  const std::string prefix = fmt::format("{}.{}.", FormatMonth(month), wiki);
  std::erase_if(names, [&](const std::string& name) {
    return !name.starts_with(prefix) || !name.ends_with(".tsv.bz2");
  });
  return names;
}

Month DumpsSite::NewestComplete(const std::string& wiki) const {
  const std::string folder = root_ + std::string(kHistoryFolder);
  std::set<Month, std::greater<>> months;
  for (const std::string& name : List(folder)) {
    if (const std::optional<Month> month = ParseMonth(name)) months.insert(*month);
  }
  if (months.empty()) throw Failure("{}/ lists no monthly dumps; check --dumps-url", folder);
  for (const Month month : months) {
    const Month before = month - std::chrono::months(1);
    if (IsWhole(DumpNames(wiki, month), month,
                months.contains(before) ? DumpNames(wiki, before) : std::vector<std::string>())) {
      return month;
    }
  }
  const std::vector<std::string> wikis = List(folder + '/' + FormatMonth(*months.begin()));
  if (!std::ranges::contains(wikis, wiki) && !NearestNames(wiki, wikis).empty()) {
    throw UnknownName("dump of the wiki", wiki, wikis);
  }
  throw UsageError(
      "{}/ has no complete dump of `{}`; --wiki takes a database name, such as "
      "simplewiki or dewiktionary",
      folder, wiki);
}

std::optional<SiteFile> DumpsSite::Describe(const std::string& folder,
                                            const std::string& name) const {
  const std::string url = folder + '/' + name;
  const auto answer = Fetch(
      {.method = "HEAD", .url = url, .headers = {user_agent_header_}, .follows_redirects = true});
  if (!answer) return std::nullopt;
  if (!answer->length) throw Failure("{} has no stated size", url);
  return SiteFile{url, name, *answer->length, answer->modified};
}

std::vector<SiteFile> DumpsSite::History(const std::string& wiki, Month month) const {
  const std::string folder =
      fmt::format("{}{}/{}/{}", root_, kHistoryFolder, FormatMonth(month), wiki);
  std::vector<SiteFile> files;
  for (const std::string& name : DumpNames(wiki, month)) {
    std::optional<SiteFile> file = Describe(folder, name);
    if (!file) throw NotYet("{}/{} is listed but not there; try again later", folder, name);
    files.push_back(std::move(*file));
  }
  return files;
}

std::optional<SiteFile> DumpsSite::Namespaces(const std::string& wiki) const {
  return Describe(fmt::format("{}/{}/latest", root_, wiki),
                  wiki + "-latest-siteinfo-namespaces.json.gz");
}

void DumpsSite::Append(const SiteFile& file, const fs::path& part, Reporter& reporter) const {
  const std::int64_t had = SizeOnDisk(part);
  io::HttpRequest request{
      .url = file.url, .headers = {user_agent_header_}, .follows_redirects = true};
  if (had > 0) request.headers.push_back(fmt::format("Range: bytes={}-", had));
  std::ofstream out;
  request.receive = [&](long status, std::string_view piece) {
    ThrowIfStopRequested();
    if (piece.empty()) return true;
    if (!out.is_open()) {
      // A server may ignore the range, and send it all.
      const bool resumes = status == 206;
      out.open(part, std::ios::binary | (resumes ? std::ios::app : std::ios::trunc));
      if (!resumes) reporter.Advance(-had);
    }
    if (!(out << piece).flush()) {
      throw Failure("cannot write {}; is the disk full?", part.string());
    }
    reporter.Advance(std::ssize(piece));
    return true;
  };
  const io::HttpResponse response = io::Send(request);
  RequireOk(response, file.url);
  if (response.modified != file.modified || SizeOnDisk(part) != file.bytes) {
    fs::remove(part);
    throw NotYet("{} changed while it was being downloaded; try again later", file.url);
  }
}

fs::path DumpsSite::Download(const SiteFile& file, const fs::path& folder,
                             Reporter& reporter) const {
  // Each version of the file has a folder of its own.
  const fs::path place =
      folder /
      fmt::format("{:016x}", XXH3_64bits_withSeed(file.modified.data(), file.modified.size(),
                                                  static_cast<std::uint64_t>(file.bytes)));
  fs::create_directories(place);
  fs::path path = place / file.name;
  std::ofstream(path, std::ios::app).close();
  reporter.Advance(SizeOnDisk(path));
  // Any progress renews the time allowed for retries.
  while (SizeOnDisk(path) != file.bytes) {
    io::Retrying([&] {
      const std::int64_t had = SizeOnDisk(path);
      try {
        Append(file, path, reporter);
      } catch (const io::Transient&) {
        if (SizeOnDisk(path) <= had) throw;
      }
    });
  }
  return path;
}

}  // namespace mwhist::sources
