#include "iceberg/parquet/rolling_writer.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <cmath>
#include <utility>

namespace mwhist::iceberg {
namespace {

// Shares of the target size: what files are planned at, and what none should pass. The gap lets the
// last file take up the errors of the plan.
constexpr double kPlannedShare = 0.92;
constexpr double kGreatestShare = 0.97;
// A file this full is not worth another row group.
constexpr double kFullEnough = 0.96;
// A file is measured at least this often on its way to the target.
constexpr std::int64_t kStepsPerFile = 32;

}  // namespace

std::int64_t ExpectedFiles(std::int64_t bytes, std::int64_t target_file_bytes) {
  const double targets = static_cast<double>(bytes) / static_cast<double>(target_file_bytes);
  return targets <= kGreatestShare ? 1
                                   : static_cast<std::int64_t>(std::ceil(targets / kPlannedShare));
}

RollingWriter::RollingWriter(const Table& table, Options options, const Runtime& runtime)
    : table_(table), options_(std::move(options)), runtime_(runtime) {}

void RollingWriter::Write(const std::shared_ptr<arrow::RecordBatch>& batch) {
  const std::int64_t bytes = arrow::util::TotalBufferSize(*batch);
  const std::int64_t parts = bytes * kStepsPerFile / options_.layout.target_file_bytes + 1;
  const std::int64_t step = (batch->num_rows() + parts - 1) / parts;
  for (std::int64_t first = 0; first < batch->num_rows(); first += step) {
    WritePart(parts == 1 ? batch : batch->Slice(first, step));
  }
}

void RollingWriter::WritePart(const std::shared_ptr<arrow::RecordBatch>& batch) {
  if (!file_) {
    const TableMetadata& metadata = table_.metadata();
    const PartitionSpec& spec = metadata.spec(options_.spec_id.value_or(metadata.default_spec_id));
    path_ = table_.NewDataPath(spec, options_.partition, runtime_);
    const NewFile file{path_, spec.id, options_.partition, options_.sort_order_id};
    file_ =
        std::make_unique<FileWriter>(table_.storage(), file, metadata.schema(), options_.layout);
  }
  file_->Write(*batch);
  if (options_.observe) options_.observe(path_, batch);
  rows_in_file_ += batch->num_rows();
  if (Fullness() < 1) return;
  file_->EndRowGroup();
  if (Fullness() >= kFullEnough) CloseFile();
}

double RollingWriter::Fullness() const {
  const std::int64_t target = options_.layout.target_file_bytes;
  const auto bytes = static_cast<double>(file_->EstimatedBytes());
  const double all_bytes = bytes * static_cast<double>(options_.expected_rows - rows_closed_) /
                           static_cast<double>(rows_in_file_);
  const std::int64_t files = ExpectedFiles(static_cast<std::int64_t>(all_bytes), target);
  return bytes / (files == 1 ? kGreatestShare * static_cast<double>(target)
                             : all_bytes / static_cast<double>(files));
}

void RollingWriter::CloseFile() {
  closed_.push_back(std::make_shared<const DataFile>(file_->Close()));
  unfinished_.Add(path_);
  file_.reset();
  rows_closed_ += std::exchange(rows_in_file_, 0);
}

std::vector<DataFilePtr> RollingWriter::Finish() {
  if (file_) CloseFile();
  unfinished_.set_kept(true);
  return std::exchange(closed_, {});
}

}  // namespace mwhist::iceberg
