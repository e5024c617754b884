#pragma once

#include <fmt/format.h>

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "iceberg/actions/verify.h"

namespace mwhist::iceberg {

// The first problem of each kind in each file. Safe to add to from several threads.
class Findings {
 public:
  using ByKind = std::map<std::string_view, std::string>;

  template <typename... Args>
  void Add(std::string_view kind, const std::string& file, fmt::format_string<Args...> problem,
           Args&&... args) {
    const std::scoped_lock lock(mutex_);
    if (const auto [entry, is_new] = by_file_[file].try_emplace(kind); is_new) {
      entry->second = fmt::format(problem, std::forward<Args>(args)...);
    }
  }

  // Runs `work`. If the file turns out to be gone, damaged or beyond us, adds that and returns
  // false. Any other failure says nothing of the file, and is thrown on.
  template <typename Work>
  bool Attempt(const std::string& file, Work work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (error.cause() == Cause::kUnsupported) {
        Add(damage::kUnsupportedFile, file, "{}", error.what());
      } else if (error.IsDataLoss()) {
        Add(error.cause() == Cause::kNotFound ? damage::kMissingFile : damage::kUnreadableFile,
            file, "{}", error.what());
      } else {
        throw;
      }
      return false;
    }
  }

  // Not while others add.
  const std::map<std::string, ByKind, std::less<>>& by_file() const { return by_file_; }

 private:
  std::mutex mutex_;
  std::map<std::string, ByKind, std::less<>> by_file_;
};

}  // namespace mwhist::iceberg
