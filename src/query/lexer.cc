#include "query/lexer.h"

#include <algorithm>
#include <cctype>

namespace mwhist::query {
namespace {

bool IsSpace(unsigned char c) { return std::isspace(c) != 0; }
bool IsWordByte(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 0x80; }
bool IsDigit(unsigned char c) { return std::isdigit(c) != 0; }

// Each of these gives the length of what `text` starts with. What is left open runs to the end.

std::size_t WordLength(std::string_view text) {
  return std::ranges::find_if_not(text, IsWordByte) - text.begin();
}

std::size_t LengthThrough(std::string_view text, std::string_view closer, std::size_t from) {
  const std::size_t at = text.find(closer, from);
  return at == std::string_view::npos ? text.size() : at + closer.size();
}

// 0 if it starts with neither white space nor a comment.
std::size_t BlankLength(std::string_view text) {
  if (text.starts_with("--")) return std::min(text.find_first_of("\r\n"), text.size());
  if (!text.starts_with("/*")) return IsSpace(text.front()) ? 1 : 0;
  std::size_t at = 2;
  for (int depth = 1; depth > 0 && at < text.size();) {
    const std::string_view pair = text.substr(at, 2);
    const int step = static_cast<int>(pair == "/*") - static_cast<int>(pair == "*/");
    depth += step;
    at += step == 0 ? 1 : 2;
  }
  return at;
}

// A string such as E'it\'s'. One that starts on a later line continues it, escapes and all.
std::size_t EscapedStringLength(std::string_view text) {
  for (std::size_t at = 2; at < text.size(); ++at) {
    if (text[at] == '\\' || text.substr(at, 2) == "''") {
      ++at;
    } else if (text[at] == '\'') {
      const std::string_view rest = text.substr(at + 1);
      const std::string_view gap = rest.substr(0, BlanksLength(rest));
      const bool breaks_line = gap.find_first_of("\r\n") != std::string_view::npos;
      if (!breaks_line || !rest.substr(gap.size()).starts_with('\'')) return at + 1;
      at += gap.size() + 1;
    }
  }
  return text.size();
}

}  // namespace

std::size_t TokenLength(std::string_view text) {
  if (text.front() == '\'' || text.front() == '"') return LengthThrough(text, text.substr(0, 1), 1);
  if (text.starts_with("E'") || text.starts_with("e'")) return EscapedStringLength(text);
  if (text.front() == '$') {
    const std::string_view tag = text.substr(0, WordLength(text.substr(1)) + 2);
    if (tag.size() >= 2 && tag.ends_with('$') && !IsDigit(tag[1])) {
      return LengthThrough(text, tag, tag.size());
    }
  }
  if (!IsWordByte(text.front())) return 1;
  if (IsDigit(text.front())) return WordLength(text);
  // Within a name, a dollar sign opens no quote.
  return std::ranges::find_if(text, [](char c) { return c != '$' && !IsWordByte(c); }) -
         text.begin();
}

std::size_t BlanksLength(std::string_view text) {
  std::size_t at = 0;
  while (const std::size_t blank = at < text.size() ? BlankLength(text.substr(at)) : 0) at += blank;
  return at;
}

std::vector<std::string_view> SqlTokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (text.remove_prefix(BlanksLength(text)), !text.empty()) {
    text.remove_prefix(tokens.emplace_back(text.substr(0, TokenLength(text))).size());
  }
  return tokens;
}

}  // namespace mwhist::query
