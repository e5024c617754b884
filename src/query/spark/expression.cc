// Expressions with operators, from those that bind most loosely.

#include <fmt/ranges.h>

#include <array>
#include <ranges>

#include "query/spark/functions.h"
#include "query/spark/operators.h"
#include "query/spark/translator.h"

namespace mwhist::query::spark {

Value Translator::Expression() {
  Value value = Conjunction();
  while (tokens_.Take("or")) value = Connect(value, "OR", Conjunction());
  return value;
}

Value Translator::Conjunction() {
  Value value = Negation();
  while (tokens_.Take("and")) value = Connect(value, "AND", Negation());
  return value;
}

Value Translator::Negation() {
  const Setting deeper = Deeper();
  if (tokens_.Take("not") || tokens_.Take("!")) return Not(Negation());
  Value value = Comparison();
  if (tokens_.Take("is")) return tokens_.Take("not") ? Not(Is(value)) : Is(value);
  if (tokens_.Take("not")) {
    NoteSnapshot(value, {}, false);
    return Not(Predicate(value));
  }
  const bool has_predicate =
      tokens_.Peek().IsOneOf({"between", "in", "like", "ilike", "rlike", "regexp"});
  return has_predicate ? Predicate(value) : value;
}

Value Translator::Is(const Value& value) {
  if (tokens_.Take("null")) return Apply({"isnull", {value}});
  if (tokens_.Take("distinct", "from")) return Not(Compared(value, "<=>", Comparison()));
  if (!tokens_.Peek().IsOneOf({"true", "false"})) throw tokens_.Unexpected();
  return Compare(Coerce(value, Kind::kBoolean), "<=>", Primary());
}

Value Translator::Predicate(const Value& value) {
  if (tokens_.Take("in")) return In(value);
  if (tokens_.Take("between")) {
    const Value from = Compared(value, ">=", Comparison());
    tokens_.Expect("and");
    return Connect(from, "AND", Compared(value, "<=", Comparison()));
  }
  if (!tokens_.Peek().IsOneOf({"like", "ilike", "rlike", "regexp"})) throw tokens_.Unexpected();
  NoteSnapshot(value, {}, false);
  const std::string name = tokens_.Next().text;
  return Apply({name, {value, Comparison()}});
}

Value Translator::In(const Value& value) {
  std::vector<Value> values = {value};
  std::string from;
  const bool has_query = tokens_.Peek(1).IsOneOf({"select", "with"});
  if (has_query) {
    const Source rows = Wrap(Subquery(), "");
    if (rows.columns.size() != 1) throw Failure("the query after IN must have one column");
    values.push_back(Use(rows.columns[0]));
    from = " FROM " + rows.sql;
  } else {
    tokens_.Expect("(");
    do {
      values.push_back(Expression());
    } while (tokens_.Take(","));
    tokens_.Expect(")");
  }
  const auto choices = values | std::views::drop(1);
  for (const Value& choice : choices) NoteSnapshot(value, choice, true);
  Unify(values);
  return {fmt::format("({} IN ({}{}{}))", values[0].sql, has_query ? "SELECT " : "",
                      fmt::join(choices | std::views::transform(&Value::sql), ", "), from),
          {Kind::kBoolean}};
}

Value Translator::Comparison() {
  Value value = Sum();
  while (tokens_.Peek().IsOneOf({"=", "==", "<>", "!=", "<", "<=", ">", ">=", "<=>"})) {
    const std::string op = tokens_.Next().text;
    value = Compared(value, op, Sum());
  }
  return value;
}

Value Translator::Compared(const Value& left, std::string_view op, const Value& right) {
  NoteSnapshot(left, right, op == "=" || op == "==");
  return Compare(left, op, right);
}

// The table holds one snapshot of a wiki, so a test that may choose others must not pass unseen.
void Translator::NoteSnapshot(const Value& left, const Value& right, bool is_equality) {
  if (!left.is_snapshot && !right.is_snapshot) return;
  const Value& other = left.is_snapshot ? right : left;
  if (!is_equality || (!other.is_snapshot && !other.literal)) {
    throw Failure("the table holds only one snapshot; choose it by snapshot = 'YYYY-MM'");
  }
  if (other.literal) result_.snapshots.insert(*other.literal);
}

Value Translator::Sum() {
  Value value = Product();
  while (tokens_.Peek().IsOneOf({"+", "-", "||"})) {
    const std::string op = tokens_.Next().text;
    value = op == "||" ? Apply({"concat", {value, Product()}}) : Calculate(value, op, Product());
  }
  return value;
}

Value Translator::Product() {
  Value value = Signed();
  while (tokens_.Peek().IsOneOf({"*", "/", "%", "div"})) {
    const std::string op = tokens_.Next().text;
    value = Calculate(value, op, Signed());
  }
  return value;
}

Value Translator::Signed() {
  const Setting deeper = Deeper();
  if (tokens_.Take("-")) {
    if (tokens_.Peek().kind == Token::Kind::kNumber)
      return NumberLiteral("-" + tokens_.Next().text);
    const Value number = AsNumber(Signed());
    return {fmt::format("(-{})", number.sql), number.type};
  }
  Value value = Primary();
  while (tokens_.Take("[")) {
    value = Apply({"get", {value, Expression()}});
    tokens_.Expect("]");
  }
  if (tokens_.Peek().IsOneOf({"::", "&", "|", "^", "->"})) throw tokens_.Unexpected();
  return value;
}

}  // namespace mwhist::query::spark
