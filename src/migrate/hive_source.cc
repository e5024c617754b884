#include "migrate/hive_source.h"

#include <arrow/util/string.h>
#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <filesystem>
#include <map>
#include <string_view>

#include "base/error.h"
#include "io/input_files.h"
#include "io/storage.h"

namespace mwhist::migrate {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNullValue = "__HIVE_DEFAULT_PARTITION__";

// Hive writes %XX, and unlike a URL leaves a plus sign alone.
std::string Unescape(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    std::uint8_t byte = 0;
    const bool escaped = text.size() >= 3 && text[0] == '%' &&
                         std::from_chars(&text[1], &text[1] + 2, byte, 16).ptr == &text[1] + 2;
    plain += escaped ? static_cast<char>(byte) : text[0];
    text.remove_prefix(escaped ? 3 : 1);
  }
  return plain;
}

// Returns the keys. Other folders, such as those that Hive makes for a UNION, belong to their
// parent.
std::vector<std::string> ReadFolders(const fs::path& folders, HivePartition& partition) {
  std::vector<std::string> keys;
  for (const std::string folder : folders) {
    const std::size_t equals = folder.find('=');
    if (equals == std::string::npos || equals == 0) continue;
    keys.push_back(arrow::internal::AsciiToLower(Unescape(folder.substr(0, equals))));
    const std::string value = Unescape(folder.substr(equals + 1));
    partition.values.push_back(value == kNullValue ? std::nullopt : std::optional(value));
    partition.name += (partition.name.empty() ? "" : "/") + folder;
  }
  return keys;
}

}  // namespace

HiveSource ListHiveSource(const std::string& path) {
  std::error_code error;
  const fs::path root = fs::canonical(io::LocalPath(path), error);
  if (error || !fs::is_directory(root)) {
    throw BadInput("{} is not a folder; name the Hive table's location", path);
  }
  HiveSource source{.folder = root};
  std::map<std::string, HivePartition> by_name;
  std::string first_file;
  for (const io::InputFile& file : io::ListInputFiles(std::array{source.folder})) {
    if (file.size == 0) continue;
    HivePartition partition;
    const std::vector<std::string> keys =
        ReadFolders(fs::path(file.path).lexically_relative(root).parent_path(), partition);
    if (first_file.empty()) {
      first_file = file.path;
      source.keys = keys;
    } else if (keys != source.keys) {
      throw BadInput(
          "{} is partitioned by ({}), but {} by ({}); move what is not of the table away",
          first_file, fmt::join(source.keys, ", "), file.path, fmt::join(keys, ", "));
    }
    const auto modified = fs::last_write_time(file.path, error);
    if (error) throw BadInput("cannot read {}: {}", file.path, error.message());
    by_name.try_emplace(partition.name, partition)
        .first->second.files.push_back({file.path, file.size, modified.time_since_epoch().count()});
  }
  if (by_name.empty()) throw BadInput("there are no data files under {}", path);
  for (auto& [_, partition] : by_name) source.partitions.push_back(std::move(partition));
  return source;
}

}  // namespace mwhist::migrate
