#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "iceberg/spec/value.h"

namespace mwhist::iceberg::point {

// A number or bytes, in Parquet's order. The part that a column does not use stays empty.
struct Key {
  std::int64_t number = 0;
  std::string_view bytes;

  // Nothing for NULL. It points into the value.
  static std::optional<Key> Of(const Value& value);

  auto operator<=>(const Key&) const = default;
};

struct RowRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

struct KeyBounds {
  Key min;
  Key max;
};

struct KeyPage {
  RowRange rows;
  std::optional<KeyBounds> bounds;
  bool constant = false;  // Every row holds the lower bound.
};

struct KeyRun {
  RowRange rows;
  Key key;
};

// One key column of a stretch of rows.
class KeyColumn {
 public:
  virtual ~KeyColumn() = default;

  // In order of rows. Pages of NULLs alone may be left out.
  virtual std::span<const KeyPage> pages() const = 0;
  // Announces, in ascending order, the pages that will be decoded.
  virtual void Fetch(std::span<const std::size_t> pages) = 0;
  // Appends at least those values of these rows of the page that are within the bounds. The
  // ranges ascend, and do not overlap. The values live until the next call.
  virtual void Decode(std::size_t page, std::span<const RowRange> ranges, const KeyBounds& sought,
                      std::vector<KeyRun>& runs) = 0;
};

// Matches many probes at once. It narrows their rows one key column at a time, and decodes a page
// only if some probe's rows and value both fall within it, and then only once.
class Matcher {
 public:
  // The probes must outlive the matcher.
  Matcher(std::span<const std::vector<Value>> probes, std::size_t keys);

  // Limits what follows to the probes for which `possible(key column, value)` holds throughout.
  // Returns whether there are any.
  bool Select(const std::function<bool(std::size_t, const Key&)>& possible);

  // Notes the matches among `rows` rows that start at position `first`, after any matched before.
  // `open` gives the key column of that number, counting rows from 0. If it throws, none are noted.
  void Match(std::int64_t first, std::int64_t rows,
             const std::function<std::unique_ptr<KeyColumn>(std::size_t)>& open);

  std::vector<std::vector<std::int64_t>> Finish() && { return std::move(positions_); }

 private:
  // Probes that agree on the key columns so far, and the rows that match them on those.
  struct Group {
    std::span<const std::size_t> probes;
    std::vector<RowRange> rows;
  };

  std::span<const std::optional<Key>> KeysOf(std::size_t probe) const {
    return std::span(keys_).subspan(probe * width_, width_);
  }
  std::vector<Group> Narrow(const std::vector<Group>& groups, std::size_t key,
                            KeyColumn& column) const;

  std::size_t width_;
  std::vector<std::optional<Key>> keys_;  // Of each probe in turn.
  std::vector<std::size_t> sorted_;       // Probes, by their keys.
  std::vector<std::size_t> selected_;
  std::vector<std::vector<std::int64_t>> positions_;
};

}  // namespace mwhist::iceberg::point
