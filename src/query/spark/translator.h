#pragma once

// A parser by recursive descent that writes DuckDB's SQL as it goes. It resolves every name itself,
// as the two engines prefer different ones. translate.cc has its statements and queries, select.cc
// and from.cc their clauses, and expression.cc and primary.cc its expressions.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "query/spark/tokens.h"
#include "query/spark/translate.h"
#include "query/spark/value.h"

namespace mwhist::query::spark {

struct Column {
  std::string name;
  Value value;
  std::string table;  // In lower case. May be empty.
  // The wide table's column that it passes on, through `*` alone.
  std::string_view origin;
  // One side of a key of USING, which needs its table's name.
  bool is_hidden = false;
};
using Columns = std::vector<Column>;

// What the names in one SELECT stand for.
struct Scope {
  // Which comes first where an input and an output have the same name.
  enum class Prefers : std::uint8_t { kInputs, kGroupKeys, kOutputs };

  Columns inputs;
  Columns outputs;
  std::vector<std::string> group_keys;
  Prefers prefers = Prefers::kInputs;
  const Scope* outer = nullptr;
};

// A query. In `sql`, its columns are named by OutputName.
struct Relation {
  std::string sql;
  Columns columns;
  // That of a plain SELECT, to which ORDER BY may yet be added.
  std::optional<Scope> scope;
};

std::string OutputName(const Columns& columns, std::size_t index);
// The select list that gives them those names.
std::string SelectOutputs(const Columns& columns);

class Translator {
 public:
  explicit Translator(std::string_view script) : tokens_(script) {}

  Translation Script() &&;

 private:
  // What a FROM clause reads, and its columns.
  struct Source {
    std::string sql;
    Columns columns;
  };

  // Sets a variable until the end of the block.
  template <typename T>
  class Setting {
   public:
    Setting(T& variable, T value) : variable_(variable), old_(std::exchange(variable, value)) {}
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;
    ~Setting() { variable_ = old_; }

   private:
    T& variable_;
    T old_;
  };

  std::string Statement();
  Relation Query();
  Relation Subquery();
  std::string Define();
  std::string Declare(const std::string& name, const Relation& query);
  Relation SetOperations(bool only_intersections);
  Relation Combine(const Relation& left, std::string_view operation, const Relation& right);
  Relation Select();
  void SelectList(Scope& scope);
  std::string GroupBy(Scope& scope);
  std::string GroupKeys(Scope& scope);
  std::string SortKeys(const Columns* outputs);
  Value Key(const Columns* outputs);
  std::optional<std::string> Alias();

  Source From();
  Source Table();
  Source Wrap(const Relation& relation, const std::string& table);
  bool Join(Source& left);
  std::string Using(Source& left, Source& right, std::string_view kind);
  void LateralView(Source& source);
  Value Exploded(bool is_outer);

  Value Expression();
  Value Conjunction();
  Value Negation();
  Value Predicate(const Value& value);
  Value In(const Value& value);
  Value Is(const Value& value);
  Value Comparison();
  Value Compared(const Value& left, std::string_view op, const Value& right);
  void NoteSnapshot(const Value& left, const Value& right, bool is_equality);
  Value Sum();
  Value Product();
  Value Signed();

  Value Primary();
  Value Case();
  Value Interval();
  Type TypeName();
  Value Function();
  std::string Window();
  Value Reference();
  static const Column* Find(const Columns& columns, std::string_view table, std::string_view name);
  const Value& Use(const Column& column);

  // Bounds the recursion.
  Setting<int> Deeper();
  std::string NewName() { return fmt::format("spark{}", ++names_); }

  Tokens tokens_;
  Translation result_;
  // Temporary views and common table expressions, the innermost last.
  std::vector<std::pair<std::string, Relation>> tables_;
  const Scope* scope_ = nullptr;
  bool is_in_aggregate_ = false;
  int windows_ = 0;
  int names_ = 0;
  int depth_ = 0;
};

}  // namespace mwhist::query::spark
