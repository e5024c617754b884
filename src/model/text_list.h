#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <string>
#include <string_view>

namespace mwhist::model {

// A view of UTF-8 strings, packed end to end, each closed by a byte that UTF-8 never uses.
class TextList {
 public:
  static constexpr char kItemEnd = '\xff';

  class Iterator {
   public:
    using value_type = std::string_view;
    using difference_type = std::ptrdiff_t;

    constexpr Iterator() = default;
    constexpr explicit Iterator(std::string_view rest) : rest_(rest) {}
    constexpr std::string_view operator*() const { return rest_.substr(0, rest_.find(kItemEnd)); }
    constexpr Iterator& operator++() {
      rest_.remove_prefix(std::min(rest_.size(), (**this).size() + 1));
      return *this;
    }
    constexpr Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    constexpr bool operator==(const Iterator& other) const {
      return rest_.size() == other.rest_.size();
    }

   private:
    std::string_view rest_;
  };

  constexpr TextList() = default;
  constexpr explicit TextList(std::string_view packed) : packed_(packed) {}

  // Adds `item` to a packed list under construction.
  static void Append(std::string& packed, std::string_view item) {
    packed.append(item).push_back(kItemEnd);
  }

  constexpr std::string_view packed() const { return packed_; }
  constexpr bool empty() const { return packed_.empty(); }
  constexpr std::size_t size() const { return std::ranges::count(packed_, kItemEnd); }
  constexpr Iterator begin() const { return Iterator(packed_); }
  constexpr Iterator end() const { return Iterator(packed_.substr(packed_.size())); }
  constexpr bool contains(std::string_view item) const {
    return std::ranges::find(*this, item) != end();
  }
  constexpr auto operator<=>(const TextList&) const = default;

 private:
  std::string_view packed_;
};

}  // namespace mwhist::model
