#pragma once

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <atomic>
#include <bit>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/arrow_status.h"
#include "io/ranged_file.h"
#include "io/storage.h"
#include "support/fault_plan.h"

namespace mwhist::testing {

// Files in memory, which fail as a plan says and forget in a reboot what was not synced.
class MemoryStorage final : public io::Storage {
 public:
  MemoryStorage(FaultPlan& plan, std::function<Timestamp()> now)
      : plan_(plan), now_(std::move(now)) {}

  std::shared_ptr<arrow::io::RandomAccessFile> Open(const std::string& path) override {
    plan_.Take(Step::kRead).ThrowIfFailed();
    const std::scoped_lock lock(mutex_);
    const auto file = files_.find(path);
    if (file == files_.end()) throw Failure(Cause::kNotFound, "cannot open {}: no such file", path);
    const std::shared_ptr<arrow::Buffer> bytes = file->second.bytes;
    // A Parquet file takes dozens of like reads, so only the 1st, 2nd, 4th... are steps.
    const auto reads = std::make_shared<std::atomic<unsigned>>();
    return std::make_shared<io::RangedFile>(
        bytes->size(), [=, this](std::int64_t at, std::int64_t size) -> io::RangedFile::Bytes {
          ARROW_RETURN_NOT_OK(StatusOf(plan_.Take(Step::kRead, std::has_single_bit(++*reads))));
          return arrow::SliceBuffer(bytes, at, size);
        });
  }

  std::shared_ptr<arrow::io::OutputStream> Create(const std::string& path) override {
    Perform(Step::kCreate, [&] {
      const File empty{.bytes = arrow::Buffer::FromString(""), .modified = now_()};
      if (!files_.emplace(path, empty).second) throw Failure("cannot create {}: it exists", path);
    });
    return std::make_shared<Output>(*this, path);
  }

  void Sync() override {
    Perform(Step::kSync, [&] {
      for (auto& [path, file] : files_) file.durable = file.closed;
    });
  }

  void Delete(const std::string& path) override {
    Perform(Step::kDelete, [&] { files_.erase(path); });
  }

  void List(const std::string& folder,
            const std::function<void(const io::StoredFile&)>& visit) override {
    plan_.Take(Step::kRead).ThrowIfFailed();
    const std::string prefix = folder.ends_with('/') ? folder : folder + '/';
    for (const auto& [path, file] : Files()) {
      if (path.starts_with(prefix)) visit({path, file.bytes->size(), file.modified});
    }
  }

  std::vector<std::string> Paths() const {
    std::vector<std::string> paths;
    for (const auto& [path, file] : Files()) paths.push_back(path);
    return paths;
  }

  // Each file that was not synced is lost, cut short or whole, as `random` chooses.
  void LoseUnsyncedWrites(const std::function<std::uint64_t()>& random) {
    const std::scoped_lock lock(mutex_);
    for (auto entry = files_.begin(); entry != files_.end();) {
      File& file = entry->second;
      const std::uint64_t fate = file.durable ? 2 : random() % 3;
      if (fate == 1) {
        file.bytes = arrow::SliceBuffer(file.bytes, 0, random() % (file.bytes->size() + 1));
      }
      file.closed = file.durable = true;
      entry = fate == 0 ? files_.erase(entry) : std::next(entry);
    }
  }

  // Shares the bytes, so it costs little.
  void CopyFrom(const MemoryStorage& other) { files_ = other.Files(); }

 private:
  struct File {
    std::shared_ptr<arrow::Buffer> bytes;
    Timestamp modified;
    bool closed = false;
    bool durable = false;
  };

  static arrow::Status StatusOf(const FaultPlan::Verdict& verdict) {
    if (verdict.error.empty()) return arrow::Status::OK();
    return ToStatus(Failure(Cause::kTransient, "{}", verdict.error));
  }

  class Output final : public arrow::io::OutputStream {
   public:
    Output(MemoryStorage& storage, std::string path) : storage_(storage), path_(std::move(path)) {}
    ~Output() override {
      if (!closed_) Publish();
    }

    using OutputStream::Write;
    arrow::Status Write(const void* data, std::int64_t size) override {
      // A Parquet file takes hundreds of like writes, so only the 1st, 8th, 64th... are steps.
      ++writes_;
      const bool counted = std::has_single_bit(writes_) && std::countr_zero(writes_) % 3 == 0;
      const FaultPlan::Verdict verdict = storage_.plan_.Take(Step::kWrite, counted);
      if (verdict.takes_effect) bytes_.append(static_cast<const char*>(data), size);
      return StatusOf(verdict);
    }

    arrow::Status Close() override {
      if (closed_) return arrow::Status::OK();
      const FaultPlan::Verdict verdict = storage_.plan_.Take(Step::kClose);
      if (!verdict.takes_effect) bytes_.resize(bytes_.size() / 2);
      closed_ = true;
      Publish();
      return StatusOf(verdict);
    }

    arrow::Result<std::int64_t> Tell() const override { return std::ssize(bytes_); }
    bool closed() const override { return closed_; }

   private:
    void Publish() {
      const std::scoped_lock lock(storage_.mutex_);
      const auto file = storage_.files_.find(path_);
      if (file == storage_.files_.end()) return;
      file->second.bytes = arrow::Buffer::FromString(bytes_);
      file->second.closed = closed_;
    }

    MemoryStorage& storage_;
    std::string path_;
    std::string bytes_;
    unsigned writes_ = 0;
    bool closed_ = false;
  };

  void Perform(Step step, const std::function<void()>& effect) {
    const FaultPlan::Verdict verdict = plan_.Take(step);
    const std::scoped_lock lock(mutex_);
    if (verdict.takes_effect) effect();
    verdict.ThrowIfFailed();
  }

  std::map<std::string, File> Files() const {
    const std::scoped_lock lock(mutex_);
    return files_;
  }

  FaultPlan& plan_;
  std::function<Timestamp()> now_;
  mutable std::mutex mutex_;
  std::map<std::string, File> files_;
};

}  // namespace mwhist::testing
