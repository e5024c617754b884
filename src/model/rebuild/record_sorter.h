#pragma once

#include <xxhash.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/external_sorter.h"
#include "model/rebuild/records.h"

namespace mwhist::model {

// Never 0. Two texts share one with a chance of 1 in 2^63.
inline std::int64_t DigestOf(std::string_view text) {
  return static_cast<std::int64_t>(XXH3_64bits(text.data(), text.size()) | 1);
}

template <typename Record>
std::string_view EncodeRecord(const Record& record, std::string& buffer) {
  buffer.clear();
  Encoder encoder(buffer);
  record.Encode(encoder);
  return buffer;
}

template <typename Record>
Record DecodeRecord(std::string_view bytes) {
  Decoder decoder(bytes);
  return Record::Decode(decoder);
}

// Calls `take(key, payload)` for each entry in order, and leaves the sorter empty.
template <typename Key, typename Less>
void Drain(ExternalSorter<Key, Less>& sorter, auto take) {
  for (; const auto* entry = sorter.Peek(); sorter.Pop()) take(entry->key, entry->payload);
  sorter.Clear();
}

// Puts records in order of time and id, and gives each once.
template <typename Record>
class RecordSorter {
 public:
  explicit RecordSorter(const SortSpace& space) : sorter_(space) {}

  // Of copies that differ, the one with the highest `rank` is kept.
  void Add(const Record& record, Timestamp time, std::int64_t rank) {
    EncodeRecord(record, buffer_);
    sorter_.Add({time, record.id, -rank, DigestOf(buffer_)}, buffer_);
  }

  // Calls `take(record, its encoding)`.
  void Drain(auto take) {
    std::optional<Order> last;
    model::Drain(sorter_, [&](const Order& order, std::string_view bytes) {
      if (last && last->id == order.id && last->time == order.time) return;
      last = order;
      take(DecodeRecord<Record>(bytes), bytes);
    });
  }

 private:
  struct Order {
    Timestamp time;
    std::int64_t id = 0;
    std::int64_t rank = 0;
    std::int64_t digest = 0;

    auto operator<=>(const Order&) const = default;
  };

  ExternalSorter<Order> sorter_;
  std::string buffer_;
};

}  // namespace mwhist::model
