#include "query/library.h"

#include <fmt/format.h>
#include <filesystem>
#include <utility>

#include "base/assets.h"
#include "base/text.h"
#include "model/row.h"

namespace mwhist::query {
namespace {

bool HasWord(const std::string& text, std::string_view word) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    // A column that is given a view's name does not read it.
    const bool is_alias = std::string_view(text).substr(0, at).ends_with(" as ");
    if (!is_letter(at - 1) && !is_letter(at + word.size()) && !is_alias) return true;
  }
  return false;
}

// What is published is an allow list: `own_columns` leaves out other engines' columns, and
// `blanked` also withholds each value whose class a row flags as hidden.
std::map<std::string, std::string> ColumnMacros() {
  using enum model::Masking;
  const std::map<model::Masking, std::string_view> flags = {{kActor, "hides_actor"},
                                                            {kText, "hides_text"},
                                                            {kDiff, "hides_diff"},
                                                            {kTitle, "hides_title"}};
  std::map<std::string, std::string> macros;
  model::ForEachColumn([&](const auto& column) {
    macros["own_columns"] += fmt::format("{},", column.name);
    macros["blanked"] +=
        column.masking == kPublic || column.masking == kAccount
            ? fmt::format("{},", column.name)
            : fmt::format("if({0}, NULL, {1}) AS {1},", flags.at(column.masking), column.name);
  });
  for (auto& [name, sql] : macros) {
    sql = fmt::format("CREATE MACRO {}(t) AS TABLE SELECT {} FROM query_table(t);\n", name, sql);
  }
  return macros;
}

// Each view comes after those that it reads.
void DefineMentioned(std::optional<std::string_view> script,
                     std::map<std::string, std::string>& undefined, const StoredView& stored,
                     std::string& sql) {
  const std::string text = LowerCase(script.value_or(""));
  for (auto& [name, view] : undefined) {
    if (view.empty() || (script && !HasWord(text, name))) continue;
    const std::string definition = std::exchange(view, {});
    if (const auto query = stored ? stored(name) : std::nullopt) {
      sql += fmt::format("CREATE VIEW {} AS {};\n", name, *query);
      continue;
    }
    DefineMentioned(definition.substr(definition.find("CREATE")), undefined, stored, sql);
    sql += definition;
  }
}

}  // namespace

std::string LibraryViews(std::optional<std::string_view> script, const StoredView& stored) {
  std::map<std::string, std::string> views = ColumnMacros();
  for (const auto& [path, definition] : Assets()) {
    if (path.starts_with("sql/views/")) views[std::filesystem::path(path).stem()] = definition;
  }
  std::string sql;
  DefineMentioned(script, views, stored, sql);
  if (sql.empty()) return sql;
  return "CREATE SCHEMA library;\nSET search_path = 'library,main';\n" + sql +
         "SET search_path = 'main,library';\n";
}

}  // namespace mwhist::query
