#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "base/text.h"
#include "sources/events/event_fields.h"

namespace mwhist::sources {

// Makes events of records in any format that has objects, lists and plain values. For one thread.
//
// A format's `Value` has is_null() and ToJson(). Its other members return false if it is of another
// type: Get(std::string_view, bool, std::int64_t, double or Timestamp), ForEachItem(visit(Value))
// and ForEachMember(visit(key, Value)).
class EventMapper {
 public:
  template <typename Value>
  const ParsedRecord& Map(Value record, Timestamp now) {
    EventFields fields;
    problems_.clear();
    lists_.Clear();
    Read(record, fields);
    Interpret(fields, problems_, now, parsed_);
    return parsed_;
  }

  const ParsedRecord& Malformed(std::string reason) {
    return parsed_ = {.reason = std::move(reason)};
  }

 private:
  // Flattened, so that the format's handles stay in registers. Null leaves a member as it was.
  [[gnu::flatten, gnu::noinline]] void Read(auto value, model::HasFields auto&& object) {
    const bool is_object = value.ForEachMember([&](std::string_view key, auto member) {
      if (member.is_null()) return;
      path_[depth_++] = key;
      object.ForEachField([&](std::string_view name, auto&& target) {
        if (name == key) Read(member, target);
      });
      --depth_;
    });
    if (!is_object) Note("an object", value);
  }

  void Read(auto value, std::optional<model::User>& user) {
    Read(value, user.emplace());
    // With nothing to name them by, the user is unknown, which is not anonymous.
    if (!user->name && !user->id && !user->central_id) user.reset();
  }

  template <typename T>
  void Read(auto value, std::optional<T>& member) {
    if (T found{}; Read(value, found)) member = found;
  }

  template <typename T>
  void Read(auto value, Unchecked<T> field) {
    value.Get(field.member);
  }

  void Read(auto value, model::Negated field) {
    if (bool flag = false; Read(value, flag)) field.member = !flag;
  }

  bool Read(auto value, std::string_view& text) { return value.Get(text) || Note("text", value); }
  bool Read(auto value, bool& flag) { return value.Get(flag) || Note("true or false", value); }

  // 64 bits hold an id, a count or a size, and 32 a namespace, which alone may be negative.
  template <std::signed_integral T>
  bool Read(auto value, T& number) {
    constexpr T kLeast = sizeof(T) == 8 ? 0 : std::numeric_limits<T>::min();
    std::int64_t found = 0;
    if ((!value.Get(found) && !ReadRespelled(value, found)) || found < kLeast ||
        !std::in_range<T>(found)) [[unlikely]] {
      return NoteRange(kLeast, std::numeric_limits<T>::max(), value);
    }
    number = static_cast<T>(found);
    return true;
  }

  bool Read(auto value, Timestamp& time) {
    constexpr Timestamp kEnd = EndOf(std::chrono::year(9999) / 12);
    if (std::string_view text; !value.Get(time)) {
      const std::optional<Timestamp> found = value.Get(text) ? ParseTimestamp(text) : std::nullopt;
      if (!found) return Note("a time such as 2026-03-01T12:00:00Z", value);
      time = *found;
    }
    return (time >= Timestamp() && time < kEnd) || Note("in the years 1970 to 9999", value);
  }

  bool Read(auto value, model::TextList& list) {
    bool is_text = true;
    packed_.clear();
    const bool is_list = value.ForEachItem([&](auto item) {
      std::string_view text;
      is_text = is_text && item.Get(text);
      model::TextList::Append(packed_, text);
    });
    list = model::TextList(lists_.Keep(packed_));
    return (is_list && is_text) || Note("a list of text", value);
  }

  // Exports write 12 as "12" or 12.0. A float past 2^53 may have been rounded, and is no id.
  [[gnu::noinline]] static bool ReadRespelled(auto value, std::int64_t& number) {
    if (std::string_view text; value.Get(text)) {
      const std::optional<std::int64_t> found = ParseNumber<std::int64_t>(text);
      number = found.value_or(0);
      return found.has_value();
    }
    double real = 0;
    if (!value.Get(real) || std::isnan(real) || std::abs(real) >= 0x1p53) return false;
    number = static_cast<std::int64_t>(real);
    return static_cast<double>(number) == real;
  }

  [[gnu::cold, gnu::noinline]] bool NoteRange(std::int64_t least, std::int64_t most, auto found) {
    return Note(fmt::format("a whole number from {} to {}", least, most), found);
  }

  // Returns false. The precision counts characters, so none is cut in two.
  [[gnu::cold, gnu::noinline]] bool Note(std::string_view wanted, auto found) {
    if (std::ranges::contains(problems_, path_[0], &FieldProblem::top_key)) return false;
    problems_.push_back({path_[0], fmt::format("`{}` must be {}, not {:.60}",
                                               fmt::join(std::span(path_).first(depth_), "."),
                                               wanted, found.ToJson())});
    return false;
  }

  std::array<std::string_view, 8> path_;  // EventFields nests four deep.
  std::size_t depth_ = 0;
  std::string packed_;
  Arena lists_;
  std::vector<FieldProblem> problems_;
  ParsedRecord parsed_;
};

}  // namespace mwhist::sources
