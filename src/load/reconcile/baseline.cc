#include "load/reconcile/baseline.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/ranges.h>

#include <atomic>
#include <mutex>

#include "base/arrow_status.h"
#include "base/parallel.h"
#include "columnar/row_batch.h"
#include "load/reconcile/checks.h"
#include "store/table/layout.h"
#include "store/table/memory_shares.h"
#include "store/table/other_columns.h"
#include "store/table/row_files.h"

namespace mwhist::load {
namespace {

std::vector<std::string_view> SurveyedColumns() {
  std::set<std::string_view> names(std::from_range, store::IndexedColumns());
  names.insert_range(store::NamespaceSurvey::Columns());
  return {names.begin(), names.end()};
}

void SurveyBatch(const arrow::RecordBatch& batch, Baseline& baseline) {
  std::vector<int> columns;
  for (const std::string_view name : SurveyedColumns()) {
    columns.push_back(batch.schema()->GetFieldIndex(std::string(name)));
  }
  columnar::VisitRows(*Unwrap(batch.SelectColumns(columns)),
                      [&](auto rows) { baseline.Survey(rows); });
}

store::IndexUpdate NewIndex(const store::Workspace& workspace, const iceberg::Table& table) {
  return store::IndexUpdate::Replacing(workspace.IndexFolder(table), workspace.runtime);
}

}  // namespace

void Baseline::Open(const store::Workspace& workspace) {
  table = store::OpenOrCreateHistory(workspace);
  store::UpgradeLayout(table->rows, workspace.runtime);
  index = NewIndex(workspace, table->rows);
  const std::shared_ptr<arrow::Schema> schema = ToArrow(table->rows.metadata().schema());
  std::vector<std::string> names;
  for (const int i : store::OtherColumns(*schema)) names.push_back(schema->field(i)->name());
  if (names.empty()) return;
  workspace.runtime.reporter->Warn(fmt::format(
      "the snapshot's rows are new ones, so they will have NULL in other engines' columns: {}",
      fmt::join(names, ", ")));
}

void Baseline::WriteState(store::StateSurvey& survey, const Runtime& runtime) {
  const iceberg::Table pages = OpenOrCreateState(table->rows, store::kPages, runtime);
  const iceberg::Table users = OpenOrCreateState(table->rows, store::kUsers, runtime);
  state_files = survey.Write({&pages, &users}, state_owners(), {});
}

void Baseline::EndWith(Month snapshot) {
  month = snapshot;
  end = EndOf(snapshot);
  stamp = end - std::chrono::seconds(1);
}

void Baseline::Survey(std::span<const model::Row> rows) {
  index->AddRows(rows);
  namespaces.AddRows(rows);
}

void Baseline::SurveyFiles(const store::Workspace& workspace) {
  const Runtime& runtime = workspace.runtime;
  const iceberg::Table& rows = table->rows;
  index = NewIndex(workspace, rows);
  const auto columns = store::ColumnsOf(rows, SurveyedColumns());
  runtime.reporter->Stage("Reading rows for the revision index", read.Rows());
  std::atomic<std::int64_t> found = 0;
  ParallelFor(runtime.threads, files.size(), [&](std::size_t i) {
    store::ReadRows(rows.storage(), {files[i]}, columns, [&](auto some) {
      Survey(some);
      found += std::ssize(some);
      runtime.reporter->Advance(std::ssize(some));
    });
  });
  if (found != read.Rows()) {
    throw Failure("{} rows were read and {} written; nothing was published", read.Rows(),
                  found.load());
  }
}

BaselineWriter::BaselineWriter(Baseline& baseline, std::int64_t target_file_bytes,
                               const Runtime& runtime)
    : baseline_(baseline),
      runtime_(runtime),
      writer_(baseline.table->rows,
              {.order = store::HistoryOrder(baseline.table->rows),
               .reserved_bytes = store::StateSurvey::MemoryBytes(runtime),
               .target_file_bytes = target_file_bytes,
               .observe = [&](auto&, const auto& batch) { SurveyBatch(*batch, baseline); }},
              runtime),
      state_(std::in_place, baseline.end, runtime) {}

void BaselineWriter::Add(const arrow::RecordBatch& rows, const arrow::RecordBatch& present) {
  writer_.Add(*store::InSchema(baseline_.table->rows, rows));
  state_->AddRows(rows, present);
}

void BaselineWriter::Finish() {
  store::ReleaseFreedMemory();
  baseline_.WriteState(*state_, runtime_);
  state_.reset();
  store::ReleaseFreedMemory();
  runtime_.reporter->Stage("Writing rows", baseline_.read.Rows());
  baseline_.files = writer_.Finish();
  for (const iceberg::DataFilePtr& file : baseline_.files) baseline_.uncommitted.Add(file->path);
}

void WriteBaselineHere(const store::Workspace& workspace, const ReconcileRequest& request,
                       Baseline& baseline) {
  std::optional<BaselineWriter> writer;
  std::mutex starting;
  baseline.read = sources::ReadBaseline(
      request.baseline,
      [&](const std::shared_ptr<arrow::RecordBatch>& batch, const arrow::RecordBatch& present) {
        // Not before the first rows, so that a mistyped path creates no table.
        if (const std::scoped_lock lock(starting); !writer) {
          baseline.Open(workspace);
          writer.emplace(baseline, request.target_file_bytes, workspace.runtime);
        }
        writer->Add(*batch, present);
      },
      workspace.runtime);
  if (!writer) {
    throw BadInput("the input has no rows up to the end of {}",
                   FormatMonth(request.baseline.month));
  }
  RefuseOlder(baseline.table->ledger, baseline);
  writer->Finish();
}

}  // namespace mwhist::load
