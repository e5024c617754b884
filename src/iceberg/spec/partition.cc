#include "iceberg/spec/partition.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <limits>
#include <utility>

#include "base/error.h"
#include "base/time.h"

namespace mwhist::iceberg {
namespace {

using Kind = Transform::Kind;

// In the order of Transform::Kind.
constexpr std::array<std::string_view, 8> kTransformNames = {
    "identity", "year", "month", "day", "hour", "bucket", "truncate", "void"};

constexpr std::int64_t kMicrosPerHour = 3'600'000'000;
constexpr int kEpochYear = 1970;
// Two of these and an equals sign fit any file system's limit on a name.
constexpr std::size_t kMaxEscapedBytes = 100;

bool TakesArgument(Kind kind) { return kind == Kind::kBucket || kind == Kind::kTruncate; }

template <typename Number>
Number FloorMod(Number number, Number divisor) {
  return ((number % divisor) + divisor) % divisor;
}

std::int64_t FloorDiv(std::int64_t number, std::int64_t divisor) {
  return (number / divisor) - (number % divisor < 0 ? 1 : 0);
}

// MurmurHash3, x86, 32 bits, seed 0: the hash that the specification prescribes for buckets.
std::uint32_t Murmur3(std::string_view bytes) {
  const auto scrambled = [](std::string_view chunk) {
    std::uint32_t word = 0;
    std::memcpy(&word, chunk.data(), chunk.size());
    return std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
  };
  const auto size = static_cast<std::uint32_t>(bytes.size());
  std::uint32_t hash = 0;
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    hash = (std::rotl(hash ^ scrambled(bytes.substr(0, 4)), 13) * 5) + 0xe6546b64U;
  }
  if (!bytes.empty()) hash ^= scrambled(bytes);
  hash ^= size;
  hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
  return hash ^ (hash >> 16);
}

std::int64_t Bucket(const Type& source, const Value& value, int buckets) {
  // Ints and dates hash as longs, so that promoting a column moves no row.
  const bool integral = std::holds_alternative<std::int64_t>(value);
  const std::uint32_t hash =
      Murmur3(integral ? EncodeValue({.id = TypeId::kLong}, value) : EncodeValue(source, value));
  return (hash & 0x7fff'ffffU) % buckets;
}

Value Truncate(const Type& source, const Value& value, int width) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    // Wraps around at the type's minimum, as Java does.
    const auto floor =
        static_cast<std::int64_t>(Int128{*number} - FloorMod<Int128>(*number, width));
    return source.id == TypeId::kInt ? std::int64_t{static_cast<std::int32_t>(floor)} : floor;
  }
  if (const auto* unscaled = std::get_if<Int128>(&value)) {
    return *unscaled - FloorMod<Int128>(*unscaled, width);
  }
  const auto& bytes = std::get<std::string>(value);
  if (source.id != TypeId::kString) return bytes.substr(0, width);
  int code_points = 0;
  return std::string(bytes.begin(), std::ranges::find_if(bytes, [&](char byte) {
                       return (byte & 0xc0) != 0x80 && ++code_points > width;
                     }));
}

std::int64_t TimeUnitsSinceEpoch(Kind unit, const Type& source, std::int64_t value) {
  if (unit == Kind::kHour) return FloorDiv(value, kMicrosPerHour);
  const std::int64_t days =
      source.id == TypeId::kDate ? value : FloorDiv(value, 24 * kMicrosPerHour);
  if (unit == Kind::kDay) return days;
  // The calendar repeats every 400 years, and std::chrono's ends at the year 32767.
  constexpr std::int64_t kDaysPerEra = 146'097;
  const std::chrono::year_month_day date(Day(std::chrono::days(FloorMod(days, kDaysPerEra))));
  const std::int64_t years =
      (FloorDiv(days, kDaysPerEra) * 400) + static_cast<int>(date.year()) - kEpochYear;
  return unit == Kind::kYear ? years : (years * 12) + static_cast<unsigned>(date.month()) - 1;
}

bool Accepts(Kind kind, TypeId type) {
  using enum TypeId;
  const bool timestamp = type == kTimestamp || type == kTimestampTz;
  switch (kind) {
    case Kind::kIdentity:
    case Kind::kVoid:
      return type < kStruct;
    case Kind::kHour:
      return timestamp;
    case Kind::kBucket:
      return type < kStruct && type != kBoolean && type != kFloat && type != kDouble;
    case Kind::kTruncate:
      return type == kInt || type == kLong || type == kDecimal || type == kString ||
             type == kBinary;
    default:
      return timestamp || type == kDate;
  }
}

std::string Escape(std::string_view text) {
  std::string escaped;
  for (const unsigned char byte : text) {
    if (escaped.size() >= kMaxEscapedBytes) break;
    const bool letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
    if (letter || (byte >= '0' && byte <= '9') || byte == '-' || byte == '_' || byte == '.') {
      escaped += static_cast<char>(byte);
    } else {
      escaped += fmt::format("%{:02X}", byte);
    }
  }
  return escaped;
}

}  // namespace

Transform Transform::Parse(std::string_view text) {
  const std::size_t bracket = text.find('[');
  const auto* name = std::ranges::find(kTransformNames, text.substr(0, bracket));
  if (name != kTransformNames.end()) {
    Transform transform{.kind = static_cast<Kind>(name - kTransformNames.begin())};
    if (bracket != std::string_view::npos) {
      std::from_chars(text.begin() + bracket + 1, text.end(), transform.argument);
    }
    if (transform.ToString() == text && TakesArgument(transform.kind) == (transform.argument > 0)) {
      return transform;
    }
  }
  throw Unsupported("the transform `{}` is not one of Iceberg format 1 or 2", text);
}

std::string Transform::ToString() const {
  const std::string_view name = kTransformNames.at(std::to_underlying(kind));
  return TakesArgument(kind) ? fmt::format("{}[{}]", name, argument) : std::string(name);
}

Type Transform::ResultType(const Type& source) const {
  if (!Accepts(kind, source.id)) {
    throw Failure("the transform `{}` does not apply to a column of type {}", ToString(),
                  iceberg::ToString(source));
  }
  if (kind == Kind::kIdentity || kind == Kind::kTruncate || kind == Kind::kVoid) return source;
  return {.id = kind == Kind::kDay ? TypeId::kDate : TypeId::kInt};
}

Value Transform::Apply(const Type& source, const Value& value) const {
  if (kind == Kind::kVoid || std::holds_alternative<std::monostate>(value)) return {};
  if (kind == Kind::kIdentity) return value;
  if (kind == Kind::kBucket) return Bucket(source, value, argument);
  if (kind == Kind::kTruncate) return Truncate(source, value, argument);
  using Limits = std::numeric_limits<std::int32_t>;
  return std::clamp<std::int64_t>(TimeUnitsSinceEpoch(kind, source, std::get<std::int64_t>(value)),
                                  Limits::min(), Limits::max());
}

std::string Transform::Format(const Type& source, const Value& result) const {
  if (const auto* units = std::get_if<std::int64_t>(&result)) {
    if (kind == Kind::kYear) return fmt::format("{:04}", kEpochYear + *units);
    if (kind == Kind::kMonth) {
      return fmt::format("{:04}-{:02}", kEpochYear + FloorDiv(*units, 12),
                         FloorMod<std::int64_t>(*units, 12) + 1);
    }
    if (kind == Kind::kHour) {
      return fmt::format("{}-{:02}", FormatDay(Day(std::chrono::days(FloorDiv(*units, 24)))),
                         FloorMod<std::int64_t>(*units, 24));
    }
  }
  return FormatValue(ResultType(source), result);
}

std::string PartitionPath(const Schema& schema, const PartitionSpec& spec,
                          const Partition& partition) {
  std::string path;
  for (std::size_t i = 0; i < spec.fields.size(); ++i) {
    const PartitionField& field = spec.fields[i];
    // An old spec may name a column that has been dropped. Folder names are only for people.
    const Field* source = schema.Find(field.source_id);
    if (source == nullptr) continue;
    if (!path.empty()) path += '/';
    path +=
        Escape(field.name) + '=' + Escape(field.transform.Format(source->type, partition.at(i)));
  }
  return path;
}

}  // namespace mwhist::iceberg
