#include "migrate/audit.h"

#include <arrow/record_batch.h>
#include <xxhash.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/arrow_status.h"
#include "base/parallel.h"
#include "iceberg/actions/row_removal.h"
#include "iceberg/parquet/file_reader.h"
#include "iceberg/parquet/sort/row_codec.h"
#include "iceberg/table/scan.h"

namespace mwhist::migrate {
namespace {

// Long enough that no two different rows of a table share one by chance.
using Hash = std::pair<std::uint64_t, std::uint64_t>;

std::vector<Hash> HashRows(const arrow::RecordBatch& batch) {
  const iceberg::SortOrder unsorted;
  const iceberg::sort::RowPacker packer(batch, {}, unsorted);
  iceberg::ByteBuffer packed;
  std::vector<Hash> hashes;
  hashes.reserve(batch.num_rows());
  for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
    packed.Clear();
    packer.Append(row, packed);
    const XXH128_hash_t hash = XXH3_128bits(packed.data(), packed.size());
    hashes.emplace_back(hash.low64, hash.high64);
  }
  return hashes;
}

Digest DigestOf(const std::vector<Hash>& hashes) {
  Digest digest{std::ssize(hashes)};
  for (const Hash& hash : hashes) digest.hash_sum += hash.first;
  return digest;
}

// Sorts the hashes, and returns how many repeats it dropped.
std::int64_t DropRepeats(std::vector<Hash>& hashes) {
  std::ranges::sort(hashes);
  const std::int64_t repeats = std::ssize(std::ranges::unique(hashes));
  hashes.resize(hashes.size() - repeats);
  return repeats;
}

}  // namespace

Digest Digest::Of(const arrow::RecordBatch& batch) { return DigestOf(HashRows(batch)); }

Digest& Digest::operator+=(const Digest& other) {
  rows += other.rows;
  hash_sum += other.hash_sum;
  return *this;
}

ReadBack ReadFilesBack(const iceberg::Table& table, const std::vector<iceberg::DataFilePtr>& files,
                       const std::vector<int>& key_columns, const Runtime& runtime) {
  std::int64_t rows = 0;
  for (const iceberg::DataFilePtr& file : files) rows += file->rows;
  // A pass takes the rows of some hashes: half as many as fit, as their number varies.
  const std::int64_t room =
      std::max<std::int64_t>(runtime.memory_limit / 2 / sizeof(Hash), 1 << 16);
  const std::uint64_t passes = rows / (room / 2) + 1;
  const iceberg::Projection projection(table.metadata().schema());
  ReadBack result;
  std::mutex mutex;
  std::vector<Hash> kept;
  kept.reserve(std::min(rows, room));
  for (std::uint64_t pass = 0; pass < passes; ++pass) {
    ParallelFor(runtime.threads, files.size(), [&](std::size_t i) {
      iceberg::FileReader reader(table.storage(), {files[i]}, projection);
      while (const auto batch = reader.Next()) {
        ThrowIfStopRequested();
        std::vector<Hash> hashes = HashRows(*batch->rows);
        const Digest digest = pass == 0 ? DigestOf(hashes) : Digest();
        runtime.reporter->Advance(digest.rows);
        if (!key_columns.empty())
          hashes = HashRows(*Unwrap(batch->rows->SelectColumns(key_columns)));
        std::erase_if(hashes, [&](const Hash& hash) { return hash.second % passes != pass; });
        const std::scoped_lock lock(mutex);
        result.digest += digest;
        if (std::ssize(kept) + std::ssize(hashes) > room) result.duplicates += DropRepeats(kept);
        kept.insert(kept.end(), hashes.begin(), hashes.end());
      }
    });
    result.duplicates += DropRepeats(kept);
    kept.clear();
  }
  return result;
}

std::map<std::vector<iceberg::Value>, std::int64_t> CountByKey(const iceberg::Table& table,
                                                               const std::vector<int>& field_ids,
                                                               const iceberg::Filter& filter,
                                                               const Runtime& runtime) {
  const auto tasks = iceberg::Scan(table, table.metadata().HeadId(), filter, runtime.threads);
  std::map<std::vector<iceberg::Value>, std::int64_t> counts;
  std::mutex mutex;
  RunStage("Counting rows", tasks, runtime, [&](const iceberg::ScanTask& task) {
    iceberg::ForEachRun(table, task, field_ids, [&](const auto& key, std::int64_t rows) {
      const std::scoped_lock lock(mutex);
      counts[key] += rows;
    });
  });
  return counts;
}

}  // namespace mwhist::migrate
