// One SELECT: its list, its groups and its order.

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "query/spark/translator.h"

namespace mwhist::query::spark {
namespace {

// The place of the FROM that ends the select list which comes next.
std::optional<std::size_t> PlaceOfFrom(const Tokens& tokens) {
  int depth = 0;
  for (std::size_t at = tokens.place(); tokens.At(at).kind != Token::Kind::kEnd; ++at) {
    const Token& token = tokens.At(at);
    depth += static_cast<int>(token.Is("(")) - static_cast<int>(token.Is(")"));
    if (depth > 0 || tokens.At(at - 1).IsOneOf({".", "as", "distinct"})) continue;
    if (token.Is("from")) return at;
    if (depth < 0 || token.IsOneOf({";", "select"})) break;
  }
  return std::nullopt;
}

}  // namespace

Relation Translator::Select() {
  tokens_.Expect("select");
  const bool is_distinct = !tokens_.Take("all") && tokens_.Take("distinct");
  Scope scope{.outer = scope_};
  std::string clauses;

  // The select list comes first, but its names are those of FROM.
  const std::size_t list = tokens_.place();
  const std::optional<std::size_t> from = PlaceOfFrom(tokens_);
  if (from) {
    tokens_.MoveTo(*from + 1);
    Source source = From();
    clauses = "\nFROM " + source.sql;
    scope.inputs = std::move(source.columns);
  }
  const std::size_t rest = tokens_.place();
  const Setting<const Scope*> inside(scope_, &scope);
  tokens_.MoveTo(list);
  SelectList(scope);
  if (from && tokens_.place() != from) throw tokens_.Unexpected();
  if (from) tokens_.MoveTo(rest);

  const Columns outputs = std::exchange(scope.outputs, {});
  if (tokens_.Take("where")) clauses += "\nWHERE " + Coerce(Expression(), Kind::kBoolean).sql;
  scope.outputs = outputs;
  std::vector<std::string> having;
  if (tokens_.Take("group", "by")) {
    const std::string groups = GroupBy(scope);
    clauses += "\nGROUP BY " + groups;
    // Of no rows, Spark gives no grand total.
    if (groups != "ALL") having.emplace_back("count(*) > 0");
  }
  scope.prefers = Scope::Prefers::kGroupKeys;
  if (tokens_.Take("having")) having.push_back(Coerce(Expression(), Kind::kBoolean).sql);
  if (!having.empty()) clauses += fmt::format("\nHAVING {}", fmt::join(having, " AND "));
  if (is_distinct) {
    for (const Column& column : outputs) Use(column);
  }
  return {
      fmt::format("SELECT {}{}{}", is_distinct ? "DISTINCT " : "", SelectOutputs(outputs), clauses),
      outputs, scope};
}

void Translator::SelectList(Scope& scope) {
  const int windows = windows_;
  int generators = 0;
  do {
    const std::size_t start = tokens_.place();
    const bool is_of_table = tokens_.Peek(1).Is(".") && tokens_.Peek(2).Is("*");
    if (is_of_table || tokens_.Take("*")) {
      const std::string table = is_of_table ? LowerCase(tokens_.Name()) : "";
      if (is_of_table) tokens_.Take(".", "*");
      const std::size_t count = scope.outputs.size();
      std::ranges::copy_if(scope.inputs, std::back_inserter(scope.outputs),
                           [&](const Column& input) {
                             return is_of_table ? input.table == table : !input.is_hidden;
                           });
      if (scope.outputs.size() == count)
        throw Failure("{} names no table", tokens_.WrittenSince(start));
      continue;
    }
    const bool explodes = tokens_.Take("explode", "(");
    generators += static_cast<int>(explodes);
    Value value = explodes ? Exploded(false) : Expression();
    std::string name(explodes ? "col" : tokens_.WrittenSince(start));
    const std::size_t length = tokens_.place() - start;
    if (tokens_.At(start).IsName() &&
        (length == 1 || (length == 3 && tokens_.At(start + 1).Is(".")))) {
      tokens_.MoveTo(tokens_.place() - 1);
      name = tokens_.Name();
    }
    scope.outputs.push_back({Alias().value_or(name), std::move(value)});
  } while (tokens_.Take(","));
  if (generators > 1 || (generators == 1 && windows_ != windows)) {
    throw Failure("explode is not translated beside another, or beside OVER; use LATERAL VIEW");
  }
}

std::optional<std::string> Translator::Alias() {
  const Token& next = tokens_.Peek();
  const bool is_keyword = next.IsOneOf(
      {"anti",    "cluster", "cross",     "distribute", "except",  "from",       "full",  "group",
       "having",  "inner",   "intersect", "join",       "lateral", "left",       "limit", "minus",
       "natural", "offset",  "on",        "order",      "pivot",   "right",      "semi",  "sort",
       "union",   "unpivot", "using",     "where",      "window",  "tablesample"});
  if (tokens_.Take("as") || (next.IsName() && !is_keyword)) return tokens_.Name();
  return std::nullopt;
}

std::string Translator::GroupBy(Scope& scope) {
  if (tokens_.Take("all")) {
    for (const Column& column : scope.outputs) scope.group_keys.push_back(Use(column).sql);
    return "ALL";
  }
  if (tokens_.Peek().IsOneOf({"rollup", "cube"}) && tokens_.Peek(1).Is("(")) {
    const std::string kind = tokens_.Next().text;
    tokens_.Expect("(");
    const std::string keys = GroupKeys(scope);
    tokens_.Expect(")");
    return fmt::format("{} ({})", kind, keys);
  }
  const std::string keys = GroupKeys(scope);
  if (tokens_.Take("with", "rollup")) return fmt::format("ROLLUP ({})", keys);
  return tokens_.Take("with", "cube") ? fmt::format("CUBE ({})", keys) : keys;
}

std::string Translator::GroupKeys(Scope& scope) {
  do {
    scope.group_keys.push_back(Key(&scope.outputs).sql);
  } while (tokens_.Take(","));
  return fmt::to_string(fmt::join(scope.group_keys, ", "));
}

// An expression, or the position of one of the outputs, if there are any.
Value Translator::Key(const Columns* outputs) {
  const bool is_spelled_out = !tokens_.Peek().IsName();
  Value key = Expression();
  if (outputs == nullptr || !is_spelled_out || !key.literal || !key.type.Is(Kind::kInt)) return key;
  const int position = *ParseNumber<int>(*key.literal);
  if (position < 1 || position > std::ssize(*outputs)) {
    throw Failure("the select list has no column {}", position);
  }
  return Use((*outputs)[position - 1]);
}

std::string Translator::SortKeys(const Columns* outputs) {
  std::vector<std::string> keys;
  do {
    const Value key = Key(outputs);
    const bool descends = !tokens_.Take("asc") && tokens_.Take("desc");
    const bool nulls_first =
        tokens_.Take("nulls", "first") || (!tokens_.Take("nulls", "last") && !descends);
    keys.push_back(fmt::format("{} {} NULLS {}", key.sql, descends ? "DESC" : "ASC",
                               nulls_first ? "FIRST" : "LAST"));
  } while (tokens_.Take(","));
  return fmt::to_string(fmt::join(keys, ", "));
}

}  // namespace mwhist::query::spark
