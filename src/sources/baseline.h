#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/runtime.h"
#include "base/time.h"
#include "io/input_files.h"

namespace mwhist::sources {

struct BaselineRequest {
  std::vector<std::string> paths;  // Files or folders, of wide Parquet or dumps.
  Month month;
  std::set<std::string, std::less<>> wikis;  // Empty for all in the input.
  std::vector<io::InputFile> pipes;          // Those of the paths that have been looked into.
};

// What the input held for one wiki, up to the month's end.
struct WikiExtent {
  std::int64_t rows = 0;
  std::map<Month, std::int64_t> rows_by_month;
  // The time of its last row, or of a revision that was cut for being later.
  Timestamp reaches;
};

struct BaselineCounts {
  std::map<std::string, WikiExtent, std::less<>> wikis;
  std::int64_t rows_cut = 0;         // Dated after the month, or not at all.
  std::set<std::string> wikis_seen;  // Asked for or not.
  // The names of the files that had several revisions, by a digest of those.
  std::map<std::uint64_t, std::string> files;

  std::int64_t Rows() const;
  // Throws BadInput if two files hold the same revisions.
  void Add(const BaselineCounts& other);
};

// Files of a snapshot that are all in one form, largest first.
struct BaselineFiles {
  std::string form;  // As its BaselineReader names it.
  std::vector<io::InputFile> files;
};

// `present` has a model::PresentDay for each of the rows.
using TakeBatch = std::function<void(const std::shared_ptr<arrow::RecordBatch>& rows,
                                     const arrow::RecordBatch& present)>;

// Streams a monthly snapshot as batches of columnar::HistorySchema(): snapshot rows, cut at the
// month's end and stamped with its last second. `take` is called on `runtime.threads` threads at
// once, in no set order. Throws BadInput, naming file and line, for anything unreadable.
BaselineCounts ReadBaseline(const BaselineRequest& request, const TakeBatch& take,
                            const Runtime& runtime);

// The same in three steps, so that other machines can read the parts. A part has whole files, of
// about `part_bytes` together. The last step takes the sum of the parts' counts.
std::vector<BaselineFiles> SplitBaseline(const BaselineRequest& request, std::int64_t part_bytes,
                                         Reporter& reporter);
BaselineCounts ReadBaselinePart(const BaselineRequest& request, const BaselineFiles& part,
                                const TakeBatch& take, const Runtime& runtime);
void RequireRowsAskedFor(const BaselineRequest& request, const BaselineCounts& counts);

}  // namespace mwhist::sources
