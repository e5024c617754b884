#pragma once

// DuckDB's own shell, as another process. It reads no ~/.duckdbrc.

#include <functional>
#include <string>
#include <string_view>

namespace mwhist::query {

// An unnamed file in memory, which the shell can open by `path()` for as long as this lives.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  std::string path() const;
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

struct DuckDbScript {
  std::string text;
  // The packaged extensions carry no signature.
  bool loads_extension = false;
};

// Runs the script, and throws with DuckDB's message if a statement fails. What the shell prints
// goes to `output` piece by piece, or with none straight to standard output.
void RunDuckDb(const DuckDbScript& script,
               const std::function<void(std::string_view)>& output = {});

// The same, but returns whether all statements worked, and shows none of their errors.
bool TryDuckDb(const DuckDbScript& script, const std::function<void(std::string_view)>& output);

// Runs the script, and then lets the user type until they quit.
void RunDuckDbShell(const DuckDbScript& setup);

}  // namespace mwhist::query
