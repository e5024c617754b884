#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "io/input_files.h"
#include "sources/baseline/bzip2_blocks.h"
#include "sources/limits.h"

namespace mwhist::sources {

// Whole lines that follow one another in a file. There may be none.
struct Lines {
  std::string text;
  std::int64_t first_number = 1;
  std::int64_t stored_bytes = 0;  // Their share of io::InputFile::size.
};

// Removes the first line from `text`. Returns it without its ending or a byte-order mark.
std::string_view TakeLine(std::string_view& text);

// Hands out a file's lines about a megabyte at a time, to any number of threads.
class LineSource {
 public:
  virtual ~LineSource() = default;

  // Nothing at the end of the file.
  virtual std::optional<Lines> Next() = 0;
};

// Of a text file. Threads that call it at once share the work of unpacking bzip2. Throws BadInput,
// naming the file, once; after that it is at its end.
class LineReader final : public LineSource {
 public:
  explicit LineReader(const io::InputFile& file);

  std::optional<Lines> Next() override;

 private:
  struct Part;

  void Read(Part& part);
  Lines Join(Part& part);

  std::string name_;

  // Parts are read one at a time, unpacked side by side, and joined in the order of their tickets.
  std::mutex read_mutex_;
  std::optional<io::InputStream> stream_;
  std::optional<Bzip2Splitter> splitter_;
  std::int64_t stored_bytes_read_ = 0;
  std::int64_t tickets_ = 0;
  bool all_read_ = false;

  std::mutex join_mutex_;
  std::condition_variable turn_changed_;
  std::int64_t turn_ = 0;
  Bzip2Joiner joiner_;
  std::string unfinished_line_;
  std::int64_t next_number_ = 1;
  std::int64_t stored_bytes_joined_ = 0;
  std::int64_t bytes_joined_ = 0;
  bool failed_ = false;
};

}  // namespace mwhist::sources
