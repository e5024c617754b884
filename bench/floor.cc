// The least that a daily job must do: parse the day's JSON, and write as many Parquet rows as the
// day adds. It checks, sorts, looks up and commits nothing.
//
//   floor EVENTS_FOLDER OUTPUT_FOLDER THREADS

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <mimalloc-new-delete.h>
#include <simdjson.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <functional>
#include <vector>

#include "base/arrow_status.h"
#include "base/parallel.h"
#include "columnar/row_batch.h"
#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/file_writer.h"

namespace mwhist {
namespace {

namespace json = simdjson::ondemand;
using model::Row;
using model::TextList;

constexpr std::size_t kBatchRows = 1024;

double ThreadSeconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

template <typename Visit>
void ForEachField(json::object object, Visit visit) {
  for (json::field field : object) visit(field.escaped_key(), field.value());
}

struct Totals {
  std::atomic<std::int64_t> events = 0;
  std::atomic<std::int64_t> bytes = 0;
  std::atomic<std::int64_t> rows = 0;
  std::atomic<double> seconds = 0;  // Of CPU, as is the next.
  std::atomic<double> write_seconds = 0;
};

class Worker {
 public:
  Worker(const std::filesystem::path& output, Totals& totals)
      : totals_(&totals),
        // Larger dictionaries only cost time on the columns of mostly distinct values.
        writer_(*storage_, {output}, iceberg::FromArrow(*columnar::HistorySchema()),
                {.row_group_bytes = 8 << 20, .dictionary_bytes = 1 << 12}) {}

  void Read(const std::filesystem::path& path) {
    const auto file = Unwrap(arrow::io::MemoryMappedFile::Open(path, arrow::io::FileMode::READ));
    const auto bytes = Unwrap(file->ReadAt(0, Unwrap(file->GetSize())));
    std::int64_t events = 0;
    for (std::string_view rest(*bytes); !rest.empty(); ++events) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      // The parser reads a little past a line's end.
      if (rest.size() >= simdjson::SIMDJSON_PADDING) {
        Parse(line);
      } else {
        Parse(simdjson::padded_string(line));
      }
    }
    totals_->bytes += bytes->size();
    totals_->events += events;
  }

  void Close() {
    Flush();
    const double start = ThreadSeconds();
    writer_.Close();
    totals_->write_seconds += ThreadSeconds() - start;
  }

 private:
  std::string_view Text(json::value value) { return arena_.Keep(value.get_string()); }
  static std::optional<Timestamp> Time(json::value value) {
    return ParseTimestamp(value.get_string());
  }
  TextList List(json::array items) {
    list_.clear();
    for (const std::string_view item : items) TextList::Append(list_, item);
    return TextList(arena_.Keep(list_));
  }

  void ReadActor(json::value user, Row& row) {
    ForEachField(user, [&](std::string_view key, json::value value) {
      if (key == "user_text") row.event_user_text_historical = Text(value);
      if (key == "groups") row.event_user_groups_historical = List(value);
      if (key == "is_temp") row.event_user_is_temporary = value.get_bool();
      if (key == "user_id") row.event_user_id = value.get_int64();
      if (key == "edit_count") row.event_user_revision_count = value.get_int64();
      if (key == "registration_dt") row.event_user_registration_timestamp = Time(value);
      if (key == "user_central_id") row.event_user_central_id = value.get_int64();
    });
  }

  void ReadPage(json::value page, Row& row) {
    ForEachField(page, [&](std::string_view key, json::value value) {
      if (key == "page_id") row.page_id = value.get_int64();
      if (key == "page_title") row.page_title_historical = Text(value);
      if (key == "namespace_id") row.page_namespace_historical = value.get_int64();
    });
  }

  void ReadRevision(json::value revision, Row& row) {
    ForEachField(revision, [&](std::string_view key, json::value value) {
      if (key == "rev_id") row.revision_id = value.get_int64();
      if (key == "rev_dt") row.event_timestamp = Time(value);
      if (key == "is_minor_edit") row.revision_minor_edit = value.get_bool();
      if (key == "rev_sha1") row.revision_text_sha1 = Text(value);
      if (key == "rev_size") row.revision_text_bytes = value.get_int64();
      if (key == "rev_parent_id") row.revision_parent_id = value.get_int64();
      if (key == "editor") ReadActor(value, row);
    });
  }

  [[gnu::flatten]] void Parse(std::string_view line) {
    json::document event = parser_.iterate(line, line.size() + simdjson::SIMDJSON_PADDING);
    Row row;
    std::string_view kind;
    std::string_view id;
    ForEachField(event, [&](std::string_view key, json::value value) {
      if (key == "page_change_kind" || key == "user_change_kind") kind = Text(value);
      if (key == "wiki_id" || key == "database") row.wiki_id = Text(value);
      if (key == "page") ReadPage(value, row);
      if (key == "revision") ReadRevision(value, row);
      if (key == "user") ReadActor(value, row);
      if (key == "rev_id") row.revision_id = value.get_int64();
      if (key == "tags") row.revision_tags = List(value);
      if (key == "prior_state" && kind == "edit") {
        row.revision_text_bytes_diff =
            *row.revision_text_bytes - value["revision"]["rev_size"].get_int64();
      }
      if (key == "meta") {
        id = value["id"].get_string();
        row.row_update_dt = Time(value["dt"]);
      }
    });
    if (!kind.empty() && kind != "visibility_change") AddRows(row, kind, id);
    if (rows_.size() >= kBatchRows) Flush();
    if (rows_.empty()) arena_.Clear();
  }

  void AddRows(Row& row, std::string_view kind, std::string_view id) {
    row.source = model::kSourceEvents;
    row.event_type = kind;
    row.row_update_dt = EndOf(DayOf(*row.row_update_dt));
    if (row.page_id && (kind == "create" || kind == "edit" || kind == "move")) {
      row.event_entity = model::kEntityRevision;
      rows_.push_back(row);
    }
    if (kind == "edit") return;
    row.event_entity = row.page_id ? model::kEntityPage : model::kEntityUser;
    row.event_meta_id = arena_.Keep(id);
    row.revision_text_sha1.reset();
    rows_.push_back(row);
    if (row.page_id && kind == "create") rows_.push_back(row);
  }

  [[gnu::noinline]] void Flush() {
    const double start = ThreadSeconds();
    writer_.Write(*columnar::ToBatch(rows_));
    totals_->rows += std::ssize(rows_);
    rows_.clear();
    totals_->write_seconds += ThreadSeconds() - start;
  }

  Totals* totals_;
  json::parser parser_;
  Arena arena_;
  std::string list_;
  std::vector<Row> rows_;
  std::shared_ptr<io::Storage> storage_ = io::MakeLocalStorage();
  iceberg::FileWriter writer_;
};

void Run(const std::filesystem::path& input, const std::filesystem::path& output, int threads) {
  std::vector<std::filesystem::directory_entry> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(input)) {
    if (entry.is_regular_file()) files.push_back(entry);
  }
  std::ranges::sort(files, std::greater(), [](const auto& file) { return file.file_size(); });
  std::filesystem::create_directories(output);

  Totals totals;
  std::atomic<std::size_t> next = 0;
  ParallelFor(threads, threads, [&](std::size_t number) {
    const double start = ThreadSeconds();
    Worker worker(output / fmt::format("{}.parquet", number), totals);
    for (std::size_t i = next++; i < files.size(); i = next++) worker.Read(files[i]);
    worker.Close();
    totals.seconds += ThreadSeconds() - start;
  });
  fmt::println(
      R"({{"events":{},"bytes":{},"rows":{},"parse_cpu_seconds":{},"write_cpu_seconds":{}}})",
      totals.events.load(), totals.bytes.load(), totals.rows.load(),
      totals.seconds - totals.write_seconds, totals.write_seconds.load());
}

}  // namespace
}  // namespace mwhist

int main(int argc, char** argv) {
  if (argc != 4) {
    fmt::println(stderr, "usage: floor EVENTS_FOLDER OUTPUT_FOLDER THREADS");
    return 2;
  }
  try {
    mwhist::Run(argv[1], argv[2], std::stoi(argv[3]));
  } catch (const std::exception& error) {
    fmt::println(stderr, "floor: {}", error.what());
    return 1;
  }
  return 0;
}
