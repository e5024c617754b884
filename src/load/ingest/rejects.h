#pragma once

#include <arrow/io/type_fwd.h>

#include <memory>
#include <set>
#include <string>
#include <tuple>

#include "sources/events.h"
#include "store/table/workspace.h"

namespace mwhist::load {

// Keeps unreadable records in the warehouse, in two files: the records as they were found, to be
// mended and ingested, and a JSON line for each with its file, line and reason.
class RejectKeeper {
 public:
  explicit RejectKeeper(const store::Workspace& workspace) : workspace_(workspace) {}

  void Keep(const sources::Reject& reject);
  // Makes the files durable.
  void Close();

  // All three are empty while nothing was rejected.
  const std::string& records_path() const { return records_path_; }
  const std::string& reasons_path() const { return reasons_path_; }
  // Such as `events.json:12: rev_id is missing`, for the earliest few in the input.
  std::string Examples() const;

 private:
  const store::Workspace& workspace_;
  std::string records_path_;
  std::string reasons_path_;
  std::shared_ptr<arrow::io::OutputStream> records_;
  std::shared_ptr<arrow::io::OutputStream> reasons_;
  std::int64_t lines_kept_ = 0;
  std::set<std::tuple<std::string, std::int64_t, std::string>> examples_;
};

}  // namespace mwhist::load
