#include "query/library.h"

#include <set>

#include "base/assets.h"
#include "base/text.h"

namespace mwhist::query {
namespace {

constexpr std::string_view kViewsFolder = "sql/views/";

bool HasWord(const std::string& text, std::string_view word) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) return true;
  }
  return false;
}

// Each view comes after those that it reads.
void DefineMentioned(std::optional<std::string_view> script, std::set<std::string_view>& defined,
                     std::string& sql) {
  const std::string text = LowerCase(script.value_or(""));
  for (const auto& [path, definition] : Assets()) {
    if (!path.starts_with(kViewsFolder)) continue;
    const std::string_view file = path.substr(kViewsFolder.size());
    if (script && !HasWord(text, file.substr(0, file.find('.')))) continue;
    if (!defined.insert(path).second) continue;
    DefineMentioned(definition.substr(definition.find("CREATE")), defined, sql);
    sql += definition;
  }
}

}  // namespace

std::string LibraryViews(std::optional<std::string_view> script) {
  std::set<std::string_view> defined;
  std::string sql;
  DefineMentioned(script, defined, sql);
  if (sql.empty()) return sql;
  return "CREATE SCHEMA library;\nSET search_path = 'library,main';\n" + sql +
         "SET search_path = 'main,library';\n";
}

}  // namespace mwhist::query
