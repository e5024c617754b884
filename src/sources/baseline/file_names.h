#pragma once

// What the names of a snapshot's files and folders say about them.

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "base/time.h"

namespace mwhist::sources {

// The months whose rows a yearly or monthly dump holds.
struct Bucket {
  Month first;
  Month last;

  bool yearly() const { return first != last; }
};

// Dumps are named <snapshot>.<wiki>.<bucket>.tsv.bz2. The earliest lack the first part or two.
struct FileName {
  std::string stem;  // Without the extension of a compression.
  std::optional<Month> snapshot;
  std::string wiki;              // Empty if the name does not say.
  std::optional<Bucket> bucket;  // None for all-time, and if the name does not say.
};

FileName ParseFileName(const std::filesystem::path& file);

// The values of the key=value folders above a file, by their keys in lower case.
std::map<std::string, std::string, std::less<>> HiveValues(const std::filesystem::path& file);

// The snapshot that the nearest folder named snapshot=YYYY-MM or YYYY-MM gives a file that was
// found through the path `given`. A bare month far above that path is taken to mean something else.
std::optional<Month> FolderSnapshot(const std::filesystem::path& file,
                                    const std::filesystem::path& given);

// Checksums, listings and the like, which are published or downloaded beside the data.
bool IsCompanionFile(const std::filesystem::path& file);

// Whether the name promises a dump or Parquet, so that other content is damage.
bool IsNamedAsData(const std::filesystem::path& file);

}  // namespace mwhist::sources
