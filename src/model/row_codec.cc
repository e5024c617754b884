#include "model/row_codec.h"

#include <bit>
#include <utility>

#include "model/codec.h"
#include "model/state.h"

namespace mwhist::model {
namespace {

// What a value can take beside one number.
std::size_t ExtraBytes(std::string_view value) { return value.size(); }
std::size_t ExtraBytes(TextList value) { return value.packed().size(); }
std::size_t ExtraBytes(const ControlMap& value) {
  return value.values.size() * (1 + kLongestNumber);
}
std::size_t ExtraBytes(const auto& /*number*/) { return 0; }

void Put(RoomEncoder& out, std::string_view value) { out.Text(value); }
void Put(RoomEncoder& out, TextList value) { out.Text(value.packed()); }
void Put(RoomEncoder& out, Timestamp value) { out.Time(value); }
void Put(RoomEncoder& out, std::int64_t value) { out.Signed(value); }
void Put(RoomEncoder& out, const ControlMap& value) {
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
  std::array<std::uint32_t, ByteOf(kLastId) + 1> present{};
  std::size_t most = (kLastId * kLongestNumber) + present.size() + row.other_columns.size();
  ForEachColumn([&](auto column) {
    const auto& value = row.*column.member;
    present[ByteOf(column.id)] |= value ? BitOf(column.id) : 0;
    if (value) most += ExtraBytes(*value);
  });
  std::size_t last = present.size() - 1;
  while (last > 0 && present[last] == 0) --last;
  const std::size_t start = out.size();
  out.resize_and_overwrite(start + most, [&](char* bytes, std::size_t) {
    Room room(bytes + start);
    for (std::size_t i = 0; i <= last; ++i) {
      room.push_back(static_cast<char>(present[i] | (i < last ? kMore : 0)));
    }
    RoomEncoder encoder(room);
    ForEachColumn([&](auto column) {
      if (const auto& value = row.*column.member) Put(encoder, *value);
    });
    room.append(row.other_columns);
    return room.end() - bytes;
  });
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

template <typename Record>
[[gnu::flatten]] void EncodeState(const Record& record, std::string& out) {
  std::uint64_t present = 0;
  std::size_t numbers = 0;
  std::size_t text = 0;
  Record::ForEachColumn([&](const char*, auto member, const char*) {
    const auto& value = record.*member;
    present |= std::uint64_t{value.has_value()} << numbers++;
    if (value) text += ExtraBytes(*value);
  });
  Encoder(out).AtMost(numbers + 1, text, [&](RoomEncoder& room) {
    room.Unsigned(present);
    Record::ForEachColumn([&](const char*, auto member, const char*) {
      if (const auto& value = record.*member) Put(room, *value);
    });
  });
}

template <typename Record>
[[gnu::flatten]] Record DecodeState(std::string_view bytes) {
  Decoder decoder(bytes);
  std::uint64_t present = decoder.Unsigned();
  Record record;
  Record::ForEachColumn([&](const char*, auto member, const char*) {
    if ((std::exchange(present, present >> 1) & 1) != 0) Get(decoder, (record.*member).emplace());
  });
  return record;
}

template void EncodeState(const PageRow&, std::string&);
template void EncodeState(const UserRow&, std::string&);
template void EncodeState(const PresentDay&, std::string&);
template PageRow DecodeState(std::string_view);
template UserRow DecodeState(std::string_view);
template PresentDay DecodeState(std::string_view);

int CountValues(std::string_view encoded) {
  int count = 0;
  for (const char byte : PresenceOf(encoded)) count += std::popcount(byte & 0x7FU);
  return count;
}

}  // namespace mwhist::model
