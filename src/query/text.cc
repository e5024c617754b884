#include "query/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "query/lexer.h"

namespace mwhist::query {
namespace {

// Whether a statement that opens with WITH goes on to a change, and not to a query.
bool ChangesRows(std::string_view text) {
  constexpr auto kChanges =
      std::to_array<std::string_view>({"delete", "insert", "merge", "update"});
  int depth = 0;
  std::string last;
  for (const std::string_view written : SqlTokens(text)) {
    std::string token = LowerCase(written);
    if (depth == 0 && last == ")" && token != "," && token != "as" && token != "using") {
      return std::ranges::contains(kChanges, token);
    }
    depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
    last = std::move(token);
  }
  return false;
}

}  // namespace

std::string SqlString(std::string_view text) { return Quoted(text, '\''); }
std::string SqlName(std::string_view text) { return Quoted(text, '"'); }

bool MayMentionPart(std::string_view script, std::string_view part) {
  // Strings are searched too, as query() runs them.
  for (std::size_t dot = script.find('.'); dot != std::string_view::npos;
       dot = script.find('.', dot + 1)) {
    std::string_view name = script.substr(dot + 1);
    name.remove_prefix(BlanksLength(name));
    if (name.starts_with('"')) name.remove_prefix(1);
    if (LowerCase(name.substr(0, part.size())) == LowerCase(part)) return true;
  }
  return false;
}

std::string_view SqlStatement::Opener() const { return text.substr(0, TokenLength(text)); }

bool SqlStatement::IsQuery() const {
  constexpr auto kOpeners =
      std::to_array<std::string_view>({"(", "desc", "describe", "from", "pivot", "select", "show",
                                       "summarize", "table", "unpivot", "values", "with"});
  const std::string opener = LowerCase(Opener());
  return std::ranges::contains(kOpeners, opener) && (opener != "with" || !ChangesRows(text));
}

std::vector<SqlStatement> SplitStatements(std::string_view script) {
  std::vector<SqlStatement> statements;
  std::size_t start = 0;
  std::size_t at = 0;
  const auto end_statement = [&] {
    if (at > start) statements.push_back({script.substr(start, at - start)});
  };
  while (at < script.size()) {
    const std::string_view rest = script.substr(at);
    if (const std::size_t blank = BlanksLength(rest); blank > 0) {
      if (start == at) start += blank;
      at += blank;
    } else if (rest.front() == ';') {
      end_statement();
      start = ++at;
    } else {
      at += TokenLength(rest);
    }
  }
  end_statement();
  return statements;
}

std::string SqlTime(Timestamp time) {
  return fmt::format("TIMESTAMPTZ '{}'", FormatTimestamp(time));
}

}  // namespace mwhist::query
