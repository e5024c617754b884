#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/json/options.h>
#include <arrow/json/reader.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <parquet/arrow/writer.h>

#include <algorithm>
#include <mutex>

#include "base/arrow_status.h"
#include "base/parallel.h"
#include "simulate/event_json.h"
#include "simulate/files.h"
#include "simulate/hive_schema.h"
#include "simulate/planner.h"

namespace mwhist::simulate {
namespace {

using model::Stream;

constexpr std::size_t kChunkBytes = 1 << 20;

std::filesystem::path PathOf(EventFormat format, Stream stream, Seconds start) {
  const Day day{std::chrono::days(start / 86'400)};
  const Seconds hour = start / 3600 % 24;
  if (format == EventFormat::kJson) {
    return fmt::format("{}/{}/{:02}.jsonl", FormatDay(day), kTopics[stream], hour);
  }
  std::string table(kTopics[stream]);
  std::ranges::replace_if(table, [](char letter) { return letter == '.' || letter == '-'; }, '_');
  const std::chrono::year_month_day date(day);
  return fmt::format("{}/datacenter=eqiad/year={}/month={}/day={}/hour={}/part-00000.parquet",
                     table, static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()), hour);
}

// Takes JSON lines. Parquet is made from them, as Wikimedia makes its Hive tables.
class EventFile {
 public:
  EventFile(std::string path, EventFormat format, Stream stream)
      : path_(std::move(path)), file_(CreateFile(path_)) {
    if (format == EventFormat::kJson) return;
    parsing_.explicit_schema = EventSchema(stream);
    parsing_.unexpected_field_behavior = arrow::json::UnexpectedFieldBehavior::Error;
    hive_schema_ =
        Unwrap(parsing_.explicit_schema->SetField(0, arrow::field("_schema", arrow::utf8())));
    const auto properties =
        parquet::WriterProperties::Builder().compression(parquet::Compression::SNAPPY)->build();
    parquet_ = Unwrap(parquet::arrow::FileWriter::Open(*hive_schema_, arrow::default_memory_pool(),
                                                       file_, properties),
                      path_);
  }

  void Write(std::string_view lines) {
    if (parquet_ == nullptr) {
      Check(file_->Write(lines), path_);
      return;
    }
    const auto batch =
        Unwrap(arrow::json::ParseOne(parsing_, std::make_shared<arrow::Buffer>(lines)), path_);
    Check(parquet_->WriteRecordBatch(
              *arrow::RecordBatch::Make(hive_schema_, batch->num_rows(), batch->columns())),
          path_);
  }

  void Close() {
    if (parquet_ != nullptr) Check(parquet_->Close(), path_);
    Check(file_->Close(), path_);
  }

 private:
  std::string path_;
  std::shared_ptr<arrow::io::OutputStream> file_;
  arrow::json::ParseOptions parsing_;
  std::shared_ptr<arrow::Schema> hive_schema_;
  std::unique_ptr<parquet::arrow::FileWriter> parquet_;
};

}  // namespace

model::PerStream<std::int64_t> WriteEvents(const Scenario& scenario, std::span<const Wiki> wikis,
                                           EventFormat format, const std::filesystem::path& folder,
                                           const Runtime& runtime) {
  const std::int64_t hours = scenario.days * std::int64_t{24};
  runtime.reporter->Stage("Writing the events", hours);
  Planner planner(scenario, wikis);
  model::PerStream<std::int64_t> counts;
  std::mutex mutex;
  // Hours are planned one at a time and in order, whichever thread then writes each.
  ParallelFor(runtime.threads, hours, [&](std::size_t /*task*/) {
    std::unique_lock lock(mutex);
    const Hour hour = planner.NextHour();
    counts[Stream::kPageChange] += std::ssize(hour.page_changes);
    counts[Stream::kTags] += std::ssize(hour.tags);
    counts[Stream::kVisibility] += std::ssize(hour.visibility);
    counts[Stream::kUserChange] += std::ssize(hour.user_changes);
    lock.unlock();

    std::string lines;
    const auto write = [&](Stream stream, const auto& events, auto append) {
      const std::filesystem::path path = folder / PathOf(format, stream, hour.start);
      // Hive's tables have a folder for a quiet hour too.
      if (format == EventFormat::kParquet) std::filesystem::create_directories(path.parent_path());
      if (events.empty()) return;
      EventFile file(path, format, stream);
      for (const auto& event : events) {
        append(lines, event);
        if (lines.size() < kChunkBytes && &event != &events.back()) continue;
        file.Write(lines);
        lines.clear();
      }
      file.Close();
    };
    write(Stream::kPageChange, hour.page_changes, AppendPageChange);
    write(Stream::kTags, hour.tags, AppendTagsChange);
    write(Stream::kVisibility, hour.visibility, AppendVisibilityChange);
    write(Stream::kUserChange, hour.user_changes, AppendUserChange);
    runtime.reporter->Advance(1);
  });
  return counts;
}

}  // namespace mwhist::simulate
