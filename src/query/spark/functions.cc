#include "query/spark/functions.h"

#include <fmt/args.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.h"
#include "query/spark/operators.h"
#include "query/spark/patterns.h"
#include "query/text.h"

namespace mwhist::query::spark {
namespace {

using enum Kind;

// A function that is one DuckDB expression over its arguments. Those that start with spark_ are in
// sql/spark/macros.sql.
struct Signature {
  std::string_view names;  // Between spaces.
  // A letter for each argument: boolean, int, long, floating, string, date, timestamp; `a` for
  // arrays of one type, `e` for an element of theirs, and `x` for values of one type. The capitals
  // are text in quotes: a time Format, a regular expression to Test, eXtract or Split with, a
  // Replacement, and the Unit of a day or the Period of a time.
  std::string_view parameters;
  char result;  // One of those letters, or `w` for an array of strings.
  std::string_view sql;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {"isnull", "x", 'b', "{0} IS NULL"},
    {"isnotnull", "x", 'b', "{0} IS NOT NULL"},
    {"nvl ifnull", "xx", 'x', "coalesce({0}, {1})"},
    {"if", "bxx", 'x', "CASE WHEN {0} THEN {1} ELSE {2} END"},
    {"sqrt", "f", 'f', "sqrt({0})"},
    {"exp", "f", 'f', "exp({0})"},
    {"pow power", "ff", 'f', "pow({0}, {1})"},
    {"ln log", "f", 'f', "ln(spark_positive({0}))"},
    {"log10", "f", 'f', "log10(spark_positive({0}))"},
    {"log2", "f", 'f', "ln(spark_positive({0})) / ln(2)"},
    {"sign signum", "f", 'f', "sign({0})"},

    {"length char_length character_length", "s", 'i', "length({0})"},
    {"lower lcase", "s", 's', "spark_lower({0})"},
    {"upper ucase", "s", 's', "spark_upper({0})"},
    {"trim", "s", 's', "trim({0}, ' ')"},
    {"ltrim", "s", 's', "ltrim({0}, ' ')"},
    {"rtrim", "s", 's', "rtrim({0}, ' ')"},
    {"substr substring", "si", 's', "spark_substr({0}, {1}, 2147483647)"},
    {"substr substring", "sii", 's', "spark_substr({0}, {1}, {2})"},
    {"left", "si", 's', "left({0}, spark_at_least_0({1}))"},
    {"right", "si", 's', "right({0}, spark_at_least_0({1}))"},
    {"lpad", "sis", 's', "lpad({0}, {1}, {2})"},
    {"rpad", "sis", 's', "rpad({0}, {1}, {2})"},
    {"instr", "ss", 'i', "instr({0}, {1})"},
    {"locate", "ss", 'i', "instr({1}, {0})"},
    {"contains", "ss", 'b', "contains({0}, {1})"},
    {"startswith", "ss", 'b', "starts_with({0}, {1})"},
    {"endswith", "ss", 'b', "ends_with({0}, {1})"},
    {"replace", "ss", 's', "replace({0}, {1}, '')"},
    {"replace", "sss", 's', "replace({0}, {1}, {2})"},
    {"md5", "s", 's', "md5({0})"},
    {"like", "ss", 'b', R"({0} LIKE {1} ESCAPE '\')"},
    {"ilike", "ss", 'b', R"(spark_lower({0}) LIKE spark_lower({1}) ESCAPE '\')"},
    {"rlike regexp regexp_like", "sT", 'b', "regexp_matches({0}, {1})"},
    {"regexp_extract", "sX", 's', "regexp_extract({0}, {1}, 1)"},
    {"regexp_extract", "sXi", 's', "regexp_extract({0}, {1}, {2})"},
    {"regexp_replace", "sXR", 's', "regexp_replace(spark_searched({0}, {1}), {1}, {2}, 'g')"},
    {"split", "sS", 'w', "string_split_regex(spark_searched({0}, {1}), {1})"},

    {"size cardinality", "a", 'i', "coalesce(len({0}), -1)"},
    {"array_size", "a", 'i', "len({0})"},
    {"array_contains", "ae", 'b', "list_contains({0}, {1}) OR spark_null_if_any({0})"},
    {"arrays_overlap", "aa", 'b', "spark_overlap({0}, {1})"},
    {"array_distinct", "a", 'a', "spark_distinct({0})"},
    {"array_union", "aa", 'a', "spark_distinct({0} || {1})"},
    {"array_intersect", "aa", 'a', "spark_those_in({0}, {1}, true)"},
    {"array_except", "aa", 'a', "spark_those_in({0}, {1}, false)"},
    {"array_join", "as", 's', "spark_join({0}, {1})"},
    {"array_min", "a", 'e', "list_min({0})"},
    {"array_max", "a", 'e', "list_max({0})"},
    {"sort_array", "a", 'a', "list_sort({0}, 'ASC', 'NULLS FIRST')"},
    {"array_sort", "a", 'a', "list_sort({0}, 'ASC', 'NULLS LAST')"},
    {"element_at", "ai", 'e', "list_extract({0}, {1})"},
    {"get", "ai", 'e', "list_extract({0}, spark_positive({1} + 1))"},

    {"current_date", "", 'd', "current_date"},
    {"current_timestamp now", "", 't', "now()"},
    {"to_date", "d", 'd', "{0}"},
    {"to_timestamp", "t", 't', "{0}"},
    {"year", "d", 'i', "year({0})"},
    {"quarter", "d", 'i', "quarter({0})"},
    {"month", "d", 'i', "month({0})"},
    {"weekofyear", "d", 'i', "weekofyear({0})"},
    {"day dayofmonth", "d", 'i', "day({0})"},
    {"dayofyear", "d", 'i', "dayofyear({0})"},
    {"dayofweek", "d", 'i', "dayofweek({0}) + 1"},
    {"weekday", "d", 'i', "isodow({0}) - 1"},
    {"hour", "t", 'i', "hour({0})"},
    {"minute", "t", 'i', "minute({0})"},
    {"second", "t", 'i', "second({0})"},
    {"last_day", "d", 'd', "last_day({0})"},
    {"datediff date_diff", "dd", 'i', "{0} - {1}"},
    {"date_add dateadd", "di", 'd', "{0} + {1}"},
    {"date_sub", "di", 'd', "{0} - {1}"},
    {"add_months", "di", 'd', "{0} + to_months({1})"},
    {"months_between", "tt", 'f', "spark_months_between({0}, {1})"},
    {"trunc", "dU", 'd', "date_trunc({1}, {0})"},
    {"date_trunc", "Pt", 't', "date_trunc({0}, {1})"},
    {"date_format", "tF", 's', "strftime({0}, {1})"},
    {"from_unixtime", "l", 's', "make_timestamp({0} * 1000000)"},
    {"from_unixtime", "lF", 's', "strftime(make_timestamp({0} * 1000000), {1})"},
});

// What the letters of a Signature stand for.
constexpr std::string_view kKindLetters = "-bil-fsdt";

bool HasName(std::string_view names, std::string_view name) {
  return std::ranges::any_of(names | std::views::split(' '),
                             [&](auto one) { return std::string_view(one) == name; });
}

const std::string& LiteralOf(const Value& value, const Call& call) {
  if (!value.literal) throw Failure("{} is translated only with its pattern in quotes", call.name);
  return *value.literal;
}

std::string UnitOf(const std::string& written, bool has_time) {
  std::string unit = LowerCase(written);
  if (HasName("year yyyy yy", unit)) return "year";
  if (HasName("month mon mm", unit)) return "month";
  if (HasName("quarter week", unit)) return unit;
  if (has_time && HasName("day dd hour minute second", unit)) return unit == "dd" ? "day" : unit;
  throw Failure("'{}' is no unit to truncate to; use 'YEAR', 'QUARTER', 'MONTH' or 'WEEK'",
                written);
}

std::string Pattern(char letter, const std::string& text) {
  if (letter == 'F') return TimeFormat(text);
  if (letter == 'R') return Replacement(text);
  if (letter == 'U' || letter == 'P') return UnitOf(text, letter == 'P');
  if (letter == 'T') return Regex(text, RegexUse::kTest);
  return Regex(text, letter == 'X' ? RegexUse::kExtract : RegexUse::kSplit);
}

// The type of `x`, or of the elements of `a`.
Type SharedType(const Signature& signature, const Call& call) {
  std::vector<Value> values;
  for (const auto& [letter, argument] : std::views::zip(signature.parameters, call.arguments)) {
    if (letter == 'a' && !argument.type.is_array) {
      throw Failure("{} needs an array, and is given {}", call.name, argument.type.SparkName());
    }
    if (letter == 'a') values.push_back({"", argument.type.Element()});
    if (letter == 'x' || letter == 'e') values.push_back(argument);
  }
  return Unify(values);
}

Value ApplySignature(const Signature& signature, const Call& call) {
  const Type shared = SharedType(signature, call);
  const auto type_of = [&](char letter) -> Type {
    if (letter == 'x' || letter == 'e') return shared;
    if (letter == 'a' || letter == 'w') return (letter == 'a' ? shared : Type{kString}).Array();
    return {static_cast<Kind>(kKindLetters.find(letter))};
  };
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const auto& [letter, argument] : std::views::zip(signature.parameters, call.arguments)) {
    if (letter < 'a') {
      arguments.push_back(SqlString(Pattern(letter, LiteralOf(argument, call))));
    } else if (kKindLetters.contains(letter)) {
      arguments.push_back(Coerce(argument, type_of(letter).kind).sql);
    } else {
      arguments.push_back(Cast(argument, type_of(letter)).sql);
    }
  }
  return Typed(fmt::vformat(signature.sql, arguments), type_of(signature.result));
}

std::string Joined(const std::vector<Value>& values, std::string_view between) {
  return fmt::to_string(fmt::join(values | std::views::transform(&Value::sql), between));
}

Value Concatenate(Call call) {
  std::vector<Value>& parts = call.arguments;
  if (call.name == "concat_ws") {
    const Value separator = Coerce(parts.front(), kString);
    parts.erase(parts.begin());
    for (Value& part : parts) {
      part.sql = part.type.is_array ? Cast(part, {kString, true}).sql
                                    : fmt::format("[{}]", Coerce(part, kString).sql);
    }
    return Typed(fmt::format("spark_join(flatten([{}]), {})", Joined(parts, ", "), separator.sql),
                 {kString});
  }
  if (!parts.front().type.is_array) {
    for (Value& part : parts) part = Coerce(part, kString);
  }
  const Type type = Unify(parts);
  return Typed(Joined(parts, " || "), type);
}

Value ReadTime(const Call& call, Kind kind) {
  if (call.arguments.size() > 2) throw WrongArguments(call);
  Value time = call.arguments[0];
  if (!time.type.IsTime()) {
    const std::string pattern =
        call.arguments.size() == 2 ? LiteralOf(call.arguments[1], call) : "yyyy-MM-dd HH:mm:ss";
    const TimeReading reading = ReadingOf(pattern);
    time = {fmt::format("spark_read_time({}, {}, {}, {})", Coerce(time, kString).sql,
                        SqlString(reading.regex), SqlString(reading.format), SqlString(pattern)),
            {kTimestamp}};
  }
  return Cast(Cast(time, {kTimestamp}), {kind});
}

Value Round(const Call& call) {
  const Value number = AsNumber(call.arguments[0]);
  const Type& type = number.type;
  const auto digits =
      call.arguments.size() == 1 ? 0 : call.arguments[1].literal.and_then(ParseNumber<int>);
  if (call.arguments.size() > 2 || !digits || *digits < 0 || *digits > kMostDigits) {
    throw Failure("round is translated only with 0 to {} digits, spelled out", kMostDigits);
  }
  if (type.IsInteger()) return {number.sql, type};
  if (type.Is(kDouble)) return Cast(Cast(number, Decimal(kMostDigits, *digits)), type);
  const int scale = std::min(type.scale, *digits);
  const int precision = std::min(type.precision - type.scale + 1 + scale, kMostDigits);
  return Typed(number.sql, Decimal(precision, scale));
}

Value OfOneNumber(const Call& call) {
  if (call.arguments.size() != 1) throw WrongArguments(call);
  const Value number = AsNumber(call.arguments[0]);
  Type type = number.type;
  if (call.name != "abs" && !type.Is(kDecimal)) type = {kLong};
  if (call.name != "abs" && type.scale > 0) type = Decimal(type.precision - type.scale + 1, 0);
  const bool is_whole = call.name != "abs" && number.type.IsInteger();
  return Typed(is_whole ? number.sql : fmt::format("{}({})", call.name, number.sql), type);
}

// The functions whose types or translation depend on their arguments.
std::optional<Value> ApplyIrregular(Call call) {
  std::vector<Value>& arguments = call.arguments;
  const auto is = [&](std::string_view names) { return HasName(names, call.name); };
  if (is("array")) {
    const Type type = Unify(arguments).Array();
    return Typed(fmt::format("[{}]", Joined(arguments, ", ")), type);
  }
  if (arguments.empty()) return std::nullopt;
  if (is("coalesce least greatest")) {
    const Type type = Unify(arguments);
    return Value{fmt::format("{}({})", call.name, Joined(arguments, ", ")), type};
  }
  if (is("nullif") && arguments.size() == 2) {
    return Apply({"if", {Compare(arguments[0], "=", arguments[1]), {"NULL"}, arguments[0]}});
  }
  if (is("concat concat_ws")) return Concatenate(std::move(call));
  if (is("unix_timestamp to_unix_timestamp")) return ReadTime(call, kLong);
  if (is("to_date to_timestamp")) return ReadTime(call, is("to_date") ? kDate : kTimestamp);
  if (is("round")) return Round(call);
  if (is("abs floor ceil ceiling")) return OfOneNumber(call);
  return std::nullopt;
}

}  // namespace

Error WrongArguments(const Call& call) {
  return Failure("{} is not translated with {} argument{}", call.name, call.arguments.size(),
                 call.arguments.size() == 1 ? "" : "s");
}

Value Apply(Call call) {
  if (std::optional<Value> value = ApplyOverRows(call)) return *std::move(value);
  if (!call.is_distinct && call.filter.empty() && call.window.empty()) {
    bool is_known = false;
    for (const Signature& signature : kSignatures) {
      if (!HasName(signature.names, call.name)) continue;
      is_known = true;
      if (signature.parameters.size() == call.arguments.size()) {
        return ApplySignature(signature, call);
      }
    }
    if (std::optional<Value> value = ApplyIrregular(call)) return *std::move(value);
    if (is_known) throw WrongArguments(call);
  }
  if (HasName("percentile_approx approx_percentile approx_count_distinct", call.name)) {
    throw Failure("only Spark can repeat its estimate {}; use percentile or count(DISTINCT ...)",
                  call.name);
  }
  throw Failure("the function {} is not translated", call.name);
}

}  // namespace mwhist::query::spark
