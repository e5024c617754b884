#include "sources/xml/dump.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/parallel.h"
#include "sources/xml/file_choice.h"
#include "sources/xml/history_sample.h"

namespace mwhist::sources::xml {
namespace {

constexpr std::size_t kSpoolBlockBytes = std::size_t{1} << 20;
// More would wait for their turn to read.
constexpr int kMostParsersOfAFile = 8;

std::string Describe(const Site& site) {
  std::vector<std::string_view> parts = {site.database, site.name, site.host};
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, ", "));
}

// Takes what the first lacks from the other. Many wikis have the same name for their database.
void Join(Site& site, const Site& other) {
  const std::string before = Describe(site);
  for (const auto member : {&Site::database, &Site::name, &Site::host}) {
    if ((site.*member).empty()) site.*member = other.*member;
    if ((other.*member).empty() || site.*member == other.*member) continue;
    throw BadInput(
        "this is a dump of another wiki ({}) than the rest ({}); reconcile each wiki by itself, "
        "under a name of its own",
        Describe(other), before);
  }
  if (site.page_url.empty()) site.page_url = other.page_url;
  site.namespaces.insert_range(other.namespaces);
}

}  // namespace

void DumpCounts::Add(const DumpCounts& other) {
  revisions += other.revisions;
  last_revision_id = std::max(last_revision_id, other.last_revision_id);
  marks_redirects = marks_redirects || other.marks_redirects;
  log_entries += other.log_entries;
  not_understood += other.not_understood;
  last_time = std::max(last_time, other.last_time);
}

// Keeps one thread's records until all files are read, as only then are the wiki and its end known.
class Dump::Spool final : public DumpSink {
 public:
  Spool(Dump& dump, Timestamp now) : dump_(dump), now_(now) {}

  void Add(const Site& site) override {
    const std::scoped_lock lock(dump_.mutex_);
    Join(dump_.site_, site);
  }

  void Add(const model::RevisionRecord& revision) override {
    ++counts_.revisions;
    counts_.last_revision_id = std::max(counts_.last_revision_id, revision.id);
    if (revision.page_is_redirect) counts_.marks_redirects = true;
    names_parents_ = names_parents_ || revision.parent_id;
    Keep(revision, /*is_revision=*/true);
  }

  void Add(const model::LogRecord& entry, bool is_understood) override {
    ++counts_.log_entries;
    if (!is_understood) ++counts_.not_understood;
    Keep(entry, /*is_revision=*/false);
  }

  const DumpCounts& Finish() {
    Flush();
    block_.shrink_to_fit();
    return counts_;
  }

  bool names_parents() const { return names_parents_; }

  void Give(model::RecordSink& sink, bool file_names_parents, HistorySample& sample) const {
    std::string block;
    for (const auto& [offset, size, records] : blocks_) {
      ThrowIfStopRequested();
      block.resize(size);
      dump_.scratch_->Read(offset, block);
      model::Decoder in(block);
      for (std::int64_t i = 0; i < records; ++i) {
        if (in.Unsigned() == 0) {
          sink.Add(model::LogRecord::Decode(in));
          continue;
        }
        model::RevisionRecord revision = model::RevisionRecord::Decode(in);
        // Whatever schema it claims, a file that names no parent at all does not tell of them.
        if (file_names_parents && !revision.parent_id) revision.parent_id = 0;
        if (dump_.counts_.marks_redirects && !revision.page_is_redirect) {
          revision.page_is_redirect = false;
        }
        sample.Add(revision);
        sink.Add(revision);
      }
      dump_.reporter_.Advance(records);
    }
  }

 private:
  struct Block {
    std::int64_t offset;
    std::size_t size;
    std::int64_t records;
  };

  void Keep(const auto& record, bool is_revision) {
    if (record.time < now_) counts_.last_time = std::max(counts_.last_time, record.time);
    model::Encoder out(block_);
    out.Unsigned(is_revision ? 1 : 0);
    record.Encode(out);
    ++records_;
    if (block_.size() >= kSpoolBlockBytes) Flush();
  }

  void Flush() {
    blocks_.push_back({dump_.scratch_->Append(block_), block_.size(), std::exchange(records_, 0)});
    block_.clear();
  }

  Dump& dump_;
  Timestamp now_;
  DumpCounts counts_;
  bool names_parents_ = false;
  std::string block_;
  std::int64_t records_ = 0;  // In it.
  std::vector<Block> blocks_;
};

void Dump::ReadFile(const io::InputFile& file, const Runtime& runtime,
                    std::vector<std::unique_ptr<Spool>>& spools) {
  std::vector<DumpSink*> sinks(std::min(runtime.threads, kMostParsersOfAFile));
  for (DumpSink*& sink : sinks) {
    sink = spools.emplace_back(std::make_unique<Spool>(*this, runtime.now())).get();
  }
  bool has_dump = false;
  ReadContent(file, runtime, [&](const std::string& name, const NextChunk& next) {
    std::string start = next();
    if (name != file.name() && !IsDump(name, start)) return true;
    if (start.empty()) throw BadInput("{}: the file is empty; fetch it again", name);
    has_dump = true;
    ParseDump(name, [&] { return start.empty() ? next() : std::exchange(start, {}); }, sinks);
    return true;
  });
  if (!has_dump) throw BadInput("{}: the archive holds no XML dump", file.name());
  const std::scoped_lock lock(mutex_);
  for (const auto& spool : spools) counts_.Add(spool->Finish());
}

Dump::Dump(std::span<const io::InputFile> files, const Runtime& runtime)
    : reporter_(*runtime.reporter),
      scratch_(std::in_place, runtime.scratch_dir),
      spools_(files.size()) {
  std::int64_t bytes = 0;
  for (const io::InputFile& file : files) bytes += file.size;
  reporter_.Stage("Reading the XML", bytes);
  ParallelFor(runtime.threads, files.size(), [&](std::size_t i) {
    // A file gets its share of the threads, and one more for when others have ended.
    Runtime share = runtime;
    const auto threads = 1 + (runtime.threads * files[i].size / std::max<std::int64_t>(bytes, 1));
    if (!files[i].is_pipe) share.threads = std::min(runtime.threads, static_cast<int>(threads));
    ReadFile(files[i], share, spools_[i]);
  });
  if (counts_.revisions > 0) return;
  throw BadInput("{} has {}no revisions; give the wiki's history too, full or as stubs",
                 files.front().name(), counts_.log_entries > 0 ? "a wiki's log, but " : "");
}

Dump::~Dump() = default;

bool Dump::GiveRecords(model::RecordSink& sink) {
  reporter_.Stage("Sorting revisions", counts_.revisions + counts_.log_entries);
  HistorySample sample;
  for (const auto& of_file : spools_) {
    const bool names_parents = std::ranges::any_of(of_file, &Spool::names_parents);
    for (const auto& spool : of_file) spool->Give(sink, names_parents, sample);
  }
  scratch_.reset();
  return !sample.IsCurrentOnly();
}

}  // namespace mwhist::sources::xml
