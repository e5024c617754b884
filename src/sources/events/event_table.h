#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "io/input_files.h"

namespace mwhist::sources {

// A Parquet file of one of Hive's event tables, as JSON lines: one for each row, with only the
// fields that events are made from. So the rules for events exist once, and a reject can be mended
// and ingested like any other. Throws BadInput if the file is damaged. Not thread-safe.
class EventTable {
 public:
  explicit EventTable(const io::InputFile& file);
  ~EventTable();

  // As io::InputStream's.
  std::size_t Read(std::span<char> into);
  std::int64_t stored_bytes_read() const;

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace mwhist::sources
