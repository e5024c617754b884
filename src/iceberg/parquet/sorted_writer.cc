#include "iceberg/parquet/sorted_writer.h"

#include <arrow/record_batch.h>
#include <xxhash.h>

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/parallel.h"
#include "base/scratch_file.h"
#include "base/text.h"
#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/sort/row_codec.h"
#include "iceberg/parquet/sort/run.h"

namespace mwhist::iceberg {
namespace {

using sort::PackedRow;

// Rows are packed, and later unpacked, in steps that fit a core's cache.
constexpr std::size_t kStepBytes = 4 << 20;
constexpr std::size_t kUsualRowBytes = 256;
constexpr std::int64_t kMergedBatchRows = 4096;
// One thread writes this many target sizes of packed rows at a go: about three files.
constexpr std::int64_t kTargetsPerRange = 8;
constexpr std::int64_t kSamplesPerRange = 256;
constexpr std::int64_t kPieceOverhead = 256;
constexpr std::int64_t kMostRunBytes = 128 << 20;
constexpr std::int64_t kLeastRowGroupBytes = 16 << 20;
// What the program, the readers that feed the writer and the allocator's slack take.
constexpr std::int64_t kBesideWriter = 176 << 20;

std::int64_t DefaultBudget(std::int64_t limit) {
  return std::clamp(limit - kBesideWriter, limit / 4, limit / 2);
}

// How the memory budget is spent. Half, or a fixed amount for each thread if that is less, goes
// first to the runs being sorted, and then to the frames being merged and the row groups being
// written. The rest holds rows that wait.
struct Limits {
  Limits(std::int64_t budget, int threads, const WriterOptions& layout)
      : waiting_bytes(
            std::max(budget / 2,
                     budget - (threads * std::max(2 * kMostRunBytes, 3 * layout.row_group_bytes)))),
        run_bytes(std::min<std::int64_t>(budget / 4 / threads, kMostRunBytes)),
        frame_bytes(std::clamp<std::int64_t>(run_bytes / 256, 4 << 10, 128 << 10)),
        merged_runs(std::max<std::int64_t>(run_bytes / 2 / frame_bytes, 4)),
        writers(static_cast<int>(
            std::clamp<std::int64_t>(budget / 3 / layout.row_group_bytes, 1, threads))) {}

  std::int64_t waiting_bytes;
  std::int64_t run_bytes;
  std::int64_t frame_bytes;
  std::int64_t merged_runs;
  int writers;
};

std::int64_t MemoryOf(const ByteBuffer& piece) { return std::ssize(piece) + kPieceOverhead; }

// The rows of one partition.
struct Bucket {
  Partition partition;
  std::vector<ByteBuffer> pieces;  // Not yet sorted.
  std::int64_t waiting_bytes = 0;
  std::vector<sort::Run> runs;
  std::vector<ByteBuffer> sorted_pieces;  // Those that runs point into.
  // Bodies of rows chosen by their hash, and so whatever the order of arrival.
  std::vector<std::string> samples;

  std::vector<ByteBuffer> TakePieces(std::int64_t most_bytes) {
    std::vector<ByteBuffer> taken;
    const std::int64_t floor = std::max<std::int64_t>(waiting_bytes - most_bytes, 0);
    while (!pieces.empty() && (taken.empty() || waiting_bytes > floor)) {
      waiting_bytes -= MemoryOf(pieces.back());
      taken.push_back(std::move(pieces.back()));
      pieces.pop_back();
    }
    return taken;
  }
};

// One step's rows of one partition.
struct Share {
  Partition partition;
  std::vector<std::size_t> starts;  // Within the step's packed rows.
  std::size_t bytes = 0;
  ByteBuffer piece;
  std::vector<std::string> samples;
};

using Shares = std::unordered_map<std::string, Share, TextHash, std::equal_to<>>;

// What one thread writes.
struct WriteTask {
  const Bucket* bucket = nullptr;
  sort::BodyRange range;
  std::int64_t rows = 0;
  std::vector<DataFilePtr> files;
};

WriterOptions LayoutOf(const Table& table, const SortedWriterOptions& options,
                       const Runtime& runtime) {
  WriterOptions layout = WriterOptions::From(table.metadata().properties);
  if (options.target_file_bytes > 0) layout.target_file_bytes = options.target_file_bytes;
  // A row group is held whole until it is written.
  layout.row_group_bytes =
      std::min(layout.row_group_bytes,
               std::max(DefaultBudget(runtime.memory_limit) / 2, kLeastRowGroupBytes));
  return layout;
}

}  // namespace

struct SortedWriter::State {
  Table table;
  SortedWriterOptions options;
  const Runtime& runtime;
  const Schema& schema = table.metadata().schema();
  const PartitionSpec& spec =
      table.metadata().spec(options.spec_id.value_or(table.metadata().default_spec_id));
  std::shared_ptr<arrow::Schema> arrow_schema = ToArrow(schema);
  WriterOptions layout = LayoutOf(table, options, runtime);
  Limits limits{options.memory_budget > 0
                    ? options.memory_budget
                    : DefaultBudget(runtime.memory_limit - options.reserved_bytes),
                runtime.threads, layout};

  std::mutex mutex;
  std::map<std::string, Bucket> buckets;  // By the partition's values, as a sort key.
  std::map<std::string, Bucket>::iterator next_to_spill = buckets.end();
  std::int64_t waiting_bytes = 0;
  std::optional<ScratchFile> scratch;

  // Packs rows from `row` on, until a step is full or the batch ends.
  Shares PackStep(const arrow::RecordBatch& batch, std::int64_t& row) const {
    const sort::RowPacker packer(batch, schema, options.order);
    std::vector<sort::TransformedColumn> columns;
    columns.reserve(spec.fields.size());
    for (const PartitionField& field : spec.fields) {
      columns.emplace_back(batch, schema, field.source_id, field.transform);
    }
    Shares shares;
    ByteBuffer packed;
    packed.Extend(std::min<std::size_t>(kStepBytes, kUsualRowBytes * (batch.num_rows() - row)));
    packed.Clear();
    ByteBuffer key;
    Partition partition(columns.size());
    for (; row < batch.num_rows() && packed.size() < kStepBytes; ++row) {
      key.Clear();
      for (std::size_t i = 0; i < columns.size(); ++i) {
        partition[i] = columns[i].At(row);
        sort::AppendKey(partition[i], {}, key);
      }
      const auto found = shares.find(key.view());
      Share& share = found != shares.end() ? found->second : shares[std::string(key.view())];
      if (share.starts.empty()) share.partition = partition;
      share.starts.push_back(packed.size());
      packer.Append(row, packed);
      share.bytes += packed.size() - share.starts.back();
    }
    const std::size_t bytes_per_sample =
        layout.target_file_bytes / kSamplesPerRange * kTargetsPerRange + 1;
    for (auto& [_, share] : shares) {
      char* into = share.piece.Extend(share.bytes);
      for (const std::size_t start : share.starts) {
        const PackedRow packed_row(packed.data() + start);
        const std::string_view body = packed_row.body();
        into = std::ranges::copy(packed_row.whole(), into).out;
        if (XXH3_64bits(body.begin(), body.size()) % bytes_per_sample < body.size()) {
          share.samples.emplace_back(body);
        }
      }
    }
    return shares;
  }

  void Keep(Shares shares) {
    const std::scoped_lock lock(mutex);
    for (auto& [key, share] : shares) {
      Bucket& bucket = buckets.try_emplace(key, std::move(share.partition)).first->second;
      bucket.waiting_bytes += MemoryOf(share.piece);
      waiting_bytes += MemoryOf(share.piece);
      bucket.pieces.push_back(std::move(share.piece));
      std::ranges::move(share.samples, std::back_inserter(bucket.samples));
    }
  }

  // Takes the buckets in turn, passing over those smaller than the mean.
  void SpillExcess() {
    std::unique_lock lock(mutex);
    while (waiting_bytes > limits.waiting_bytes) {
      if (next_to_spill == buckets.end()) next_to_spill = buckets.begin();
      Bucket& bucket = (next_to_spill++)->second;
      if (bucket.waiting_bytes * std::ssize(buckets) < waiting_bytes) continue;
      if (!scratch) scratch.emplace(runtime.scratch_dir);
      sort::RunWriter spill(*scratch, limits.frame_bytes);
      waiting_bytes -= bucket.waiting_bytes;
      std::vector<ByteBuffer> pieces = bucket.TakePieces(limits.run_bytes);
      waiting_bytes += bucket.waiting_bytes;
      lock.unlock();
      sort::Run run = SpillRun(sort::SortPieces(pieces), std::move(spill));
      pieces.clear();
      lock.lock();
      bucket.runs.push_back(std::move(run));
    }
  }

  void SortWaitingRows() {
    std::vector<std::pair<Bucket*, std::vector<ByteBuffer>>> tasks;
    const std::int64_t run_bytes = std::min(limits.run_bytes, waiting_bytes / runtime.threads + 1);
    for (auto& [_, bucket] : buckets) {
      while (!bucket.pieces.empty()) tasks.emplace_back(&bucket, bucket.TakePieces(run_bytes));
    }
    ParallelFor(runtime.threads, tasks.size(), [&](std::size_t i) {
      auto& [bucket, pieces] = tasks[i];
      sort::Run run = HoldRun(sort::SortPieces(pieces));
      const std::scoped_lock lock(mutex);
      bucket->runs.push_back(std::move(run));
      std::ranges::move(pieces, std::back_inserter(bucket->sorted_pieces));
    });
  }

  // Merges runs until few enough are left to be read at once.
  void ReduceRuns(std::vector<sort::Run>& runs) {
    while (scratch && std::ssize(runs) > limits.merged_runs) {
      ThrowIfStopRequested();
      const std::int64_t count =
          std::min(limits.merged_runs, std::ssize(runs) - limits.merged_runs + 1);
      sort::RunWriter merged(*scratch, limits.frame_bytes);
      sort::Merger merger({runs.begin(), runs.begin() + count}, {});
      while (const auto row = merger.Next()) merged.Append(*row);
      runs.erase(runs.begin(), runs.begin() + count);
      runs.push_back(std::move(merged).Finish());
    }
  }

  std::vector<WriteTask> PlanWrites() {
    std::vector<Bucket*> all;
    all.reserve(buckets.size());
    for (auto& [_, bucket] : buckets) all.push_back(&bucket);
    ParallelFor(runtime.threads, all.size(), [&](std::size_t i) { ReduceRuns(all[i]->runs); });
    std::vector<WriteTask> tasks;
    for (Bucket* bucket : all) {
      std::vector<std::string>& samples = bucket->samples;
      std::ranges::sort(samples);
      const std::size_t ranges = std::max<std::size_t>(samples.size() / kSamplesPerRange, 1);
      sort::BodyRange range;
      for (std::size_t i = 1; i <= ranges; ++i) {
        range = {range.to.value_or("")};
        if (i < ranges) range.to = samples[i * samples.size() / ranges];
        tasks.push_back({bucket, range, sort::EstimateRows(bucket->runs, range)});
      }
    }
    return tasks;
  }

  void Write(WriteTask& task) const {
    RollingWriter writer(
        table,
        {.spec_id = spec.id,
         .partition = task.bucket->partition,
         .layout = layout,
         .sort_order_id = options.order.id != 0 ? std::optional(options.order.id) : std::nullopt,
         .expected_rows = task.rows,
         .observe = options.observe},
        runtime);
    sort::RowUnpacker batch(arrow_schema);
    std::size_t bytes = 0;
    const auto write_batch = [&] {
      ThrowIfStopRequested();
      runtime.reporter->Advance(batch.rows());
      writer.Write(batch.Finish());
      bytes = 0;
    };
    sort::Merger merger(task.bucket->runs, task.range);
    while (const auto row = merger.Next()) {
      batch.Append(*row);
      bytes += row->body().size();
      if (batch.rows() == kMergedBatchRows || bytes >= kStepBytes) write_batch();
    }
    write_batch();
    task.files = writer.Finish();
  }
};

SortedWriter::SortedWriter(Table table, SortedWriterOptions options, const Runtime& runtime)
    : state_(std::make_unique<State>(std::move(table), std::move(options), runtime)) {}

SortedWriter::~SortedWriter() = default;

void SortedWriter::Add(const arrow::RecordBatch& batch) {
  const auto rows = Conform(batch, state_->arrow_schema);
  for (std::int64_t row = 0; row < rows->num_rows();) {
    state_->Keep(state_->PackStep(*rows, row));
    state_->SpillExcess();
  }
}

std::vector<DataFilePtr> SortedWriter::Finish() {
  State& state = *state_;
  state.SortWaitingRows();
  std::vector<WriteTask> tasks = state.PlanWrites();
  std::vector<WriteTask*> longest_first;
  longest_first.reserve(tasks.size());
  for (WriteTask& task : tasks) longest_first.push_back(&task);
  std::ranges::stable_sort(longest_first, std::greater(), &WriteTask::rows);
  io::UncommittedFiles unfinished(state.table.storage());
  ParallelFor(state.limits.writers, tasks.size(), [&](std::size_t i) {
    state.Write(*longest_first[i]);
    for (const DataFilePtr& file : longest_first[i]->files) unfinished.Add(file->path);
  });
  unfinished.set_kept(true);
  std::vector<DataFilePtr> files;
  for (WriteTask& task : tasks) std::ranges::move(task.files, std::back_inserter(files));
  state.buckets.clear();
  state.next_to_spill = state.buckets.end();
  state.scratch.reset();
  return files;
}

}  // namespace mwhist::iceberg
