#include "query/spark/translate.h"

#include <array>

#include "base/text.h"
#include "query/spark/translator.h"
#include "query/spark/wide_table.h"
#include "query/text.h"

namespace mwhist::query::spark {
namespace {

bool IsWideTableAt(const Tokens& tokens, std::size_t place) {
  const auto is = [&](std::size_t ahead, std::string_view name) {
    return tokens.At(place + ahead).IsName() && LowerCase(tokens.At(place + ahead).text) == name;
  };
  return is(0, "wmf") && tokens.At(place + 1).Is(".") && is(2, "mediawiki_history");
}

}  // namespace

std::string SelectOutputs(const Columns& columns) {
  std::string list;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    list += fmt::format("{} AS {}, ", columns[i].value.sql, OutputName(columns, i));
  }
  return list;
}

std::string OutputName(const Columns& columns, std::size_t index) {
  return SqlName(fmt::format("{} {}", index + 1, columns[index].name));
}

bool NamesWideTable(std::string_view script) {
  const Tokens tokens(script);
  for (std::size_t at = 1; tokens.At(at).kind != Token::Kind::kEnd; ++at) {
    if (!IsWideTableAt(tokens, at)) continue;
    const Token& before = tokens.At(at - 1);
    return !before.IsOneOf({"view", "exists"}) &&
           !(before.Is("table") && tokens.At(at - 2).IsOneOf({"create", "replace"}));
  }
  return false;
}

Translation Translate(std::string_view script) { return Translator(script).Script(); }

Translation Translator::Script() && {
  try {
    while (tokens_.Peek().kind != Token::Kind::kEnd) {
      if (tokens_.Take(";")) continue;
      result_.script += Statement() + ";\n";
      if (tokens_.Peek().kind != Token::Kind::kEnd) tokens_.Expect(";");
    }
  } catch (const Error& error) {
    throw Failure(
        "line {}: {}. A query that names wmf.mediawiki_history is read as Spark's SQL; for "
        "DuckDB's, query the view mediawiki_history",
        tokens_.Line(), error.what());
  }
  return std::move(result_);
}

std::string Translator::Statement() {
  // These only tune Hadoop's jobs.
  if (tokens_.Take("set", "mapred") || tokens_.Take("set", "mapreduce")) {
    while (tokens_.Peek().kind != Token::Kind::kEnd && !tokens_.Peek().Is(";")) tokens_.Next();
    return "";
  }
  if (tokens_.Peek().IsOneOf({"describe", "desc"}) && IsWideTableAt(tokens_, tokens_.place() + 1)) {
    tokens_.MoveTo(tokens_.place() + 4);
    return DescribeWideTable();
  }
  if (tokens_.Take("create")) {
    tokens_.Take("or", "replace");
    if (!tokens_.Take("temporary", "view") && !tokens_.Take("temp", "view")) {
      throw Failure("only a TEMPORARY VIEW can be created; run the SELECT alone");
    }
    const std::string name = LowerCase(tokens_.Name());
    tokens_.Expect("as");
    const Relation view = Query();
    return fmt::format("CREATE VIEW {} AS {}", Declare(name, view), view.sql);
  }
  const Source rows = Wrap(Query(), "");
  std::string list;
  for (const Column& column : rows.columns) {
    list += fmt::format("{} AS {}, ", Use(column).sql, SqlName(column.name));
  }
  return fmt::format("SELECT {}FROM {}", list, rows.sql);
}

Translator::Setting<int> Translator::Deeper() {
  constexpr int kDeepest = 200;
  if (depth_ == kDeepest) throw Failure("the query is nested too deeply");
  return {depth_, depth_ + 1};
}

// One common table expression.
std::string Translator::Define() {
  const std::string name = LowerCase(tokens_.Name());
  tokens_.Take("as");
  const Relation query = Subquery();
  return fmt::format("{} AS ({})", Declare(name, query), query.sql);
}

// Lets later queries read it by that name. Returns the name that it has in the translation.
std::string Translator::Declare(const std::string& name, const Relation& query) {
  std::string own_name = NewName();
  tables_.emplace_back(name, Relation{"FROM " + own_name, query.columns});
  return own_name;
}

Relation Translator::Subquery() {
  tokens_.Expect("(");
  Relation query = Query();
  tokens_.Expect(")");
  return query;
}

Relation Translator::Query() {
  const Setting deeper = Deeper();
  const Setting outside(is_in_aggregate_, false);
  const std::size_t outer_tables = tables_.size();
  std::string with;
  if (tokens_.Take("with")) {
    with = "WITH " + Define();
    while (tokens_.Take(",")) with += ",\n" + Define();
  }
  if (tokens_.Take("insert")) throw Failure("INSERT is not translated; run its SELECT alone");
  Relation query = SetOperations(false);
  if (!query.scope) {
    const Source rows = Wrap(query, "");
    query = {fmt::format("SELECT {}FROM {}", SelectOutputs(rows.columns), rows.sql), rows.columns,
             Scope{.outputs = rows.columns, .outer = scope_}};
  }
  if (tokens_.Take("order", "by")) {
    query.scope->prefers = Scope::Prefers::kOutputs;
    const Setting<const Scope*> inside(scope_, &*query.scope);
    query.sql += "\nORDER BY " + SortKeys(&query.columns);
  }
  for (const std::string_view clause : {"limit", "offset"}) {
    if (!tokens_.Take(clause)) continue;
    query.sql += fmt::format(" {} {}", clause, Coerce(Sum(), Kind::kInt).sql);
  }
  tables_.resize(outer_tables);
  return {with + "\n" + query.sql, std::move(query.columns)};
}

// INTERSECT binds more tightly than the others.
Relation Translator::SetOperations(bool only_intersections) {
  const auto operand = [&] {
    if (!only_intersections) return SetOperations(true);
    return tokens_.Peek().Is("(") ? Subquery() : Select();
  };
  Relation left = operand();
  while (only_intersections ? tokens_.Peek().Is("intersect")
                            : tokens_.Peek().IsOneOf({"union", "except", "minus"})) {
    std::string operation = tokens_.Take("minus") ? "except" : tokens_.Next().text;
    if (!tokens_.Take("distinct") && tokens_.Take("all")) operation += " all";
    left = Combine(left, operation, operand());
  }
  return left;
}

Relation Translator::Combine(const Relation& left, std::string_view operation,
                             const Relation& right) {
  Source first = Wrap(left, "");
  Source second = Wrap(right, "");
  if (first.columns.size() != second.columns.size()) {
    throw Failure("the two sides of {} differ in their number of columns", operation);
  }
  for (std::size_t i = 0; i < first.columns.size(); ++i) {
    std::array values = {Use(first.columns[i]), Use(second.columns[i])};
    Unify(values);
    first.columns[i].value = values[0];
    second.columns[i].value = values[1];
  }
  return {fmt::format("SELECT {}FROM {}\n{}\nSELECT {}FROM {}", SelectOutputs(first.columns),
                      first.sql, operation, SelectOutputs(second.columns), second.sql),
          first.columns};
}

}  // namespace mwhist::query::spark
