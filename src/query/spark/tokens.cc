#include "query/spark/tokens.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>

#include "base/text.h"
#include "query/lexer.h"

namespace mwhist::query::spark {
namespace {

using TokenKind = Token::Kind;

bool IsNameByte(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 0x80; }

std::size_t EndOfName(std::string_view text, std::size_t from) {
  return std::ranges::find_if_not(text.substr(from), IsNameByte) - text.begin();
}

std::size_t EndOfDigits(std::string_view text, std::size_t from) {
  return std::min(text.find_first_not_of("0123456789", from), text.size());
}

// 0 if it starts with none. A name may start with digits, as `1st_month` does.
std::size_t NumberLength(std::string_view text) {
  std::size_t end = EndOfDigits(text, 0);
  if (text.substr(end).starts_with('.')) end = EndOfDigits(text, end + 1);
  if (end == 0 || text.substr(0, end) == ".") return 0;
  if (LowerCase(text.substr(end, 1)) == "e") {
    const std::string_view sign = text.substr(end + 1, 1);
    const std::size_t exponent = end + (sign == "+" || sign == "-" ? 2 : 1);
    if (EndOfDigits(text, exponent) > exponent) end = EndOfDigits(text, exponent);
  }
  const std::string suffix = LowerCase(text.substr(end, EndOfName(text, end) - end));
  return suffix.empty() || suffix == "l" || suffix == "d" ? end + suffix.size() : 0;
}

std::optional<unsigned> CodeOf(std::string_view text, std::size_t digits, int base) {
  unsigned code = 0;
  if (text.size() < digits) return std::nullopt;
  const char* const end = text.begin() + digits;
  return std::from_chars(text.begin(), end, code, base).ptr == end ? std::optional(code)
                                                                   : std::nullopt;
}

// Appends what the text after a backslash stands for, and returns how much of it that took.
// Nothing for the escapes that are not translated.
std::optional<std::size_t> Unescape(std::string_view text, std::string& value) {
  constexpr std::string_view kLetters = "bnrtZ";
  constexpr std::string_view kControls = "\b\n\r\t\x1a";
  const char first = text.front();
  if (const auto code = first == 'u' ? CodeOf(text.substr(1), 4, 16) : std::nullopt) {
    if (*code == 0 || (*code >= 0xd800 && *code < 0xe000)) return std::nullopt;
    const int more = static_cast<int>(*code >= 0x80) + static_cast<int>(*code >= 0x800);
    value += static_cast<char>(std::array{0U, 0xc0U, 0xe0U}.at(more) | *code >> (6 * more));
    for (int i = more - 1; i >= 0; --i) value += static_cast<char>(0x80 | (*code >> 6 * i & 0x3f));
    return 5;
  }
  if (first == '0' || (first == '1' && CodeOf(text, 3, 8)) || first == 'U') return std::nullopt;
  if (first == '%' || first == '_') value += '\\';  // For LIKE.
  value += kLetters.contains(first) ? kControls[kLetters.find(first)] : first;
  return 1;
}

Token ReadText(std::string_view text) {
  const bool is_raw = IsNameByte(text.front());
  const char quote = text[is_raw ? 1 : 0];
  std::string value;
  std::string problem;
  for (std::size_t at = is_raw ? 2 : 1; at < text.size(); ++at) {
    if (text[at] == quote) {
      if (value.contains("${")) problem = "a parameter is not filled in";
      const std::string_view written = text.substr(0, at + 1);
      return problem.empty() ? Token{TokenKind::kText, value, written}
                             : Token{TokenKind::kBad, problem, written};
    }
    if (text[at] != '\\' || is_raw || at + 1 == text.size()) {
      value += text[at];
    } else if (const auto length = Unescape(text.substr(at + 1), value)) {
      at += *length;
    } else {
      problem = "an escape is not translated; write the character itself";
    }
  }
  return {TokenKind::kBad, "a quote is left open", text};
}

Token ReadQuotedName(std::string_view text) {
  std::string name;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text.substr(at).starts_with("``")) {
      ++at;
    } else if (text[at] == '`') {
      return {TokenKind::kQuotedName, name, text.substr(0, at + 1)};
    }
    name += text[at];
  }
  return {TokenKind::kBad, "a backtick is left open", text};
}

Token ReadToken(std::string_view text) {
  const auto of = [&](TokenKind kind, std::size_t length) {
    return Token{kind, LowerCase(text.substr(0, length)), text.substr(0, length)};
  };
  const std::string start = LowerCase(text.substr(0, 2));
  if (start[0] == '\'' || start[0] == '"' || start == "r'" || start == "r\"") return ReadText(text);
  if (start[0] == '`') return ReadQuotedName(text);
  if (const std::size_t length = NumberLength(text)) return of(TokenKind::kNumber, length);
  if (const std::size_t length = EndOfName(text, 0)) return of(TokenKind::kWord, length);
  for (const std::string_view symbol : {"<=>", "<=", ">=", "<>", "!=", "==", "||", "->", "::"}) {
    if (text.starts_with(symbol)) return of(TokenKind::kSymbol, symbol.size());
  }
  return of(TokenKind::kSymbol, 1);
}

}  // namespace

bool Token::IsOneOf(std::initializer_list<std::string_view> words) const {
  return std::ranges::any_of(words, [&](std::string_view word) { return Is(word); });
}

Tokens::Tokens(std::string_view script) : script_(script) {
  while (script.remove_prefix(BlanksLength(script)), !script.empty()) {
    script.remove_prefix(tokens_.emplace_back(ReadToken(script)).written.size());
  }
  tokens_.push_back({TokenKind::kEnd, "", script});
}

const Token& Tokens::At(std::size_t place) const {
  return tokens_[std::min(place, tokens_.size() - 1)];
}

void Tokens::Expect(std::string_view word) {
  if (!Take(word)) throw Unexpected();
}

std::string Tokens::Name() {
  if (!Peek().IsName()) throw Unexpected();
  const Token& token = Next();
  return token.kind == TokenKind::kWord ? std::string(token.written) : token.text;
}

std::string_view Tokens::WrittenSince(std::size_t place) const {
  return {At(place).written.begin(), At(place_ - 1).written.end()};
}

int Tokens::Line() const {
  const char* const end = At(std::max<std::size_t>(place_, 1) - 1).written.begin();
  return 1 + static_cast<int>(std::count(script_.begin(), end, '\n'));
}

Error Tokens::Unexpected() const {
  const Token& token = Peek();
  const std::string_view shown = token.written.substr(0, token.written.find('\n'));
  if (token.kind == TokenKind::kEnd) return Failure("the query ends too soon");
  if (token.kind == TokenKind::kBad) return Failure("in {}, {}", shown, token.text);
  return Failure("`{}` is out of place here, or is not translated", shown);
}

}  // namespace mwhist::query::spark
