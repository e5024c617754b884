#pragma once

// A run is a sequence of records in a scratch file, written once and read from its start.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/scratch_file.h"

namespace mwhist {

// The bytes of its file that a run takes.
struct SpilledRun {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

// Nothing else may append to the file until the writer has finished.
class SpilledRunWriter {
 public:
  SpilledRunWriter(ScratchFile& file, std::size_t block_bytes)
      : file_(&file), block_bytes_(block_bytes) {}

  // Adds one record, made of both parts.
  void Add(std::string_view head, std::string_view tail);
  SpilledRun Finish();

 private:
  void Flush();

  ScratchFile* file_;
  std::size_t block_bytes_;
  std::string block_;
  std::optional<SpilledRun> run_;
};

// Holds one block, or one record if that is larger.
class SpilledRunReader {
 public:
  SpilledRunReader(const ScratchFile& file, SpilledRun run, std::size_t block_bytes)
      : file_(&file), unread_(run), block_bytes_(block_bytes) {}

  // The record lives until the next call. Nothing at the end.
  std::optional<std::string_view> Next();

 private:
  std::string_view Take(std::size_t bytes);

  const ScratchFile* file_;
  SpilledRun unread_;
  std::size_t block_bytes_;
  std::vector<char> block_;
  std::size_t taken_ = 0;
};

}  // namespace mwhist
