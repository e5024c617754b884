#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace mwhist {

// Owns text that views point into. Views stay valid when the arena is moved. Not thread-safe.
class Arena {
 public:
  Arena() = default;
  Arena(Arena&& other) noexcept { *this = std::move(other); }
  Arena& operator=(Arena&& other) noexcept {
    blocks_ = std::exchange(other.blocks_, {});
    last_ = std::exchange(other.last_, {});
    used_ = std::exchange(other.used_, 0);
    return *this;
  }

  char* Allocate(std::size_t size) {
    if (size > last_.size() - used_) [[unlikely]] {
      AddBlock(size);
    }
    return last_.data() + std::exchange(used_, used_ + size);
  }

  std::string_view Keep(std::string_view text) {
    if (text.empty()) return {};
    char* copy = Allocate(text.size());
    std::ranges::copy(text, copy);
    return {copy, text.size()};
  }

  // Ends the life of every view. A lone small block is kept, for an arena that serves each record.
  void Clear() {
    used_ = 0;
    if (blocks_.size() > 1 || last_.size() > kMostBlockBytes) *this = Arena();
  }

 private:
  static constexpr std::size_t kLeastBlockBytes = 1 << 10;
  static constexpr std::size_t kMostBlockBytes = 256 << 10;

  [[gnu::noinline]] void AddBlock(std::size_t size) {
    size = std::max(size, std::clamp(2 * last_.size(), kLeastBlockBytes, kMostBlockBytes));
    last_ = {blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(size)).get(), size};
    used_ = 0;
  }

  std::vector<std::unique_ptr<char[]>> blocks_;  // NOLINT(modernize-avoid-c-arrays)
  std::span<char> last_;
  std::size_t used_ = 0;
};

}  // namespace mwhist
