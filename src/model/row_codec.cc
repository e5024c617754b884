#include "model/row_codec.h"

#include <bit>
#include <utility>

#include "model/codec.h"

namespace mwhist::model {
namespace {

void Put(Encoder& out, std::string_view value) { out.Text(value); }
void Put(Encoder& out, TextList value) { out.Text(value.packed()); }
void Put(Encoder& out, Timestamp value) { out.Time(value); }
void Put(Encoder& out, std::int64_t value) { out.Signed(value); }
void Put(Encoder& out, const ControlMap& value) {
  for (const std::optional<Timestamp>& time : value.values) {
    out.Unsigned(time ? 1 : 0);
    if (time) out.Time(*time);
  }
}

void Get(Decoder& in, std::string_view& value) { value = in.Text(); }
void Get(Decoder& in, TextList& value) { value = TextList(in.Text()); }
void Get(Decoder& in, Timestamp& value) { value = in.Time(); }
template <std::integral T>
void Get(Decoder& in, T& value) {
  value = static_cast<T>(in.Signed());
}
void Get(Decoder& in, ControlMap& value) {
  for (std::optional<Timestamp>& time : value.values) {
    if (in.Unsigned() != 0) time = in.Time();
  }
}

// Which columns are not NULL: seven ids to a byte, whose high bit says that another byte follows.
constexpr int kIdsPerByte = 7;
constexpr char kMore = '\x80';
constexpr int kLastId = [] {
  int last = 0;
  ForEachColumn([&](auto column) {
    if (column.id <= std::exchange(last, column.id)) throw Failure("column ids must ascend");
  });
  return last;
}();

constexpr std::size_t ByteOf(int id) { return (id - 1) / kIdsPerByte; }
constexpr int BitOf(int id) { return 1 << ((id - 1) % kIdsPerByte); }

std::string_view PresenceOf(std::string_view row) {
  const auto last = std::ranges::find_if(row, [](char byte) { return (byte & kMore) == 0; });
  if (last == row.end()) Decoder::ThrowDamaged();
  return {row.begin(), last + 1};
}

}  // namespace

[[gnu::flatten]] void EncodeRow(const Row& row, std::string& out) {
  std::array<char, ByteOf(kLastId) + 1> present{};
  ForEachColumn([&](auto column) {
    present[ByteOf(column.id)] |= row.*column.member ? BitOf(column.id) : 0;
  });
  std::size_t last = present.size() - 1;
  while (last > 0 && present[last] == 0) --last;
  for (std::size_t i = 0; i < last; ++i) present[i] |= kMore;
  Encoder encoder(out.append(present.data(), last + 1));
  ForEachColumn([&](auto column) {
    if (const auto& value = row.*column.member) Put(encoder, *value);
  });
  if (!row.other_columns.empty()) out += row.other_columns;
}

[[gnu::flatten]] Row DecodeRow(std::string_view bytes) {
  const std::string_view present = PresenceOf(bytes);
  Decoder decoder(bytes.substr(present.size()));
  Row row;
  int unread = CountValues(present);
  ForEachColumn([&](auto column) {
    const std::size_t byte = ByteOf(column.id);
    if (byte >= present.size() || (present[byte] & BitOf(column.id)) == 0) return;
    Get(decoder, (row.*column.member).emplace());
    --unread;
  });
  if (unread != 0) Decoder::ThrowDamaged();
  row.other_columns = decoder.rest();
  return row;
}

int CountValues(std::string_view encoded) {
  int count = 0;
  for (const char byte : PresenceOf(encoded)) count += std::popcount(byte & 0x7FU);
  return count;
}

}  // namespace mwhist::model
