#include "query/needed_rows.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"
#include "query/duckdb_shell.h"
#include "query/lexer.h"
#include "query/library.h"
#include "query/plan_filters.h"
#include "query/snapshot_query.h"
#include "query/text.h"

namespace mwhist::query {
namespace {

// A view whose rows of a wiki depend on any rows of that wiki, and on no others. The optimizer does
// not always see that, so it gets a stand-in of its own.
struct ViewByWiki {
  std::string_view name;
  std::string_view wiki_column = "wiki_id";
  bool is_state = false;  // It reads a state table, and not the history.
};

constexpr auto kViewsByWiki = std::to_array<ViewByWiki>({{"edits"},
                                                         {"mediawiki_history", "wiki_db"},
                                                         {"pages"},
                                                         {"publishable"},
                                                         {"users"},
                                                         {"page_state", "wiki_id", true},
                                                         {"user_state", "wiki_id", true}});

constexpr std::string_view kStandIns = "mwhist_stand_ins";

// Planning must neither consume a pipe that the script reads, nor conclude anything from the
// stand-ins' being empty. The other optimizers here add scans without filters, or only take time.
constexpr std::string_view kPlanningSettings =
    "SET enable_external_access = false;\n"
    "SET threads = 1;\n"
    "SET disabled_optimizers = 'statistics_propagation,late_materialization,"
    "top_n_window_elimination,compressed_materialization,join_filter_pushdown';\n"
    ".mode list\n.headers off\n";

// Functions whose value will have changed when the script runs must not become constants.
std::string WithoutClock() {
  std::string sql;
  for (const std::string_view name :
       {"now", "today", "current_date", "get_current_time", "get_current_timestamp",
        "current_localtime", "current_localtimestamp", "transaction_timestamp"}) {
    sql += fmt::format("CREATE MACRO {0}() AS if(random() < 1, system.main.{0}(), NULL);\n", name);
  }
  // With these, planning fails.
  for (const std::string_view name : {"age", "current_setting", "txid_current"}) {
    sql += fmt::format("CREATE MACRO {}(a, b, c) AS NULL;\n", name);
  }
  return sql;
}

// False only if no statement can read the table.
bool MayReadTable(std::string_view script, const TableViews& views) {
  const std::string text = LowerCase(script);
  const std::string name = LowerCase(views.table().name().name);
  for (const std::string_view word : {std::string_view("history"), std::string_view(name)}) {
    for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
      // With a dot after it, it only leads to another name.
      if (!text.substr(at + word.size(), 1).contains('.')) return true;
    }
  }
  // These run SQL that the script need not spell out.
  for (const std::string_view word : {"query", "execute", "import", ".read"}) {
    if (text.contains(word)) return true;
  }
  return name.contains('"') || (views.is_history() && !LibraryViews(script).empty());
}

std::string PlanOf(std::string_view statement) {
  return fmt::format("SELECT json_serialize_plan({}, optimize := true, skip_null := true);\n",
                     SqlString(statement));
}

// What prints the statement's plan, if it has one, and defines what it would. Nothing if it may do
// anything else that bears on later statements.
std::optional<std::string> Rehearsal(const SqlStatement& statement) {
  const std::vector<std::string_view> tokens = SqlTokens(statement.text);
  std::vector<std::string> words;  // Those outside of parentheses.
  std::string_view first_group;    // Of COPY, its query.
  int depth = 0;
  for (const std::string_view token : tokens) {
    depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
    if (depth == 0 && token != ")") words.push_back(LowerCase(token));
    if (depth == 0 && token == ")" && first_group.empty()) {
      first_group = {tokens[1].begin(), token.end()};
    }
  }
  const std::string opener = LowerCase(tokens.front());
  if (statement.IsQuery() || opener == "insert") return PlanOf(statement.text);
  if (opener == "copy" && tokens.size() > 1 && tokens[1] == "(") return PlanOf(first_group);
  if (opener != "create") return std::nullopt;
  const auto kind = std::ranges::find_if(words, [](const std::string& word) {
    return word != "create" && word != "or" && word != "replace" && !word.starts_with("temp");
  });
  if (kind == words.end()) return std::nullopt;
  if (*kind == "table" && std::ranges::contains(words, "as")) {
    return fmt::format("{}{}\nWITH NO DATA;\n", PlanOf(statement.text), statement.text);
  }
  if (*kind != "table" && *kind != "view" && *kind != "macro") return std::nullopt;
  return fmt::format("{}\n;\n", statement.text);
}

std::optional<std::string> PlanningScript(std::string_view script, const TableViews& views) {
  std::string sql =
      fmt::format("{}{}CREATE SCHEMA {};\nCREATE TABLE {}.history AS {};\n", kCommonSettings,
                  kPlanningSettings, kStandIns, kStandIns, SelectNothing(views.schema()));
  const std::string library = views.is_history() ? LibraryViews(script) : "";
  sql += views.Around(fmt::format("FROM {}.history", kStandIns), library, script) + WithoutClock();
  for (const ViewByWiki& view : kViewsByWiki) {
    if (!library.contains(fmt::format("CREATE VIEW {} ", view.name))) continue;
    sql += fmt::format(
        "CREATE TABLE {0}.{1} AS FROM library.{1} WITH NO DATA;\n"
        "CREATE OR REPLACE VIEW library.{1} AS FROM {0}.{1};\n",
        kStandIns, view.name);
  }
  for (const SqlStatement& statement : SplitStatements(script)) {
    const std::optional<std::string> rehearsal = Rehearsal(statement);
    if (!rehearsal) return std::nullopt;
    sql += *rehearsal;
  }
  return sql;
}

// Gathers what the scans of some plans need.
class Scans {
 public:
  explicit Scans(const TableViews& views)
      : views_(views), wiki_(views.is_history() ? views.schema().Find("wiki_id") : nullptr) {
    if (wiki_ != nullptr) needed_.wikis.emplace();
  }

  // Returns false if the plan may read the table in a way that it does not show.
  bool Add(const nlohmann::json& plan) {
    if (!plan.is_structured()) return true;
    if (plan.is_object() && plan.contains("type") && plan["type"] == "LOGICAL_GET") {
      if (plan.at("name") == "json_execute_serialized_sql") return false;
      if (plan["name"] == "seq_scan" && plan.at("function_data").at("schema") == kStandIns) {
        AddScan(plan, plan["function_data"].at("table").get<std::string>());
      }
    }
    return std::ranges::all_of(plan, [&](const nlohmann::json& part) { return Add(part); });
  }

  const NeededRows& needed() const { return needed_; }

 private:
  void AddScan(const nlohmann::json& scan, const std::string& table) {
    const auto* view = std::ranges::find(kViewsByWiki, table, &ViewByWiki::name);
    std::vector<iceberg::Field> fields = views_.schema().fields;
    if (view != kViewsByWiki.end()) {
      fields = {*wiki_};
      fields.front().name = view->wiki_column;
    }
    for (iceberg::Filter& filter : FiltersOfScan(scan, fields)) {
      if (needed_.wikis) AddWikis(filter);
      if (view == kViewsByWiki.end() || !view->is_state)
        needed_.filters.push_back(std::move(filter));
    }
  }

  void AddWikis(const iceberg::Filter& filter) {
    const auto list = std::ranges::find_if(filter, [&](const iceberg::Predicate& predicate) {
      return predicate.field_id == wiki_->id && predicate.op == iceberg::Predicate::Op::kIn;
    });
    if (list == filter.end()) {
      needed_.wikis.reset();
      return;
    }
    for (const iceberg::Value& wiki : list->values)
      needed_.wikis->insert(std::get<std::string>(wiki));
  }

  const TableViews& views_;
  const iceberg::Field* wiki_;
  NeededRows needed_{.filters = {}};
};

}  // namespace

NeededRows RowsNeededBy(std::string_view script, const TableViews& views) {
  Scans scans(views);
  if (!MayReadTable(script, views)) return scans.needed();
  const std::optional<std::string> planning = PlanningScript(script, views);
  std::string plans;
  if (!planning || !TryDuckDb({*planning}, [&](std::string_view piece) { plans += piece; }))
    return {};
  for (const auto line : plans | std::views::split('\n')) {
    if (line.empty()) continue;
    const auto plan = nlohmann::json::parse(std::string_view(line), nullptr, false);
    if (!plan.contains("plans") || !scans.Add(plan)) return {};
  }
  return scans.needed();
}

}  // namespace mwhist::query
