#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <vector>

#include "base/parallel.h"
#include "columnar/row_batch.h"
#include "sources/baseline/dump_file.h"
#include "sources/baseline/file_names.h"
#include "sources/baseline/projection.h"
#include "sources/baseline/readers.h"

namespace mwhist::sources {
namespace {

constexpr std::size_t kDumpBatchRows = 4096;

class DumpReading {
 public:
  DumpReading(std::span<const io::InputFile> files, Month month, const TakeBatch& take,
              Reporter& reporter)
      : files_(files), month_(month), take_(&take), reporter_(&reporter) {
    for (const io::InputFile& file : files) dumps_.emplace_back(file);
  }

  // Threads finish the lines they hold, so it throws a file's first bad line however they are
  // timed.
  void Run(std::span<Tally> tallies) {
    std::vector<Worker> workers(tallies.size());
    ShareFiles(static_cast<int>(tallies.size()), files_.size(), [&](int i, std::size_t file) {
      return !stopped_ && ReadStretch(file, tallies[i], workers[i]);
    });
    if (bad_line_) throw BadLine(bad_line_->second);
  }

 private:
  struct Worker {
    std::size_t file = 0;
    std::vector<model::Row> rows;
    std::vector<model::PresentDay> present;
  };

  bool ReadStretch(std::size_t file, Tally& tally, Worker& worker) {
    // The layout of the file before may have had more columns.
    if (worker.file != file) worker = {file};
    try {
      std::optional<DumpRows> stretch = dumps_[file].Next();
      if (!stretch) return false;
      Deliver(*stretch, files_[file], tally, worker);
      reporter_->Advance(stretch->stored_bytes());
    } catch (const BadLine& error) {
      stopped_ = true;
      const std::scoped_lock lock(mutex_);
      if (!bad_line_ || std::pair(file, error.number()) <
                            std::pair(bad_line_->first, bad_line_->second.number())) {
        bad_line_.emplace(file, error);
      }
    }
    return true;
  }

  void Deliver(DumpRows& stretch, const io::InputFile& file, Tally& tally, Worker& worker) {
    auto& [_, rows, present] = worker;
    for (bool more = true; more;) {
      Arena arena;
      std::size_t count = 0;
      while (count < kDumpBatchRows) {
        if (count == rows.size()) rows.push_back(BlankBaselineRow(month_));
        present.resize(rows.size());
        model::Row& row = rows[count];
        more = stretch.Next(row, arena, &present[count]);
        if (!more) break;
        if (!row.page_title_historical && row.page_namespace_historical &&
            stretch.parser().dialect().is_resaved()) {
          WarnOfLostTitle(file, row);
        }
        if (tally.Admit(row.wiki_id.value_or(""), row.event_timestamp, row.revision_id, file))
          ++count;
      }
      if (count == 0) continue;
      (*take_)(columnar::ToBatch(std::span(rows).first(count)),
               *columnar::BatchOf<model::PresentDay>(std::span(present).first(count)));
    }
  }

  void WarnOfLostTitle(const io::InputFile& file, const model::Row& row) {
    if (has_lost_title_.exchange(true)) return;
    reporter_->Warn(fmt::format(
        "{} has no title for page {}. pandas and R drop titles and names such as NULL and NA as "
        "they read a dump; to keep them, pass keep_default_na=False, na_values=[\"\"] or "
        "na = \"\"",
        file.name(), row.page_id.value_or(0)));
  }

  std::span<const io::InputFile> files_;
  Month month_;
  const TakeBatch* take_;
  Reporter* reporter_;
  std::deque<DumpFile> dumps_;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> has_lost_title_ = false;
  std::mutex mutex_;
  std::optional<std::pair<std::size_t, BadLine>> bad_line_;
};

// A file that cannot be unpacked throws: it may well be a dump.
bool OpensAsDump(const io::InputFile& file) {
  try {
    return DumpFile(file).Next().has_value();
  } catch (const BadLine&) {
    return false;
  }
}

// Of copies of one dump, keeps a packed one, whose checksums show whether it is whole.
void DropCopies(std::vector<io::InputFile>& dumps, Reporter& reporter) {
  std::map<std::string, io::InputFile> by_identity;
  const auto is_unpacked = [](const io::InputFile& file) {
    return ParseFileName(file.path).stem == std::filesystem::path(file.path).filename();
  };
  std::ranges::stable_sort(dumps, {}, is_unpacked);
  std::erase_if(dumps, [&](const io::InputFile& file) {
    const FileName name = ParseFileName(file.path);
    const std::filesystem::path folder = name.wiki.empty()
                                             ? std::filesystem::absolute(file.path).parent_path()
                                             : std::filesystem::path();
    const auto [entry, is_new] = by_identity.try_emplace(folder / name.stem, file);
    if (is_new) return false;
    const io::InputFile& kept = entry->second;
    if (std::filesystem::path(kept.path).filename() ==
            std::filesystem::path(file.path).filename() &&
        kept.size != file.size) {
      throw BadInput("{} and {} are named as one dump but differ; give only one of them",
                     kept.name(), file.name());
    }
    reporter.Warn(fmt::format("{} is passed over as a copy of {}", file.name(), kept.name()));
    return true;
  });
}

class Dumps final : public BaselineReader {
  std::string_view form() const override { return "dumps"; }

  bool Recognizes(const io::InputFile& file, bool in_folder) const override {
    return !in_folder || IsNamedAsData(file.path) || (file.size > 0 && OpensAsDump(file));
  }

  void Check(std::vector<io::InputFile>& files, Month month, Reporter& reporter) const override {
    DropCopies(files, reporter);
    CheckDumpSeries(files, month, reporter);
  }

  void Read(std::span<const io::InputFile> files, const BaselineRequest& request,
            std::span<Tally> tallies, const TakeBatch& take,
            const Runtime& runtime) const override {
    std::int64_t bytes = 0;
    for (const io::InputFile& file : files) bytes += file.size;
    runtime.reporter->Stage(kReadingStage, bytes);
    DumpReading(files, request.month, take, *runtime.reporter).Run(tallies);
  }
};

}  // namespace

const BaselineReader& DumpReader() {
  static const Dumps reader;
  return reader;
}

}  // namespace mwhist::sources
