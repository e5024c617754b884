#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/period.h"
#include "base/runtime.h"
#include "base/scratch_file.h"
#include "io/input_files.h"
#include "model/rebuild/records.h"
#include "sources/xml/dump_parser.h"

namespace mwhist::sources::xml {

struct DumpCounts {
  std::int64_t revisions = 0;  // With any repeats.
  std::int64_t last_revision_id = 0;
  // Some page is marked as a redirect. Old schemas and some tools mark none, and so do not tell.
  bool marks_redirects = false;
  std::int64_t log_entries = 0;
  std::int64_t not_understood = 0;  // Entries, for their parameters.
  // Of the last revision or entry that is not dated in the future.
  Timestamp last_time = kLongAgo;

  void Add(const DumpCounts& other);
};

// One wiki's XML dump: its history, in any number of files, and perhaps its log.
class Dump {
 public:
  // Reads the files, side by side, into a scratch file. Throws BadInput if one is unreadable, if
  // they are of several wikis, or if they have no revision.
  Dump(std::span<const io::InputFile> files, const Runtime& runtime);
  ~Dump();

  const Site& site() const { return site_; }
  const DumpCounts& counts() const { return counts_; }

  // Call it once. Returns false if they seem to be only each page's current revision.
  bool GiveRecords(model::RecordSink& sink);

 private:
  class Spool;

  void ReadFile(const io::InputFile& file, const Runtime& runtime,
                std::vector<std::unique_ptr<Spool>>& spools);

  Reporter& reporter_;
  std::optional<ScratchFile> scratch_;
  // For each file, one for each thread that has read it.
  std::vector<std::vector<std::unique_ptr<Spool>>> spools_;
  std::mutex mutex_;
  Site site_;
  DumpCounts counts_;
};

}  // namespace mwhist::sources::xml
