
#include "base/parallel.h"
#include "columnar/row_batch.h"
#include "iceberg/actions/tasks/codec.h"
#include "iceberg/actions/tasks/rewrite.h"
#include "iceberg/parquet/file_writer.h"
#include "iceberg/parquet/sorted_writer.h"
#include "iceberg/parquet/writer_options.h"
#include "iceberg/table/scan.h"
#include "io/uri.h"
#include "load/reconcile/baseline.h"
#include "load/reconcile/checks.h"
#include "store/table/layout.h"
#include "store/table/other_columns.h"

namespace mwhist::load {
namespace {

using iceberg::Json;

Json TaskFor(const ReconcileRequest& request, const sources::BaselineFiles& part) {
  Json task = {{"month", FormatMonth(request.baseline.month)},
               {"wikis", request.baseline.wikis},
               {"form", part.form},
               {"target_file_bytes", request.target_file_bytes}};
  for (const io::InputFile& file : part.files) {
    task["files"].push_back({{"path", io::Absolute(file.path)}, {"size", file.size}});
  }
  return task;
}

Json PackCounts(const sources::BaselineCounts& counts) {
  store::Extents extents;
  Json reaches = Json::object();
  for (const auto& [wiki, extent] : counts.wikis) {
    extents[wiki] = extent.rows_by_month;
    reaches[wiki] = ToMicros(extent.reaches);
  }
  return {{"extents", store::ToJson(extents)},
          {"cut", counts.rows_cut},
          {"seen", counts.wikis_seen},
          {"reaches", reaches},
          {"files", counts.files}};
}

sources::BaselineCounts UnpackCounts(const Json& packed) {
  sources::BaselineCounts counts{
      .rows_cut = packed.at("cut"), .wikis_seen = packed.at("seen"), .files = packed.at("files")};
  for (const auto& [wiki, months] :
       store::ExtentsFromJson(packed.at("extents").get<std::string>())) {
    sources::WikiExtent& extent = counts.wikis[wiki] = {
        .rows_by_month = months, .reaches = FromMicros(packed.at("reaches").at(wiki))};
    for (const auto& [month, rows] : months) extent.rows += rows;
  }
  return counts;
}

// What a task's rows show of pages or users, in a file that belongs to no table.
template <typename Record>
Json WriteSightings(store::StateSurvey& survey, const iceberg::Table& table, Month month,
                    const Runtime& runtime) {
  iceberg::FileWriter file(
      table.storage(),
      {table.NewDataPath(table.metadata().spec(), store::PartitionOf(month), runtime)},
      store::StateSchema(store::kKindOf<Record>), {.row_group_bytes = 8 << 20});
  survey.Take(store::StateVisitor<Record>(
      [&](std::span<Record> rows) { file.Write(*columnar::BatchOf<Record>(rows)); }));
  const iceberg::DataFile written = file.Close();
  return {{"path", written.path}, {"rows", written.rows}, {"bytes", written.bytes}};
}

template <typename Record>
void TakeSightings(const Json& written, store::StateSurvey& survey, Baseline& baseline) {
  const auto file = std::make_shared<iceberg::DataFile>();
  file->path = written.at("path");
  file->rows = written.at("rows");
  file->bytes = written.at("bytes");
  baseline.uncommitted.Add(file->path);
  store::ReadState<Record>(baseline.table->rows.storage(), {file},
                           [&](std::span<const Record> rows) { survey.Add(rows); });
  baseline.uncommitted.Discard(file->path);
}

// One month's files from the first round.
struct Pieces {
  std::vector<iceberg::ScanTask> files;
  std::set<std::size_t> parts;
};

std::map<std::string, Pieces> SortParts(const ReconcileRequest& request, std::vector<Json> tasks,
                                        Baseline& baseline, const Runtime& runtime) {
  const iceberg::Table& table = baseline.table->rows;
  runtime.reporter->Stage("Reading the snapshot on the cluster", 0);
  const std::vector<Json> results = RunOnCluster(table, kBaselineTask, std::move(tasks), runtime);
  std::map<std::string, Pieces> months;
  for (std::size_t part = 0; part < results.size(); ++part) {
    baseline.read.Add(UnpackCounts(results[part].at("counts")));
    for (const auto& file : iceberg::UnpackFiles(results[part].at("files"), table.metadata())) {
      baseline.uncommitted.Add(file->path);
      Pieces& pieces = months[iceberg::PartitionKey(*file)];
      pieces.files.push_back({file});
      pieces.parts.insert(part);
    }
  }
  store::StateSurvey survey(baseline.end, runtime);
  RunStage("Reading pages and users", results, runtime, [&](const Json& result) {
    TakeSightings<model::PageRow>(result.at("pages"), survey, baseline);
    TakeSightings<model::UserRow>(result.at("users"), survey, baseline);
  });
  sources::RequireRowsAskedFor(request.baseline, baseline.read);
  RefuseOlder(baseline.table->ledger, baseline);
  baseline.WriteState(survey, runtime);
  return months;
}

void MergeMonths(const ReconcileRequest& request, const std::map<std::string, Pieces>& months,
                 Baseline& baseline, const Runtime& runtime) {
  const iceberg::Table& table = baseline.table->rows;
  const std::int64_t target =
      request.target_file_bytes > 0
          ? request.target_file_bytes
          : iceberg::WriterOptions::From(table.metadata().properties).target_file_bytes;
  std::vector<iceberg::RewriteTask> merges;
  for (const auto& [month, pieces] : months) {
    if (pieces.parts.size() > 1) {
      merges.push_back({pieces.files, true, store::HistoryOrder(table),
                        table.metadata().default_spec_id, target});
      continue;
    }
    for (const iceberg::ScanTask& piece : pieces.files) baseline.files.push_back(piece.file);
  }
  runtime.reporter->Stage("Merging months on the cluster", 0);
  for (const iceberg::DataFilePtr& file : RewriteOnCluster(table, merges, runtime)) {
    baseline.uncommitted.Add(file->path);
    baseline.files.push_back(file);
  }
  for (const iceberg::RewriteTask& merge : merges) {
    for (const iceberg::ScanTask& piece : merge.inputs)
      baseline.uncommitted.Discard(piece.file->path);
  }
}

}  // namespace

void WriteBaselineOnCluster(const store::Workspace& workspace, const ReconcileRequest& request,
                            Baseline& baseline) {
  const Runtime& runtime = workspace.runtime;
  std::vector<Json> tasks;
  for (const auto& part : SplitBaseline(request.baseline, request.task_bytes, *runtime.reporter)) {
    tasks.push_back(TaskFor(request, part));
  }
  baseline.Open(workspace);
  MergeMonths(request, SortParts(request, std::move(tasks), baseline, runtime), baseline, runtime);
  baseline.SurveyFiles(workspace);
}

Json AnswerBaselineTask(const iceberg::Table& table, const Json& task, const Runtime& runtime) {
  const sources::BaselineRequest request{
      .month = ParseMonth(task.at("month").get<std::string>()).value(), .wikis = task.at("wikis")};
  sources::BaselineFiles part{task.at("form")};
  for (const Json& file : task.at("files")) {
    part.files.push_back({file.at("path"), file.at("size")});
  }
  iceberg::SortedWriter writer(
      table,
      {.order = store::HistoryOrder(table), .target_file_bytes = task.at("target_file_bytes")},
      runtime);
  store::StateSurvey survey(EndOf(request.month), runtime);
  const auto take = [&](const auto& rows, const arrow::RecordBatch& present) {
    writer.Add(*store::InSchema(table, *rows));
    survey.AddRows(*rows, present);
  };
  const sources::BaselineCounts counts = ReadBaselinePart(request, part, take, runtime);
  return {{"counts", PackCounts(counts)},
          {"pages", WriteSightings<model::PageRow>(survey, table, request.month, runtime)},
          {"users", WriteSightings<model::UserRow>(survey, table, request.month, runtime)},
          {"files", iceberg::PackFiles(writer.Finish(), table.metadata())}};
}

}  // namespace mwhist::load
