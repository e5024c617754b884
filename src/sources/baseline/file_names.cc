#include "sources/baseline/file_names.h"

#include <arrow/util/string.h>
#include <arrow/util/uri.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

namespace mwhist::sources {
namespace {

namespace fs = std::filesystem;
using arrow::internal::AsciiToLower;

constexpr auto kPackedExtensions =
    std::to_array<std::string_view>({".bz2", ".bzip2", ".gz", ".gzip", ".zst", ".zstd"});

std::optional<Bucket> ParseBucket(std::string_view text) {
  if (const auto month = ParseMonth(text)) return Bucket{*month, *month};
  if (const auto january = ParseMonth(std::string(text) + "-01")) {
    return Bucket{*january, january->year() / std::chrono::December};
  }
  return std::nullopt;
}

std::vector<std::string> Components(const fs::path& path) {
  std::vector<std::string> components;
  for (const fs::path& component : fs::absolute(path).lexically_normal()) {
    if (!component.empty()) components.push_back(component);
  }
  return components;
}

bool IsPackedExtension(const fs::path& file) {
  return std::ranges::contains(kPackedExtensions, AsciiToLower(file.extension().string()));
}

}  // namespace

FileName ParseFileName(const fs::path& file) {
  FileName name{.stem = IsPackedExtension(file) ? file.stem() : file.filename()};
  std::vector<std::string_view> parts = arrow::internal::SplitString(name.stem, '.');
  const std::string extension = parts.size() > 1 ? AsciiToLower(parts.back()) : "";
  // One that was saved again must have kept its wiki's name, or it may be anything.
  const bool is_dump =
      extension == "tsv" || (parts.size() > 2 && (extension == "csv" || extension == "parquet"));
  if (is_dump) parts.pop_back();
  // A month that is a dump's whole name is its bucket.
  if (!is_dump || parts.size() > 1) name.snapshot = ParseMonth(parts.front());
  if (name.snapshot) parts.erase(parts.begin());
  if (!is_dump || parts.empty() || parts.size() > 2) return name;
  name.bucket = ParseBucket(parts.back());
  if (parts.size() == 2 && (name.bucket || parts.back() == "all-time")) name.wiki = parts.front();
  return name;
}

std::map<std::string, std::string, std::less<>> HiveValues(const fs::path& file) {
  std::map<std::string, std::string, std::less<>> values;
  for (const std::string_view folder : Components(fs::absolute(file).parent_path())) {
    const std::size_t sign = folder.find('=');
    if (sign == std::string_view::npos) continue;
    values[AsciiToLower(folder.substr(0, sign))] =
        arrow::util::UriUnescape(folder.substr(sign + 1));
  }
  return values;
}

std::optional<Month> FolderSnapshot(const fs::path& file, const fs::path& given) {
  constexpr std::string_view kKey = "snapshot=";
  const std::vector<std::string> folders = Components(fs::absolute(file).parent_path());
  // Dumps are published as <snapshot>/<wiki>/<file>.
  const auto first_near = std::min(std::ssize(Components(given)) - 1, std::ssize(folders) - 2);
  for (auto depth = std::ssize(folders) - 1; depth >= 0; --depth) {
    const std::string folder = AsciiToLower(folders[depth]);
    const bool keyed = folder.starts_with(kKey);
    const auto month = ParseMonth(std::string_view(folder).substr(keyed ? kKey.size() : 0));
    if (month && (keyed || depth >= first_near)) return month;
  }
  return std::nullopt;
}

bool IsCompanionFile(const fs::path& file) {
  constexpr auto kExtensions = std::to_array<std::string_view>(
      {".md5", ".sha1", ".sha256", ".sha512", ".asc", ".sig", ".html", ".md", ".log"});
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"index.html", "robots.txt", "license", "wget-log", "thumbs.db", "desktop.ini"});
  constexpr auto kParts =
      std::to_array<std::string_view>({"md5sum", "sha1sum", "sha256sum", "sha512sum", "checksum"});
  const std::string name = AsciiToLower(file.filename().string());
  return std::ranges::any_of(kExtensions, [&](auto end) { return name.ends_with(end); }) ||
         std::ranges::any_of(kStarts, [&](auto start) { return name.starts_with(start); }) ||
         std::ranges::any_of(kParts, [&](auto part) { return name.contains(part); });
}

bool IsNamedAsData(const fs::path& file) {
  const std::string name = AsciiToLower(file.filename().string());
  // Hive numbers its files: 000000_0.
  return name.contains(".tsv") || name.contains(".parq") || name.starts_with("part-") ||
         name.find_first_not_of("0123456789_") == std::string::npos ||
         ParseFileName(file).snapshot.has_value();
}

}  // namespace mwhist::sources
