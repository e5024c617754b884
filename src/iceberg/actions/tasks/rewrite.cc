#include "iceberg/actions/tasks/rewrite.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <future>
#include <utility>

#include "base/parallel.h"
#include "iceberg/actions/file_swap.h"
#include "iceberg/actions/tasks/codec.h"
#include "iceberg/parquet/file_reader.h"
#include "iceberg/parquet/position_deletes.h"
#include "iceberg/parquet/rolling_writer.h"
#include "iceberg/parquet/sorted_writer.h"

namespace mwhist::iceberg {
namespace {

// The rows of several files, one after another.
class Concatenation {
 public:
  Concatenation(io::Storage& storage, std::span<const ScanTask> tasks, const Projection& projection)
      : storage_(storage), tasks_(tasks), projection_(projection) {}

  // About this many bytes of them. None at the end.
  arrow::RecordBatchVector Read(std::int64_t bytes) {
    arrow::RecordBatchVector batches;
    while (bytes > 0 && !tasks_.empty()) {
      ThrowIfStopRequested();
      if (!reader_) reader_.emplace(storage_, tasks_.front(), projection_);
      if (const auto batch = reader_->Next()) {
        bytes -= arrow::util::TotalBufferSize(*batch->rows);
        batches.push_back(batch->rows);
      } else {
        reader_.reset();
        tasks_ = tasks_.subspan(1);
      }
    }
    return batches;
  }

 private:
  io::Storage& storage_;
  std::span<const ScanTask> tasks_;
  const Projection& projection_;
  std::optional<FileReader> reader_;
};

std::vector<DataFilePtr> Sort(const Table& table, const RewriteTask& task,
                              const Projection& projection, const Runtime& runtime) {
  SortedWriter writer(
      table,
      {.order = task.order, .target_file_bytes = task.target_file_bytes, .spec_id = task.spec_id},
      runtime);
  ParallelFor(ConcurrentWriters(table, runtime), task.inputs.size(), [&](std::size_t i) {
    FileReader reader(table.storage(), task.inputs[i], projection);
    while (const auto batch = reader.Next()) writer.Add(*batch->rows);
  });
  return writer.Finish();
}

// With a thread to spare, it reads the next row group while writing one.
std::vector<DataFilePtr> Pack(const Table& table, const RewriteTask& task,
                              const Projection& projection, const Runtime& runtime) {
  WriterOptions layout = WriterOptions::From(table.metadata().properties);
  layout.target_file_bytes = task.target_file_bytes;
  RollingWriter::Options options{
      .spec_id = task.spec_id, .partition = task.inputs.front().file->partition, .layout = layout};
  for (const ScanTask& input : task.inputs) options.expected_rows += input.file->rows;
  RollingWriter writer(table, std::move(options), runtime);
  Concatenation rows(table.storage(), task.inputs, projection);
  const bool ahead = runtime.threads > 1;
  const auto read = [&] {
    return std::async(ahead ? std::launch::async : std::launch::deferred,
                      [&] { return rows.Read(ahead ? layout.row_group_bytes : 1); });
  };
  auto next = read();
  for (auto batches = next.get(); !batches.empty(); batches = next.get()) {
    next = read();
    for (auto& batch : batches) {
      runtime.reporter->Advance(batch->num_rows());
      writer.Write(std::exchange(batch, nullptr));
    }
  }
  return writer.Finish();
}

Json PackTask(const RewriteTask& task, const TableMetadata& table) {
  Json packed = {{"sorts", task.sorts},
                 {"order_id", task.order.id},
                 {"order", Json::array()},
                 {"spec_id", task.spec_id},
                 {"target_file_bytes", task.target_file_bytes}};
  for (const SortField& field : task.order.fields) {
    packed["order"].push_back(
        {field.source_id, field.transform.ToString(), field.descending, field.nulls_first});
  }
  for (const ScanTask& input : task.inputs) {
    packed["inputs"].push_back(
        {{"file", PackFiles({input.file}, table)}, {"deletes", PackFiles(input.deletes, table)}});
  }
  return packed;
}

}  // namespace

std::vector<DataFilePtr> RunRewriteTask(const Table& table, const RewriteTask& task,
                                        const Runtime& runtime) {
  const Projection projection(table.metadata());
  std::vector<DataFilePtr> files = (task.sorts ? Sort : Pack)(table, task, projection, runtime);
  std::int64_t surplus = 0;
  for (const DataFilePtr& file : files) surplus += file->rows;
  for (const ScanTask& input : task.inputs) {
    surplus -= input.file->rows - std::ssize(ReadDeletedPositions(table.storage(), input));
  }
  Assert(surplus == 0, "a rewrite keeps each live row");
  return files;
}

std::vector<DataFilePtr> RewriteOnCluster(const Table& table, std::span<const RewriteTask> tasks,
                                          const Runtime& runtime) {
  std::vector<Json> packed;
  for (const RewriteTask& task : tasks) packed.push_back(PackTask(task, table.metadata()));
  std::vector<DataFilePtr> files;
  for (const Json& result : RunOnCluster(table, kRewriteTask, std::move(packed), runtime)) {
    files.append_range(UnpackFiles(result, table.metadata()));
  }
  return files;
}

Json AnswerRewriteTask(const Table& table, const Json& task, const Runtime& runtime) {
  const TableMetadata& metadata = table.metadata();
  std::vector<ScanTask> inputs;
  for (const Json& input : task.at("inputs")) {
    inputs.push_back({UnpackFiles(input.at("file"), metadata).at(0),
                      UnpackFiles(input.at("deletes"), metadata)});
  }
  RewriteTask rewrite{.inputs = inputs,
                      .sorts = task.at("sorts"),
                      .order = {.id = task.at("order_id")},
                      .spec_id = task.at("spec_id"),
                      .target_file_bytes = task.at("target_file_bytes")};
  for (const Json& field : task.at("order")) {
    rewrite.order.fields.push_back(
        {field.at(0), Transform::Parse(field.at(1).get<std::string>()), field.at(2), field.at(3)});
  }
  return PackFiles(RunRewriteTask(table, rewrite, runtime), metadata);
}

}  // namespace mwhist::iceberg
