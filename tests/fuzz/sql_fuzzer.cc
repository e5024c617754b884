// A script's statements must cover it and split the same way again, and no text may break out of
// our quoting.

#include <string>
#include <vector>

#include "fuzzer.h"
#include "query/text.h"

namespace mwhist::fuzz {
namespace {

using Texts = std::vector<std::string_view>;

Texts Split(std::string_view script) {
  Texts texts;
  for (const query::SqlStatement& statement : query::SplitStatements(script)) {
    statement.IsQuery();
    texts.push_back(statement.text);
  }
  return texts;
}

// The statements and what lies between them make up the script, and only they hold any token.
void RequireCovered(std::string_view script, const Texts& statements) {
  const char* next = script.begin();
  for (const std::string_view statement : statements) {
    Require(statement.begin() >= next && statement.end() <= script.end());
    Require(Split({next, statement.begin()}).empty() && Split(statement) == Texts{statement});
    next = statement.end();
    Require(next == script.end() || *next == ';');
  }
  Require(Split({next, script.end()}).empty());
}

}  // namespace

void Try(std::string_view input) {
  const Texts statements = Split(input);
  RequireCovered(input, statements);

  // As `sql` hands them on.
  std::string joined;
  for (const std::string_view statement : statements) joined += fmt::format("{}\n;\n", statement);
  Require(Split(joined).size() == statements.size());

  for (const std::string& quoted : {query::SqlString(input), query::SqlName(input)}) {
    Require(Split(quoted + ";next") == Texts{quoted, "next"});
  }

  // Blanks and whole comments may stand within a dotted name.
  const std::string name = fmt::format("{}\nFiles", input);
  if (!input.contains(';') && Split(name) == Texts{"Files"}) {
    Require(query::MayMentionPart("FROM history." + name, "files"));
  }
}

}  // namespace mwhist::fuzz
