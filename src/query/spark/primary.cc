// Expressions without operators: literals, names, calls and the like.

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/unknown_name.h"
#include "query/spark/functions.h"
#include "query/spark/translator.h"

namespace mwhist::query::spark {
namespace {

std::optional<Kind> KindNamed(std::string_view name) {
  using enum Kind;
  const std::map<std::string_view, Kind> kinds = {
      {"boolean", kBoolean}, {"int", kInt},       {"integer", kInt},
      {"bigint", kLong},     {"long", kLong},     {"double", kDouble},
      {"date", kDate},       {"string", kString}, {"timestamp", kTimestamp}};
  const auto found = kinds.find(name);
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

Error UnknownColumn(const std::string& name, std::string_view written, const Scope* scope) {
  std::vector<std::string> known;
  for (; scope != nullptr; scope = scope->outer) {
    for (const Column& column : scope->inputs) known.push_back(column.name);
  }
  const std::vector<std::string> near = NearestNames(name, known);
  return Failure("there is no column {}{}", written,
                 near.empty() ? "" : fmt::format(" (the nearest is {})", near.front()));
}

}  // namespace

Value Translator::Primary() {
  const Token& token = tokens_.Peek();
  const Token& next = tokens_.Peek(1);
  if (token.kind == Token::Kind::kNumber) return NumberLiteral(tokens_.Next().text);
  if (token.kind == Token::Kind::kText) {
    std::string text;
    while (tokens_.Peek().kind == Token::Kind::kText) text += tokens_.Next().text;
    return TextLiteral(text);
  }
  if (token.Is("(") && next.IsOneOf({"select", "with"})) {
    const Relation query = Subquery();
    if (query.columns.size() != 1) throw Failure("a query in an expression must have one column");
    const Value& value = Use(query.columns[0]);
    return {fmt::format("({})", query.sql), value.type, std::nullopt, value.is_snapshot};
  }
  if (tokens_.Take("(")) {
    Value value = Expression();
    tokens_.Expect(")");
    return value;
  }
  if (tokens_.Take("null")) return {"CAST(NULL AS VARCHAR)"};
  if (token.IsOneOf({"true", "false"})) return Typed(tokens_.Next().text, {Kind::kBoolean});
  if (tokens_.Take("case")) return Case();
  if (tokens_.Take("interval")) return Interval();
  if (tokens_.Take("exists")) return {fmt::format("EXISTS ({})", Subquery().sql), {Kind::kBoolean}};
  if (token.IsOneOf({"date", "timestamp"}) && next.kind == Token::Kind::kText) {
    const Type type = TypeName();
    return Cast(Primary(), type);
  }
  if (token.kind == Token::Kind::kWord && next.Is("(")) return Function();
  if (token.IsOneOf({"current_date", "current_timestamp"})) return Apply({tokens_.Next().text});
  return Reference();
}

Value Translator::Case() {
  std::optional<Value> subject;
  if (!tokens_.Peek().Is("when")) subject = Expression();
  std::vector<std::string> conditions;
  std::vector<Value> results;
  do {
    tokens_.Expect("when");
    const Value test = Expression();
    conditions.push_back(
        Coerce(subject ? Compared(*subject, "=", test) : test, Kind::kBoolean).sql);
    tokens_.Expect("then");
    results.push_back(Expression());
  } while (tokens_.Peek().Is("when"));
  results.push_back(tokens_.Take("else") ? Expression() : Value{"NULL"});
  tokens_.Expect("end");
  const Type type = Unify(results);
  std::string sql = "CASE";
  for (std::size_t i = 0; i < conditions.size(); ++i) {
    sql += fmt::format(" WHEN {} THEN {}", conditions[i], results[i].sql);
  }
  return {fmt::format("({} ELSE {} END)", sql, results.back().sql), type};
}

// A whole number of one unit: INTERVAL 30 DAYS, INTERVAL '30' DAY or INTERVAL '30 days'.
Value Translator::Interval() {
  using enum Kind;
  const std::map<std::string_view, Kind> units = {
      {"year", kMonths},  {"month", kMonths},   {"week", kDays},     {"day", kDays},
      {"hour", kSeconds}, {"minute", kSeconds}, {"second", kSeconds}};
  std::string text = LowerCase(Signed().literal.value_or(""));
  if (!text.contains(' ')) text += " " + LowerCase(tokens_.Name());
  if (text.ends_with('s')) text.pop_back();
  const auto unit = units.find(std::string_view(text).substr(text.find(' ') + 1));
  if (!ParseNumber<int>(text.substr(0, text.find(' '))) || unit == units.end()) {
    throw Failure("an INTERVAL is translated only as a whole number of one unit");
  }
  return {fmt::format("INTERVAL '{}'", text), {unit->second}};
}

Type Translator::TypeName() {
  const std::string name = LowerCase(tokens_.Name());
  if (const std::optional<Kind> kind = KindNamed(name)) return {*kind};
  if (name != "decimal") throw Failure("the type {} is not translated", name);
  if (!tokens_.Take("(")) return Decimal(10, 0);
  const auto precision = ParseNumber<int>(tokens_.Next().text);
  const auto scale = tokens_.Take(",") ? ParseNumber<int>(tokens_.Next().text) : 0;
  if (!precision || !scale || *scale < 0 || *scale > *precision || *precision > kMostDigits) {
    throw Failure("a decimal has at most {} digits, and no greater scale", kMostDigits);
  }
  tokens_.Expect(")");
  return Decimal(*precision, *scale);
}

Value Translator::Function() {
  Call call{tokens_.Next().text};
  tokens_.Expect("(");
  if (call.name == "cast" || KindNamed(call.name)) {
    const Value value = Expression();
    if (call.name == "cast") tokens_.Expect("as");
    const Type type = call.name == "cast" ? TypeName() : Type{*KindNamed(call.name)};
    tokens_.Expect(")");
    return Cast(value, type);
  }
  if (call.name == "extract") {
    if (!tokens_.Peek().IsOneOf({"year", "quarter", "month", "day", "hour", "minute"})) {
      throw tokens_.Unexpected();
    }
    call.name = tokens_.Next().text;
    tokens_.Expect("from");
  }
  {
    const Setting inside(is_in_aggregate_, is_in_aggregate_ || IsAggregate(call.name));
    call.is_distinct = tokens_.Take("distinct");
    if (call.name == "count" && !call.is_distinct && tokens_.Take("*")) {
      call.arguments.push_back(NumberLiteral("1"));
    } else if (!tokens_.Peek().Is(")")) {
      do {
        call.arguments.push_back(Expression());
      } while (tokens_.Take(","));
    }
    tokens_.Expect(")");
    if (tokens_.Take("filter", "(", "where")) {
      call.filter = fmt::format(" FILTER ({})", Coerce(Expression(), Kind::kBoolean).sql);
      tokens_.Expect(")");
    }
  }
  if (tokens_.Take("over")) call.window = Window();
  return Apply(std::move(call));
}

std::string Translator::Window() {
  ++windows_;
  std::string sql;
  tokens_.Expect("(");
  if (tokens_.Take("partition", "by")) {
    sql = "PARTITION BY " + Expression().sql;
    while (tokens_.Take(",")) sql += ", " + Expression().sql;
  }
  if (tokens_.Take("order", "by")) sql += " ORDER BY " + SortKeys(nullptr);
  // The two engines spell a frame alike.
  while (tokens_.Peek().IsOneOf({"rows", "range", "between", "and", "unbounded", "preceding",
                                 "following", "current", "row"}) ||
         (tokens_.Peek().kind == Token::Kind::kNumber && ParseNumber<int>(tokens_.Peek().text))) {
    sql += " " + tokens_.Next().text;
  }
  tokens_.Expect(")");
  return fmt::format(" OVER ({})", sql);
}

const Column* Translator::Find(const Columns& columns, std::string_view table,
                               std::string_view name) {
  const std::string lower = LowerCase(name);
  const Column* found = nullptr;
  for (const Column& column : columns) {
    const bool is_in_reach = table.empty() ? !column.is_hidden : column.table == table;
    if (!is_in_reach || LowerCase(column.name) != lower) continue;
    if (found != nullptr && found->value.sql != column.value.sql) {
      throw Failure("several columns are named {}; say of which table", name);
    }
    found = &column;
  }
  return found;
}

const Value& Translator::Use(const Column& column) {
  if (!column.origin.empty()) result_.columns.emplace(column.origin);
  return column.value;
}

Value Translator::Reference() {
  const std::size_t start = tokens_.place();
  if (tokens_.Peek(2).Is("mediawiki_history") && tokens_.Peek(3).Is(".")) tokens_.Take("wmf", ".");
  std::string table;
  std::string name = tokens_.Name();
  if (tokens_.Take(".")) table = LowerCase(std::exchange(name, tokens_.Name()));
  for (const Scope* scope = scope_; scope != nullptr; scope = scope->outer) {
    const bool sees_outputs = scope == scope_ && table.empty();
    const auto prefers = is_in_aggregate_ ? Scope::Prefers::kInputs : scope->prefers;
    const auto output = [&] { return sees_outputs ? Find(scope->outputs, "", name) : nullptr; };
    const Column* column = prefers == Scope::Prefers::kOutputs ? output() : nullptr;
    if (column == nullptr) column = Find(scope->inputs, table, name);
    if (column == nullptr || (prefers == Scope::Prefers::kGroupKeys &&
                              !std::ranges::contains(scope->group_keys, column->value.sql))) {
      if (const Column* alias = output()) column = alias;
    }
    if (column != nullptr) return Use(*column);
  }
  throw UnknownColumn(name, tokens_.WrittenSince(start), scope_);
}

}  // namespace mwhist::query::spark
