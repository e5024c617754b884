#include "iceberg/spec/value.h"

#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/time.h"

namespace mwhist::iceberg {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename Number>
std::string LittleEndian(Number number) {
  std::string bytes(sizeof number, '\0');
  std::memcpy(bytes.data(), &number, sizeof number);
  return bytes;
}

template <typename Number>
Number FromLittleEndian(std::string_view bytes) {
  Number number{};
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

// Two's complement, big-endian, in as few bytes as keep the sign.
std::string EncodeDecimal(Int128 unscaled) {
  std::string bytes;
  for (;; unscaled >>= 8) {
    bytes.insert(bytes.begin(), static_cast<char>(unscaled));
    if (unscaled >= -128 && unscaled <= 127) return bytes;
  }
}

Int128 DecodeDecimal(std::string_view bytes) {
  Int128 unscaled = (bytes.front() & 0x80) != 0 ? -1 : 0;
  for (const char byte : bytes) unscaled = (unscaled << 8) | static_cast<unsigned char>(byte);
  return unscaled;
}

std::string FormatDecimal(Int128 unscaled, int scale) {
  const auto bits = static_cast<__uint128_t>(unscaled);
  std::string text = fmt::format("{:0{}}", unscaled < 0 ? -bits : bits, scale + 1);
  if (scale > 0) text.insert(text.size() - scale, ".");
  return unscaled < 0 ? "-" + text : text;
}

// std::chrono's years end at 32767, and past them its arithmetic wraps or overflows.
bool InCalendar(std::int64_t days) { return days > -10'000'000 && days < 10'000'000; }

std::string Hex(std::string_view bytes) {
  std::string digits;
  for (const unsigned char byte : bytes) digits += fmt::format("{:02x}", byte);
  return digits;
}

}  // namespace

std::string EncodeValue(const Type& type, const Value& value) {
  switch (type.id) {
    case TypeId::kBoolean:
      return LittleEndian(std::get<bool>(value));
    case TypeId::kInt:
    case TypeId::kDate:
      return LittleEndian(static_cast<std::int32_t>(std::get<std::int64_t>(value)));
    case TypeId::kLong:
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return LittleEndian(std::get<std::int64_t>(value));
    case TypeId::kFloat:
      return LittleEndian(static_cast<float>(std::get<double>(value)));
    case TypeId::kDouble:
      return LittleEndian(std::get<double>(value));
    case TypeId::kDecimal:
      return EncodeDecimal(std::get<Int128>(value));
    default:
      return std::get<std::string>(value);
  }
}

Value DecodeValue(const Type& type, std::string_view bytes) {
  switch (type.id) {
    case TypeId::kBoolean:
      if (bytes.size() == 1) return bytes.front() != 0;
      break;
    case TypeId::kInt:
    case TypeId::kDate:
    case TypeId::kLong:
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      if (bytes.size() == 4) return std::int64_t{FromLittleEndian<std::int32_t>(bytes)};
      if (bytes.size() == 8) return FromLittleEndian<std::int64_t>(bytes);
      break;
    case TypeId::kFloat:
    case TypeId::kDouble:
      if (bytes.size() == 4) return double{FromLittleEndian<float>(bytes)};
      if (bytes.size() == 8) return FromLittleEndian<double>(bytes);
      break;
    case TypeId::kDecimal:
      if (!bytes.empty() && bytes.size() <= sizeof(Int128)) return DecodeDecimal(bytes);
      break;
    default:
      return std::string(bytes);
  }
  throw Corrupt("the table's metadata is damaged: a value of type {} is {} bytes long",
                ToString(type), bytes.size());
}

std::string FormatValue(const Type& type, const Value& value) {
  if (std::holds_alternative<std::monostate>(value)) return "null";
  switch (type.id) {
    case TypeId::kBoolean:
      return fmt::to_string(std::get<bool>(value));
    case TypeId::kInt:
    case TypeId::kLong:
      return fmt::to_string(std::get<std::int64_t>(value));
    case TypeId::kFloat:
      return fmt::to_string(static_cast<float>(std::get<double>(value)));
    case TypeId::kDouble:
      return fmt::to_string(std::get<double>(value));
    case TypeId::kDecimal:
      return FormatDecimal(std::get<Int128>(value), type.scale);
    case TypeId::kDate: {
      const std::int64_t days = std::get<std::int64_t>(value);
      return InCalendar(days) ? FormatDay(Day(std::chrono::days(days))) : fmt::to_string(days);
    }
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz: {
      const std::int64_t micros = std::get<std::int64_t>(value);
      if (!InCalendar(micros / 86'400'000'000)) return fmt::to_string(micros);
      std::string text = FormatTimestamp(FromMicros(micros));
      if (type.id != TypeId::kTimestampTz) text.pop_back();
      return type.id == TypeId::kTime ? text.substr(text.find('T') + 1) : text;
    }
    case TypeId::kString:
      return std::get<std::string>(value);
    default: {
      std::string text = Hex(std::get<std::string>(value));
      if (type.id == TypeId::kUuid && text.size() == 32) {
        for (const int dash : {20, 16, 12, 8}) text.insert(dash, "-");
      }
      return text;
    }
  }
}

}  // namespace mwhist::iceberg
