#include "load/reconcile/drift.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>
#include <fmt/ranges.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "base/arrow_status.h"
#include "base/assets.h"
#include "iceberg/table/scan.h"
#include "model/row.h"
#include "query/sql.h"
#include "query/text.h"
#include "store/table/companion.h"
#include "store/table/layout.h"
#include "store/table/other_columns.h"

namespace mwhist::load {
namespace {

using store::Drift;

constexpr std::size_t kDriftsKept = 24;
constexpr auto kVerdicts = std::to_array<std::string_view>(
    {"identical", "different", "only_in_events", "only_in_snapshot"});
// The revision count is an edit counter in one source, and a running number in the other.
constexpr auto kIncomparable = std::to_array<std::string_view>(
    {"source", "event_meta_id", "control_map", "row_update_dt", "event_user_revision_count"});

// NULL, false and an empty list all say nothing, and a list's order says nothing either.
std::string Meaning(const iceberg::Field& column, std::string_view row) {
  std::string value = fmt::format("{}.{}", row, query::SqlName(column.name));
  if (column.type.id == iceberg::TypeId::kBoolean) return fmt::format("({} IS TRUE)", value);
  if (column.type.nested()) return fmt::format("list_sort(coalesce({}, []))", value);
  return value;
}

std::string DriftMacros(Month month) {
  std::vector<std::string> checks;
  for (const iceberg::Field& column : store::HistoryDefinition().schema.fields) {
    if (std::ranges::contains(kIncomparable, column.name)) continue;
    std::string_view applies = "true";
    if (column.name == "page_is_deleted") applies = "a.event_entity = 'revision'";
    if (column.name.starts_with("user_is_created_by")) applies = "a.event_type = 'create'";
    checks.push_back(
        fmt::format("if({0} AND {1} IS DISTINCT FROM {2},"
                    " {{name: '{3}', events: a.{3}::VARCHAR, snapshot: b.{3}::VARCHAR}}, NULL)",
                    applies, Meaning(column, "a"), Meaning(column, "b"), column.name));
  }
  return fmt::format(
      "SET preserve_insertion_order = false;\n"
      "CREATE MACRO snapshot_end() AS {};\n"
      "CREATE MACRO likeness(a) AS"
      " (a.wiki_id, a.event_entity, a.event_type, coalesce(a.page_id, a.user_id), "
      "a.event_timestamp);\n"
      "CREATE MACRO differences(a, b) AS list_filter([{}], lambda one: one IS NOT NULL);\n",
      query::SqlTime(EndOf(month)), fmt::join(checks, ",\n"));
}

std::shared_ptr<arrow::RecordBatch> RowsFrom(Timestamp start,
                                             const std::shared_ptr<arrow::RecordBatch>& batch) {
  const auto times =
      std::static_pointer_cast<arrow::TimestampArray>(batch->GetColumnByName("event_timestamp"));
  arrow::BooleanBuilder wanted;
  for (const std::optional<std::int64_t> micros : *times)
    Check(wanted.Append(micros >= ToMicros(start)));
  return Unwrap(arrow::compute::Filter(batch, Unwrap(wanted.Finish()))).record_batch();
}

}  // namespace

std::optional<Timestamp> EarliestCompared(const store::HistoryTable& table, Month month,
                                          const store::Wikis& wikis) {
  const iceberg::TableMetadata& metadata = table.rows.metadata();
  iceberg::Filter fresh = store::FilterFor(table.rows, wikis, model::kSourceEvents);
  fresh.push_back(
      iceberg::Predicate::Less(*metadata.schema().Find("event_timestamp"), ToMicros(EndOf(month))));
  std::optional<Timestamp> earliest;
  for (const iceberg::ScanTask& task : Scan(table.rows, metadata.HeadId(), fresh)) {
    const Timestamp start =
        store::MonthOf(table.rows, *task.file).transform(FirstDay).value_or(Day());
    earliest = std::min(earliest.value_or(start), start);
  }
  for (const auto& [wiki, baseline] : table.ledger.wikis) {
    if (earliest && baseline) earliest = std::min(*earliest, *baseline);
  }
  return earliest;
}

Drift MeasureDrift(const store::HistoryTable& table, Month month, const store::Wikis& wikis,
                   const std::vector<iceberg::DataFilePtr>& files, const Runtime& runtime) {
  runtime.reporter->Stage("Measuring drift", 0);
  const iceberg::Schema& schema = table.rows.metadata().schema();
  const iceberg::Filter recent = {iceberg::Predicate::AtLeast(
      *schema.Find("event_timestamp"),
      ToMicros(EarliestCompared(table, month, {}).value_or(EndOf(month))))};
  query::SqlOptions options{.prune = store::FilterFor(table.rows, wikis, model::kSourceEvents)};
  std::vector<iceberg::ScanTask>& rebuild = options.more_tables["rebuild"];
  for (const iceberg::DataFilePtr& file : files) {
    if (MayMatch(*file, recent)) rebuild.push_back({file});
  }
  std::vector<std::string> compared;
  for (const std::string& wiki : wikis) {
    const std::optional<Timestamp> baseline = table.ledger.BaselineEnd(wiki);
    compared.push_back(fmt::format("({}, {})", query::SqlString(wiki),
                                   baseline ? query::SqlTime(*baseline) : "NULL::TIMESTAMPTZ"));
  }
  // DuckDB shares the limit with this process.
  Runtime shared = runtime;
  shared.memory_limit /= 2;
  const Drift findings = query::FetchSql(
      table.rows,
      fmt::format(
          "{}CREATE TABLE compared AS FROM (VALUES {}) AS given(wiki_id, baseline_end);\n{}",
          DriftMacros(month), fmt::join(compared, ", "), Assets().at("sql/drift.sql")),
      options, shared);

  Drift drift = {{"snapshot", FormatMonth(month)}, {"wikis", wikis}, {"entities", Drift::object()}};
  for (const Drift& finding : findings) {
    Drift& entity = drift["entities"][finding.at("entity").get<std::string>()];
    if (entity.is_null()) {
      for (const std::string_view verdict : kVerdicts) entity[verdict] = 0;
      entity["columns"] = entity["examples"] = Drift::object();
    }
    const std::string name = finding.at("name");
    const bool is_verdict = std::ranges::contains(kVerdicts, name);
    (is_verdict ? entity : entity["columns"])[name] = finding.at("rows");
    if (!is_verdict || name.starts_with("only_in"))
      entity["examples"][name] = finding.at("examples");
  }
  store::MaskExamples(drift);
  return drift;
}

Drift MeasureDrift(const store::HistoryTable& table, const sources::BaselineRequest& baseline,
                   const Runtime& runtime) {
  const std::optional<Timestamp> earliest = EarliestCompared(table, baseline.month, {});
  if (!earliest) {
    throw UsageError(
        "the table has no events rows from before the end of {}. If that month is reconciled, "
        "`mwhist drift` with no path shows what was found then",
        FormatMonth(baseline.month));
  }
  const iceberg::TableMetadata& metadata = table.rows.metadata();
  create_directories(runtime.scratch_dir);
  const std::string path =
      absolute(runtime.scratch_dir / fmt::format("mwhist-drift-{}.parquet", runtime.NewUuid()));
  io::UncommittedFiles scratch(table.rows.storage());
  scratch.Add(path);
  iceberg::FileWriter file(table.rows.storage(),
                           {path, metadata.spec().id, store::PartitionOf(baseline.month)},
                           metadata.schema(), iceberg::WriterOptions::From({}));
  std::mutex writing;
  const sources::BaselineCounts read = sources::ReadBaseline(
      baseline,
      [&](const std::shared_ptr<arrow::RecordBatch>& batch, const auto& /*present*/) {
        const std::shared_ptr<arrow::RecordBatch> recent = RowsFrom(*earliest, batch);
        const std::scoped_lock lock(writing);
        if (recent->num_rows() > 0) file.Write(*store::InSchema(table.rows, *recent));
      },
      runtime);
  store::Wikis wikis;
  for (const auto& [wiki, extent] : read.wikis) wikis.insert(wiki);
  return MeasureDrift(table, baseline.month, wikis,
                      {std::make_shared<iceberg::DataFile>(file.Close())}, runtime);
}

double EventsRowsIn(const Drift& drift, std::initializer_list<std::string_view> verdicts) {
  double rows = 0;
  for (const Drift& entity : drift.at("entities")) {
    for (const std::string_view verdict : verdicts) rows += entity.at(verdict).get<double>();
  }
  return rows;
}

void RecordDrift(store::StagedRun& staged, const Drift& drift) {
  Drift drifts = RecordedDrift(staged.base);
  if (drifts.size() >= kDriftsKept) drifts.erase(drifts.begin());
  drifts.push_back(drift);
  store::WriteDocument(staged.companion, store::kDriftDocument, drifts.dump());
}

}  // namespace mwhist::load
