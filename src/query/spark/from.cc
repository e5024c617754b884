// The FROM clause: tables, joins and lateral views.

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "query/spark/functions.h"
#include "query/spark/operators.h"
#include "query/spark/translator.h"
#include "query/spark/wide_table.h"

namespace mwhist::query::spark {

Translator::Source Translator::From() {
  Source source = Table();
  while (true) {
    if (tokens_.Take("lateral", "view")) {
      LateralView(source);
    } else if (!Join(source)) {
      return source;
    }
  }
}

Translator::Source Translator::Wrap(const Relation& relation, const std::string& table) {
  const std::string name = NewName();
  Source source{fmt::format("({}) {}", relation.sql, name)};
  for (std::size_t i = 0; i < relation.columns.size(); ++i) {
    const Column& column = relation.columns[i];
    Value value = column.value;
    value.sql = fmt::format("{}.{}", name, OutputName(relation.columns, i));
    value.literal.reset();
    source.columns.push_back({column.name, std::move(value), LowerCase(table), column.origin});
  }
  return source;
}

Translator::Source Translator::Table() {
  if (tokens_.Peek().Is("(")) {
    const Relation query = Subquery();
    return Wrap(query, Alias().value_or(""));
  }
  std::string name = LowerCase(tokens_.Name());
  while (tokens_.Take(".")) name += "." + LowerCase(tokens_.Name());
  if (name == "wmf.mediawiki_history") {
    const std::string table = LowerCase(Alias().value_or("mediawiki_history"));
    const std::string own_name = NewName();
    Source source{fmt::format("{} {}", kWideView, own_name)};
    for (const WideColumn& column : WideColumns()) {
      const Value value{fmt::format("{}.{}", own_name, column.name), column.type, std::nullopt,
                        column.name == "snapshot"};
      source.columns.push_back({std::string(column.name), value, table, column.name});
    }
    return source;
  }
  for (const auto& [defined, relation] : tables_ | std::views::reverse) {
    if (defined == name) return Wrap(relation, Alias().value_or(name));
  }
  throw Failure("there is no table {}, only wmf.mediawiki_history and those of WITH", name);
}

bool Translator::Join(Source& left) {
  std::string kind = "inner";
  if (!tokens_.Take(",")) {
    if (!tokens_.Peek().IsOneOf(
            {"join", "inner", "cross", "left", "right", "full", "semi", "anti"})) {
      return false;
    }
    if (tokens_.Peek().IsOneOf({"left", "right", "full"})) kind = tokens_.Next().text;
    if (kind != "right" && kind != "full" && tokens_.Peek().IsOneOf({"semi", "anti"})) {
      kind = tokens_.Next().text;
    } else if (kind != "inner") {
      tokens_.Take("outer");
    } else if (!tokens_.Take("inner")) {
      tokens_.Take("cross");
    }
    tokens_.Expect("join");
  }
  Source right = Table();
  std::string condition = "true";
  if (tokens_.Take("using")) {
    condition = Using(left, right, kind);
  } else if (tokens_.Take("on")) {
    Scope scope{.inputs = left.columns, .outer = scope_};
    scope.inputs.append_range(right.columns);
    const Setting<const Scope*> inside(scope_, &scope);
    condition = Coerce(Expression(), Kind::kBoolean).sql;
  }
  left.sql += fmt::format("\n{} JOIN {} ON {}", kind, right.sql, condition);
  if (kind != "semi" && kind != "anti") left.columns.append_range(right.columns);
  return true;
}

// Returns the condition. The keys become the first columns, and hide those that they come from.
std::string Translator::Using(Source& left, Source& right, std::string_view kind) {
  Value condition{"true", {Kind::kBoolean}};
  Columns keys;
  tokens_.Expect("(");
  do {
    const std::string name = tokens_.Name();
    std::vector<Value> sides;
    for (Columns* columns : {&left.columns, &right.columns}) {
      const Column* column = Find(*columns, "", name);
      if (column == nullptr) throw Failure("one side of the join has no column {}", name);
      sides.push_back(Use(*column));
      (*columns)[column - columns->data()].is_hidden = true;
    }
    condition = Connect(condition, "AND", Compare(sides[0], "=", sides[1]));
    keys.push_back(
        {name, kind == "full" ? Apply({"coalesce", sides}) : sides[kind == "right" ? 1 : 0]});
  } while (tokens_.Take(","));
  tokens_.Expect(")");
  left.columns.insert_range(left.columns.begin(), keys);
  return condition.sql;
}

void Translator::LateralView(Source& source) {
  const Scope scope{.inputs = source.columns, .outer = scope_};
  const Setting<const Scope*> inside(scope_, &scope);
  const bool is_outer = tokens_.Take("outer");
  if (!tokens_.Take("explode", "(")) throw tokens_.Unexpected();
  const Value element = Exploded(is_outer);
  const std::string table = tokens_.Name();
  const Columns columns = {{Alias().value_or("col"), element}};
  const Source view = Wrap({"SELECT " + SelectOutputs(columns), columns}, table);
  source.sql += "\nCROSS JOIN LATERAL " + view.sql;
  source.columns.append_range(view.columns);
}

// What follows `explode(`.
Value Translator::Exploded(bool is_outer) {
  const Value array = Expression();
  tokens_.Expect(")");
  if (!array.type.is_array) throw Failure("explode needs an array");
  return {is_outer ? fmt::format("unnest(if(len({0}) > 0, {0}, [NULL]))", array.sql)
                   : fmt::format("unnest({})", array.sql),
          array.type.Element()};
}

}  // namespace mwhist::query::spark
