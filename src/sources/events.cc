#include "sources/events.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/parallel.h"
#include "sources/events/event_parser.h"
#include "sources/events/event_table.h"
#include "sources/events/record_framer.h"

namespace mwhist::sources {
namespace {

// Small enough to still be in the core's cache when it is parsed.
constexpr std::size_t kChunkBytes = std::size_t{256} << 10;
// Stored bytes that are worth starting another thread for.
constexpr std::int64_t kBytesPerThread = 32 << 10;

// Some of a file's bytes and the records in them, or one of its row groups.
class Chunk {
 public:
  // Room for `size` bytes and the parser's padding. Pages that are never read into stay untouched.
  std::span<char> Room(std::size_t size) {
    if (size > capacity_) {
      bytes_ = std::make_unique_for_overwrite<char[]>(size + kRecordPadding);
      capacity_ = size;
    }
    return {bytes_.get(), size};
  }

  FramedRecords framed;
  std::shared_ptr<const EventTable> table;
  int row_group = 0;
  std::int64_t stored_bytes = 0;

 private:
  std::unique_ptr<char[]> bytes_;  // NOLINT(modernize-avoid-c-arrays)
  std::size_t capacity_ = 0;
};

// Hands out one file's records. Threads take turns to unpack and frame, and parse side by side.
class SharedFile {
 public:
  explicit SharedFile(io::InputFile file) : file_(std::move(file)), framer_(file_.name()) {}

  std::string name() const { return file_.name(); }

  // Returns false once the file is used up, or has failed on another thread.
  bool Next(Chunk& chunk) {
    chunk.framed.records.clear();
    chunk.framed.joined.clear();
    chunk.table.reset();
    const std::scoped_lock lock(mutex_);
    if (finished_) return false;
    finished_ = true;  // Stays so if anything below throws.
    if (!stream_ && !table_ && IsParquet(file_)) table_ = std::make_shared<EventTable>(file_);
    const bool at_end = table_ ? ReadRows(chunk) : ReadText(chunk);
    const std::int64_t position =
        table_ ? file_.size * row_groups_taken_ / std::max(table_->row_groups(), 1)
               : stream_->stored_bytes_read();
    chunk.stored_bytes = position - std::exchange(reported_, position);
    if (at_end) {
      stream_.reset();
      table_.reset();
      unframed_.shrink_to_fit();
    }
    finished_ = at_end;
    return true;
  }

 private:
  // Both return whether the file is used up.
  bool ReadRows(Chunk& chunk) {
    if (row_groups_taken_ == table_->row_groups()) return true;
    chunk.table = table_;
    chunk.row_group = row_groups_taken_++;
    return false;
  }

  bool ReadText(Chunk& chunk) {
    const bool at_start = !stream_;
    if (at_start) stream_.emplace(file_);
    // Doubling keeps the work on a long record linear.
    const std::span<char> room = chunk.Room(std::max(kChunkBytes, 2 * unframed_.size()));
    const std::size_t kept = unframed_.copy(room.data(), room.size());
    const std::string_view text(room.data(), kept + stream_->Read(room.subspan(kept)));
    const bool at_end = text.size() < room.size();
    if (at_start) io::RequireText(name(), text);
    unframed_ = text.substr(framer_.Split(text, at_end, chunk.framed));
    return at_end;
  }

  io::InputFile file_;
  std::mutex mutex_;
  std::optional<io::InputStream> stream_;
  std::shared_ptr<const EventTable> table_;
  int row_groups_taken_ = 0;
  RecordFramer framer_;
  std::string unframed_;
  std::int64_t reported_ = 0;
  bool finished_ = false;
};

class EventReader {
 public:
  EventReader(const std::vector<io::InputFile>& files, const EventSink& sink,
              const Runtime& runtime)
      : files_(files.begin(), files.end()),
        sink_(sink),
        reporter_(*runtime.reporter),
        now_(runtime.now()) {}

  EventCounts Read(int threads) {
    std::vector<Worker> workers(threads);
    for (int i = 0; i < threads; ++i) workers[i].index = i;
    ShareFiles(threads, files_.size(),
               [&](int i, std::size_t file) { return ReadChunk(file, workers[i]); });
    for (const Worker& worker : workers) {
      for (const model::Stream stream : model::kStreams)
        counts_.events[stream] += worker.counts.events[stream];
      counts_.canaries += worker.counts.canaries;
      counts_.unrelated += worker.counts.unrelated;
    }
    return counts_;
  }

 private:
  struct alignas(64) Worker {
    int index = 0;
    Chunk chunk;
    EventParser parser;
    EventCounts counts;
  };

  bool ReadChunk(std::size_t index, Worker& worker) {
    SharedFile& file = files_[index];
    if (sink_.turn_to) sink_.turn_to(worker.index, index);
    if (!file.Next(worker.chunk)) return false;
    for (const Record& record : worker.chunk.framed.records) Take(record, file, worker);
    if (const std::shared_ptr<const EventTable>& table = worker.chunk.table) {
      table->Read(worker.chunk.row_group, now_,
                  [&](const auto& parsed, std::string_view json, std::int64_t row) {
                    Deliver(parsed, {json, row}, file, worker);
                  });
    }
    reporter_.Advance(worker.chunk.stored_bytes);
    return true;
  }

  void Take(const Record& record, const SharedFile& file, Worker& worker) {
    if (record.kind == Record::Kind::kErrorFrame) {
      reporter_.Warn(
          fmt::format("{}:{}: the stream reported an error, so events may be missing: {:?}",
                      file.name(), record.line, record.text.substr(0, 200)));
      return;
    }
    const ParsedRecord& parsed = worker.parser.Parse(record.text, now_, /*is_padded=*/true);
    if (parsed.verdict != Verdict::kMalformed || record.kind == Record::Kind::kPlain) {
      Deliver(parsed, record, file, worker);
    } else if (record.kind == Record::Kind::kUnscannedLine) {
      for (const Record& part : RecordFramer::SplitLine(record)) Take(part, file, worker);
    } else {
      reporter_.Warn(
          fmt::format("{}:{}: the capture was cut off within this event, which is left out",
                      file.name(), record.line));
    }
  }

  void Deliver(const ParsedRecord& parsed, const Record& record, const SharedFile& file,
               Worker& worker) {
    if (parsed.is_reject()) {
      const std::scoped_lock lock(mutex_);
      ++counts_.rejects;
      return sink_.reject({file.name(), record.line, parsed.reason, std::string(record.text)});
    }
    ++(parsed.verdict == Verdict::kEvent    ? worker.counts.events[parsed.event.stream()]
       : parsed.verdict == Verdict::kCanary ? worker.counts.canaries
                                            : worker.counts.unrelated);
    sink_.record(worker.index, parsed);
  }

  std::deque<SharedFile> files_;
  const EventSink& sink_;
  Reporter& reporter_;
  Timestamp now_;
  std::mutex mutex_;
  EventCounts counts_;
};

}  // namespace

EventCounts ReadEvents(const std::vector<io::InputFile>& files, const EventSink& sink,
                       const Runtime& runtime) {
  std::int64_t bytes = 0;
  for (const io::InputFile& file : files) bytes += file.size;
  const bool has_pipe = std::ranges::any_of(files, &io::InputFile::is_pipe);
  runtime.reporter->Stage("Reading events", has_pipe ? 0 : bytes);

  const std::int64_t useful = has_pipe ? runtime.threads : 1 + (bytes / kBytesPerThread);
  const auto workers = static_cast<int>(std::min<std::int64_t>(runtime.threads, useful));
  return EventReader(files, sink, runtime).Read(workers);
}

}  // namespace mwhist::sources
