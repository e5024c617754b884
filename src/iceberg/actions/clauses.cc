#include "iceberg/actions/clauses.h"

#include <arrow/array/array_base.h>
#include <arrow/compute/cast.h>
#include <arrow/util/string.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "iceberg/parquet/arrow_schema.h"

namespace mwhist::iceberg {
namespace {

using arrow::internal::AsciiEqualsCaseInsensitive;
using Kind = Transform::Kind;

struct TransformName {
  Kind kind;
  std::string_view name;  // Also taken without a final s.
  std::string_view field_suffix;
};

constexpr std::array<TransformName, 7> kTransforms = {{{Kind::kIdentity, "identity", ""},
                                                       {Kind::kYear, "years", "_year"},
                                                       {Kind::kMonth, "months", "_month"},
                                                       {Kind::kDay, "days", "_day"},
                                                       {Kind::kHour, "hours", "_hour"},
                                                       {Kind::kBucket, "bucket", "_bucket"},
                                                       {Kind::kTruncate, "truncate", "_trunc"}}};

const TransformName& NameOf(Kind kind) {
  return *std::ranges::find(kTransforms, kind, &TransformName::kind);
}

bool IsWordPart(char letter) { return !std::string_view(" \t\r\n(),<>=!'\"`").contains(letter); }

// As Words::Next reads it.
std::string AsWord(std::string_view name) {
  const bool is_word = !name.empty() && std::ranges::all_of(name, IsWordPart);
  return is_word ? std::string(name) : Quoted(name, '`');
}

class Words {
 public:
  Words(std::string_view text, std::string_view form) : text_(text), rest_(text), form_(form) {}

  [[noreturn]] void Refuse() const {
    throw UsageError("cannot read `{}`: expected {}", text_, form_);
  }

  // Passes the keyword or symbol, if it comes next.
  bool Take(std::string_view word) {
    SkipSpaces();
    const std::size_t length = IsWordPart(word[0]) ? WordLength() : word.size();
    if (!AsciiEqualsCaseInsensitive(rest_.substr(0, length), word)) return false;
    rest_.remove_prefix(length);
    return true;
  }
  void Expect(std::string_view word) {
    if (!Take(word)) Refuse();
  }
  void ExpectEnd() {
    SkipSpaces();
    if (!rest_.empty()) Refuse();
  }

  // A name or a literal, without its quotes.
  std::string Next() {
    SkipSpaces();
    if (rest_.find_first_of("'\"`") != 0) {
      const std::string_view word = rest_.substr(0, WordLength());
      if (word.empty()) Refuse();
      rest_.remove_prefix(word.size());
      return std::string(word);
    }
    const char quote = rest_[0];
    std::string word;
    while (true) {
      const std::size_t end = rest_.find(quote, 1);
      if (end == std::string_view::npos) Refuse();
      word += rest_.substr(1, end - 1);
      rest_.remove_prefix(end + 1);
      if (!rest_.starts_with(quote)) return word;
      word += quote;
    }
  }

 private:
  std::size_t WordLength() const {
    return std::ranges::find_if_not(rest_, IsWordPart) - rest_.begin();
  }
  void SkipSpaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  std::string_view text_;
  std::string_view rest_;
  std::string_view form_;
};

Term ReadTerm(Words& words) {
  const std::string first = words.Next();
  if (!words.Take("(")) return {first};
  const auto* known = std::ranges::find_if(kTransforms, [&](const TransformName& transform) {
    return AsciiEqualsCaseInsensitive(transform.name, first) ||
           AsciiEqualsCaseInsensitive(transform.name, first + "s");
  });
  if (known == kTransforms.end()) words.Refuse();
  Term term{words.Next(), {known->kind}};
  if (known->kind == Kind::kBucket || known->kind == Kind::kTruncate) {
    words.Expect(",");
    std::string number = words.Next();
    // Spark puts the number first, and Trino last.
    if (std::ranges::all_of(term.column, [](unsigned char c) { return std::isdigit(c); })) {
      std::swap(number, term.column);
    }
    std::from_chars(number.data(), number.data() + number.size(), term.transform.argument);
    if (term.transform.argument <= 0 || std::to_string(term.transform.argument) != number) {
      words.Refuse();
    }
  }
  words.Expect(")");
  return term;
}

// By dotted name.
void CollectColumns(const std::vector<Field>& fields, const std::string& prefix,
                    std::vector<std::pair<std::string, const Field*>>& columns) {
  for (const Field& field : fields) {
    if (!field.type.nested()) columns.emplace_back(prefix + field.name, &field);
    if (field.type.id == TypeId::kStruct) {
      CollectColumns(field.type.children, prefix + field.name + ".", columns);
    }
  }
}

// Nothing if the column has been dropped.
std::optional<std::string> DottedName(const Schema& schema, int field_id) {
  std::vector<std::pair<std::string, const Field*>> columns;
  CollectColumns(schema.fields, "", columns);
  for (const auto& [name, field] : columns) {
    if (field->id == field_id) return name;
  }
  return std::nullopt;
}

const Field& SourceOf(const Schema& schema, const Term& term) {
  const Field& column = ColumnNamed(schema, term.column);
  try {
    term.transform.ResultType(column.type);
  } catch (const Error&) {
    throw UsageError("{}() does not apply to the column {}, which is of type {}",
                     NameOf(term.transform.kind).name, term.column, ToString(column.type));
  }
  return column;
}

Value ReadLiteral(Words& words, const Field& column) {
  if (!words.Take("date")) words.Take("timestamp");
  const std::string text = words.Next();
  if (auto value = ParseLiteral(column.type, text)) return *std::move(value);
  throw UsageError("`{}` is not a {}, as the column {} is", text, ToString(column.type),
                   column.name);
}

}  // namespace

std::vector<Term> ParseTerms(std::string_view text) {
  Words words(
      text,
      "columns, or years(), months(), days(), hours(), bucket(N, ) or truncate(N, ) of one, "
      "such as `months(day), wiki`");
  std::vector<Term> terms = {ReadTerm(words)};
  while (words.Take(",")) terms.push_back(ReadTerm(words));
  words.ExpectEnd();
  return terms;
}

std::vector<PartitionField> ToPartitionFields(const Schema& schema,
                                              const std::vector<Term>& terms) {
  const auto of_time = [](Kind kind) { return kind >= Kind::kYear && kind <= Kind::kHour; };
  std::vector<PartitionField> fields;
  for (const Term& term : terms) {
    const int source = SourceOf(schema, term).id;
    const Kind kind = term.transform.kind;
    std::string name = *DottedName(schema, source) + std::string(NameOf(kind).field_suffix);
    for (const PartitionField& other : fields) {
      if (other.source_id == source &&
          (other.transform.kind == kind || (of_time(kind) && of_time(other.transform.kind)))) {
        throw UsageError("the column {} is partitioned twice in the same way; keep one",
                         term.column);
      }
    }
    // Only an identity field may share a column's name.
    while (kind != Kind::kIdentity && schema.Find(name) != nullptr) name += '_';
    fields.push_back({.source_id = source, .name = std::move(name), .transform = term.transform});
  }
  return fields;
}

std::string FormatPartitioning(const Schema& schema, const PartitionSpec& spec) {
  std::vector<std::string> terms;
  for (const PartitionField& field : spec.fields) {
    const auto [kind, argument] = field.transform;
    if (kind == Kind::kVoid) continue;
    const std::string column = DottedName(schema, field.source_id)
                                   .transform(AsWord)
                                   .value_or(fmt::format("dropped column {}", field.source_id));
    terms.push_back(kind == Kind::kIdentity
                        ? column
                        : fmt::format("{}({}{})", NameOf(kind).name,
                                      argument > 0 ? fmt::format("{}, ", argument) : "", column));
  }
  return fmt::to_string(fmt::join(terms, ", "));
}

SortOrder ParseSortOrder(const Schema& schema, std::string_view text) {
  Words words(text, "a sort order such as `wiki, days(ts) DESC NULLS LAST`");
  SortOrder order;
  do {
    if (Words ahead = words; ahead.Take("zorder") && ahead.Take("(")) {
      throw UsageError("z-order is not supported; name the columns to sort by in turn");
    }
    const Term term = ReadTerm(words);
    SortField& field = order.fields.emplace_back(SourceOf(schema, term).id, term.transform);
    field.descending = !words.Take("asc") && words.Take("desc");
    field.nulls_first = !field.descending;
    if (words.Take("nulls")) {
      field.nulls_first = words.Take("first");
      if (!field.nulls_first) words.Expect("last");
    }
  } while (words.Take(","));
  words.ExpectEnd();
  return order;
}

Filter ParseFilter(const Schema& schema, std::string_view text) {
  Words words(text,
              "tests of columns with =, <, <=, >, >=, IN or BETWEEN, joined by AND, such as "
              "`day >= '2026-01-01' AND wiki = 'enwiki'`");
  Filter filter;
  do {
    const Field& column = ColumnNamed(schema, words.Next());
    const auto literal = [&] { return ReadLiteral(words, column); };
    if (words.Take("<=")) {
      filter.push_back(Predicate::AtMost(column, literal()));
    } else if (words.Take(">=")) {
      filter.push_back(Predicate::AtLeast(column, literal()));
    } else if (words.Take("<")) {
      filter.push_back(Predicate::Less(column, literal()));
    } else if (words.Take(">")) {
      filter.push_back(Predicate::Greater(column, literal()));
    } else if (words.Take("==") || words.Take("=")) {
      filter.push_back(Predicate::Equal(column, literal()));
    } else if (words.Take("between")) {
      filter.push_back(Predicate::AtLeast(column, literal()));
      words.Expect("and");
      filter.push_back(Predicate::AtMost(column, literal()));
    } else {
      words.Expect("in");
      words.Expect("(");
      std::vector<Value> values = {literal()};
      while (words.Take(",")) values.push_back(literal());
      words.Expect(")");
      filter.push_back(Predicate::In(column, std::move(values)));
    }
  } while (words.Take("and"));
  words.ExpectEnd();
  return filter;
}

const Field& ColumnNamed(const Schema& schema, std::string_view name) {
  std::vector<std::pair<std::string, const Field*>> columns;
  CollectColumns(schema.fields, "", columns);
  const Field* in_another_case = nullptr;
  std::vector<std::string_view> names;
  for (const auto& [dotted, field] : columns) {
    if (dotted == name) return *field;
    if (AsciiEqualsCaseInsensitive(dotted, name)) in_another_case = field;
    names.push_back(dotted);
  }
  if (in_another_case != nullptr) return *in_another_case;
  throw UsageError("there is no column `{}` of a primitive type; there are: {}", name,
                   fmt::join(names, ", "));
}

std::optional<Value> ParseLiteral(const Type& type, std::string_view text) {
  const std::optional<Day> day = ParseDay(text);
  if (type.id == TypeId::kDate) {
    return day.transform([](Day date) { return Value(date.time_since_epoch().count()); });
  }
  if (type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz) {
    return (day ? std::optional<Timestamp>(*day) : ParseTimestamp(text)).transform(ToMicros);
  }
  const auto parsed =
      arrow::compute::Cast(*Repeat({TypeId::kString}, std::string(text), 1), ToArrow(type));
  if (!parsed.ok()) return std::nullopt;
  return ValueAt(**parsed, 0);
}

}  // namespace mwhist::iceberg
