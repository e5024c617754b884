#pragma once

// Spark SQL as tokens, and a reader's place among them.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace mwhist::query::spark {

struct Token {
  // kBad is what cannot be read or translated. Its `text` says why.
  enum class Kind : std::uint8_t { kWord, kQuotedName, kText, kNumber, kSymbol, kBad, kEnd };

  Kind kind = Kind::kEnd;
  // Words and numbers are in lower case. Quotes and escapes are resolved.
  std::string text;
  std::string_view written;

  // Whether it is that keyword or symbol.
  bool Is(std::string_view word) const {
    return (kind == Kind::kWord || kind == Kind::kSymbol) && text == word;
  }
  bool IsOneOf(std::initializer_list<std::string_view> words) const;
  bool IsName() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }
};

// The script must outlive this. Past its end, every token is kEnd.
class Tokens {
 public:
  explicit Tokens(std::string_view script);

  const Token& At(std::size_t place) const;
  const Token& Peek(std::size_t ahead = 0) const { return At(place_ + ahead); }
  const Token& Next() { return At(place_++); }
  std::size_t place() const { return place_; }
  void MoveTo(std::size_t place) { place_ = place; }

  // Passes these keywords or symbols if they all come next.
  template <typename... Words>
  bool Take(const Words&... words) {
    std::size_t ahead = 0;
    if (!(Peek(ahead++).Is(words) && ...)) return false;
    place_ += ahead;
    return true;
  }
  void Expect(std::string_view word);
  // As written, without backticks.
  std::string Name();

  // The script from that place to the last token passed.
  std::string_view WrittenSince(std::size_t place) const;
  // That of the last token passed, from 1.
  int Line() const;
  Error Unexpected() const;

 private:
  std::string_view script_;
  std::vector<Token> tokens_;
  std::size_t place_ = 0;
};

}  // namespace mwhist::query::spark
