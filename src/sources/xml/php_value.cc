#include "sources/xml/php_value.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "sources/limits.h"

namespace mwhist::sources::xml {
namespace {

// Each step takes what it reads from the text's start, and returns whether it was there.
class Unserializer {
 public:
  explicit Unserializer(std::string_view text) : rest_(text) {}

  bool Whole(PhpValue& value) { return Value(value, 0) && rest_.empty(); }

 private:
  bool Skip(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  bool Until(std::string_view mark, std::string_view& text) {
    const std::size_t size = rest_.find(mark);
    if (size == std::string_view::npos) return false;
    text = rest_.substr(0, size);
    rest_.remove_prefix(size + mark.size());
    return true;
  }

  // A dump normalises its text, which can make the stated length wrong.
  bool String(std::string_view closing, std::string_view& text) {
    if (!Until(":\"", text)) return false;
    const std::optional<std::size_t> size = ParseNumber<std::size_t>(text);
    if (!size) return false;
    if (*size > rest_.size() || !rest_.substr(*size).starts_with(closing)) {
      return Until(closing, text);
    }
    text = rest_.substr(0, *size);
    rest_.remove_prefix(*size + closing.size());
    return true;
  }

  bool Items(PhpValue& value, int depth) {
    if (std::string_view count; depth == kMaxNesting || !Until(":{", count)) return false;
    while (!Skip("}")) {
      PhpValue key;
      PhpValue item;
      if (!Value(key, depth + 1) || !Value(item, depth + 1)) return false;
      item.key = key.text;
      value.items.push_back(std::move(item));
    }
    return true;
  }

  bool Value(PhpValue& value, int depth) {
    if (Skip("s:")) return String("\";", value.text);
    if (Skip("i:") || Skip("b:") || Skip("d:")) return Until(";", value.text);
    if (Skip("a:")) return Items(value, depth);
    std::string_view unused;
    if (Skip("O:")) return String("\":", unused) && Items(value, depth);
    if (Skip("R:") || Skip("r:")) return Until(";", unused);
    return Skip("N;");
  }

  std::string_view rest_;
};

}  // namespace

const PhpValue& PhpValue::operator[](std::string_view wanted) const {
  static const PhpValue none;
  const auto found = std::ranges::find(items, wanted, &PhpValue::key);
  return found == items.end() ? none : *found;
}

std::optional<PhpValue> Unserialize(std::string_view text) {
  PhpValue value;
  return Unserializer(text).Whole(value) ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace mwhist::sources::xml
