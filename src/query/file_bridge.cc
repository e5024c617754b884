#include "query/file_bridge.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <parquet/metadata.h>

#include <httplib.h>

#include <deque>
#include <map>
#include <mutex>
#include <ranges>
#include <thread>

#include "base/arrow_status.h"
#include "base/installation.h"
#include "base/runtime.h"
#include "iceberg/parquet/page_checksums.h"
#include "iceberg/parquet/parquet_scanner.h"
#include "io/uri.h"
#include "query/text.h"

namespace mwhist::query {
namespace {

constexpr std::size_t kFilesKeptOpen = 64;
constexpr std::size_t kThreads = 16;
// Verifying such a file whole takes no longer than a request on loopback.
constexpr std::int64_t kSmallFileBytes = 256 << 10;

using iceberg::ColumnChunk;

}  // namespace

class FileBridge::Server {
 public:
  explicit Server(io::Storage& storage) : storage_(storage) {
    http_.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
    // A kept connection would hold a thread, and DuckDB keeps one for each file that it has open.
    http_.set_keep_alive_max_count(1);
    http_.Get("/:name", [this](const httplib::Request& request, httplib::Response& response) {
      Answer(request, response);
    });
    port_ = http_.bind_to_any_port("127.0.0.1");
    if (port_ < 0) throw Failure("cannot listen on loopback, to hand the table's files to DuckDB");
    listener_ = std::jthread([this] { http_.listen_after_bind(); });
    http_.wait_until_ready();
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { http_.stop(); }

  std::string Add(const std::string& path, std::int64_t bytes, std::vector<ColumnChunk> chunks) {
    const std::scoped_lock lock(mutex_);
    const std::string name = fmt::format("{}-{}.parquet", secret_, files_.size());
    files_[name] = {path, bytes, std::move(chunks)};
    return fmt::format("http://127.0.0.1:{}/{}", port_, name);
  }

  void RethrowFailure() const {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct File {
    std::string path;
    std::int64_t bytes = 0;
    std::vector<ColumnChunk> unverified;
    std::shared_ptr<arrow::io::RandomAccessFile> open;
  };

  File* Find(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    const auto found = files_.find(name);
    return found == files_.end() ? nullptr : &found->second;
  }

  // It reads before it answers, since DuckDB does not survive a body that is cut short.
  void Answer(const httplib::Request& request, httplib::Response& response) {
    File* const file = Find(request.path_params.at("name"));
    const auto [first, last] = request.ranges.empty() ? httplib::Range(0, -1) : request.ranges[0];
    if (file == nullptr || request.ranges.size() > 1 || first < 0 || first >= file->bytes) {
      response.status = httplib::StatusCode::NotFound_404;
      return;
    }
    const std::int64_t end = last < 0 ? file->bytes : std::min(last + 1, file->bytes);
    std::shared_ptr<arrow::Buffer> bytes;
    try {
      if (request.method == "GET") bytes = ReadVerified(*file, first, end);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
      response.status = httplib::StatusCode::BadGateway_502;
      return;
    }
    // Given no date, DuckDB 1.5.1 at times fails with a timestamp overflow. No file ever changes.
    response.set_header("Last-Modified", "Sat, 01 Jan 2000 00:00:00 GMT");
    response.set_content_provider(
        file->bytes, "application/octet-stream",
        [bytes, first](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
          return sink.write(bytes->data_as<char>() + (offset - first), length);
        });
  }

  // Reads on to the ends of the chunks that the range cuts, if those are yet to be verified.
  std::shared_ptr<arrow::Buffer> ReadVerified(File& file, std::int64_t first, std::int64_t end) {
    const auto overlaps = [&](const ColumnChunk& chunk) {
      return chunk.offset < end && chunk.offset + chunk.bytes > first;
    };
    std::unique_lock lock(mutex_);
    const auto chunks =
        std::ranges::to<std::vector>(file.unverified | std::views::filter(overlaps));
    lock.unlock();
    std::int64_t from = first;
    std::int64_t until = end;
    for (const ColumnChunk& chunk : chunks) {
      from = std::min(from, chunk.offset);
      until = std::max(until, chunk.offset + chunk.bytes);
    }
    const auto bytes =
        Unwrap(Opened(file)->ReadAt(from, until - from, /*allow_short_read=*/false), file.path);
    for (const ColumnChunk& chunk : chunks) {
      VerifyPages(chunk, arrow::SliceBuffer(bytes, chunk.offset - from, chunk.bytes), file.path);
    }
    lock.lock();
    std::erase_if(file.unverified, overlaps);
    return arrow::SliceBuffer(bytes, first - from, end - first);
  }

  std::shared_ptr<arrow::io::RandomAccessFile> Opened(File& file) {
    std::unique_lock lock(mutex_);
    if (file.open) return file.open;
    lock.unlock();
    auto opened = storage_.Open(file.path);
    lock.lock();
    if (kept_open_.size() == kFilesKeptOpen) {
      kept_open_.front()->open.reset();
      kept_open_.pop_front();
    }
    kept_open_.push_back(&file);
    return file.open = std::move(opened);
  }

  io::Storage& storage_;
  std::string secret_ = Runtime().NewUuid();
  mutable std::mutex mutex_;
  std::map<std::string, File> files_;
  std::deque<File*> kept_open_;
  std::exception_ptr failure_;
  httplib::Server http_;
  int port_ = 0;
  std::jthread listener_;
};

FileBridge::FileBridge(io::Storage& storage, bool verifies_headers)
    : storage_(storage), verifies_headers_(verifies_headers) {}
FileBridge::~FileBridge() = default;

FileBridge::Offered FileBridge::Offer(const iceberg::DataFile& file) {
  const auto input = OpenParquet(storage_, file);
  const std::int64_t size = Unwrap(input->GetSize(), file.path);
  const iceberg::ParquetFooter footer = iceberg::ReadFooterOf(*input, file);
  const std::string place = storage_.Resolve(file.path);
  const bool is_local = !io::IsRemote(place);
  const bool is_small = size <= kSmallFileBytes;
  std::vector<ColumnChunk> chunks;
  if (!is_local || is_small || verifies_headers_ || !HasFrameChecksums(footer)) {
    chunks = ChecksummedChunks(*input, footer, file.path);
  }
  if (is_local && is_small) {
    const auto bytes = Unwrap(input->ReadAt(0, size, /*allow_short_read=*/false), file.path);
    for (const ColumnChunk& chunk : std::exchange(chunks, {})) {
      VerifyPages(chunk, arrow::SliceBuffer(bytes, chunk.offset, chunk.bytes), file.path);
    }
  }
  if (is_local && chunks.empty()) return {io::LocalPath(place), footer.metadata};
  if (!is_local) has_remote_files_ = true;
  std::call_once(started_, [&] { server_ = std::make_unique<Server>(storage_); });
  return {server_->Add(file.path, size, std::move(chunks)), footer.metadata};
}

std::string FileBridge::Setup() const {
  // The system caches local files already, and small pages are better read a column at a time.
  std::string setup = has_remote_files_ ? ""
                                        : "SET enable_external_file_cache = false;\n"
                                          "SET prefetch_all_parquet_files = true;\n";
  if (!server_) return setup;
  // Our own reads have been retried already.
  return setup + fmt::format(
                     "LOAD {};\n"
                     "SET http_proxy = '';\n"
                     "SET http_retries = 0;\n"
                     "SET http_timeout = 600;\n",
                     SqlString(InstalledFile(MWHIST_HTTPFS_IN_PREFIX, MWHIST_HTTPFS).string()));
}

void FileBridge::RethrowFailure() const {
  if (server_) server_->RethrowFailure();
}

}  // namespace mwhist::query
