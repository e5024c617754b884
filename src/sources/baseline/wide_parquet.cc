#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/string.h>
#include <fmt/ranges.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <atomic>
#include <map>
#include <vector>

#include "base/arrow_status.h"
#include "base/parallel.h"
#include "columnar/row_batch.h"
#include "model/state.h"
#include "sources/baseline/file_names.h"
#include "sources/baseline/parquet_lines.h"
#include "sources/baseline/projection.h"
#include "sources/baseline/readers.h"
#include "sources/baseline/text_column.h"
#include "sources/baseline/wide_columns.h"
#include "sources/parquet_input.h"

namespace mwhist::sources {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

constexpr std::int64_t kBatchRows = 8192;

// A table exported with its partition column may hold many snapshots.
constexpr std::string_view kSnapshotColumn = "snapshot";

struct RowGroup {
  const io::InputFile* file;
  int index;
  std::int64_t first_row;  // From 1.
  std::int64_t rows;
};

template <typename Array>
const Array& ColumnOf(const arrow::RecordBatch& batch, const char* name) {
  return static_cast<const Array&>(*batch.columns()[batch.schema()->GetFieldIndex(name)]);
}

// The values of the columns that a file lacks.
struct Blanks {
  explicit Blanks(Month month)
      : rows(columnar::ToBatch(std::vector(kBatchRows, BlankBaselineRow(month)))),
        present(columnar::BatchOf<model::PresentDay>(std::vector<model::PresentDay>(kBatchRows))) {}

  BatchPtr rows;
  BatchPtr present;
};

// All rows if `keep` is null.
BatchPtr Kept(const BatchPtr& batch, const std::shared_ptr<arrow::Array>& keep) {
  return keep ? Unwrap(arrow::compute::Filter(batch, keep)).record_batch() : batch;
}

// One file of the wide table. Not thread-safe.
class WideFile {
 public:
  WideFile(const io::InputFile& file, const BaselineRequest& request)
      : file_(&file),
        request_(&request),
        folder_values_(HiveValues(file.path)),
        input_(file, kBatchRows),
        metadata_(input_.reader().parquet_reader()->metadata()) {
    const parquet::SchemaDescriptor& schema = *metadata_->schema();
    std::map<std::string, int, std::less<>> leaves;
    for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
      leaves.emplace(arrow::internal::AsciiToLower(schema.GetColumnRoot(leaf)->name()), leaf);
    }
    const auto use = [&](std::string_view column, std::string_view stored_as) {
      const auto found = leaves.find(stored_as);
      if (found != leaves.end()) leaves_.emplace(column, found->second);
    };
    use(kSnapshotColumn, kSnapshotColumn);
    for (const auto& field : columnar::HistorySchema()->fields()) {
      const std::string_view name = WideName(field->name());
      if (name.empty()) continue;
      use(name, name);
      use(name, field->name());
      if (!Has(name) && IsInEveryLayout(name)) missing_.push_back(name);
    }
    for (const auto& field : columnar::SchemaOf<model::PresentDay>()->fields()) {
      use(field->name(), field->name());
    }
    for (const std::string_view name :
         {"event_entity", "event_type", "event_timestamp", "wiki_db"}) {
      if (Has(name)) continue;
      throw BadInput(
          "{}: has no column {}, nor a folder {}=... above it, so it is not a file of the "
          "monthly mediawiki_history table",
          file.name(), name, name);
    }
  }

  const io::InputFile& file() const { return *file_; }
  // The columns that it lacks though every known layout has them.
  const std::vector<std::string_view>& missing() const { return missing_; }

  // Those that may hold a wiki asked for.
  std::vector<RowGroup> RowGroups() const {
    std::vector<RowGroup> groups;
    std::int64_t first_row = 1;
    for (int index = 0; index < metadata_->num_row_groups(); ++index) {
      const auto group = metadata_->RowGroup(index);
      if (MayHoldWantedWiki(*group)) groups.push_back({file_, index, first_row, group->num_rows()});
      first_row += group->num_rows();
    }
    return groups;
  }

  void Read(const RowGroup& group, const Blanks& blanks, Tally& tally, const TakeBatch& take,
            Reporter& reporter) const {
    const auto pages = input_.reader().parquet_reader()->RowGroup(group.index);
    std::map<std::string, TextColumn> texts;
    std::vector<int> others;
    for (const auto& [name, leaf] : leaves_) {
      if (TextColumn::CanRead(*metadata_->schema()->Column(leaf))) {
        input_.Reading(
            [&] { texts.try_emplace(metadata_->schema()->Column(leaf)->name(), *pages, leaf); });
      } else {
        others.push_back(leaf);
      }
    }
    const auto batches =
        input_.OrDamaged(input_.reader().GetRecordBatchReader({group.index}, others));
    std::int64_t first_row = group.first_row;
    while (BatchPtr wide = input_.OrDamaged(batches->Next())) {
      for (auto& [name, text] : texts) {
        input_.Reading(
            [&] { wide = Unwrap(wide->AddColumn(0, name, text.Next(wide->num_rows()))); });
      }
      ThrowIfStopRequested();
      const BatchPtr all = Project(*wide, *blanks.rows, first_row);
      const std::shared_ptr<arrow::Array> keep = Select(all, *wide, first_row, tally);
      if (const BatchPtr rows = Kept(all, keep); rows->num_rows() > 0) {
        take(rows, *Kept(Project(*wide, *blanks.present, first_row), keep));
      }
      first_row += wide->num_rows();
      reporter.Advance(wide->num_rows());
    }
    if (first_row != group.first_row + group.rows) {
      input_.CheckSound(arrow::Status::Invalid("a row group lacks some of its rows"));
    }
  }

 private:
  bool Has(std::string_view name) const {
    return leaves_.contains(name) || folder_values_.contains(name);
  }

  bool MayHoldWantedWiki(const parquet::RowGroupMetaData& group) const {
    const auto leaf = leaves_.find("wiki_db");
    if (request_->wikis.empty() || leaf == leaves_.end()) return true;
    const auto statistics = group.ColumnChunk(leaf->second)->statistics();
    if (!statistics || !statistics->HasMinMax()) return true;
    const auto wiki = request_->wikis.lower_bound(statistics->EncodeMin());
    return wiki != request_->wikis.end() && *wiki <= statistics->EncodeMax();
  }

  // Null if neither the file nor its folders have the column.
  std::shared_ptr<arrow::Array> Stored(const arrow::RecordBatch& wide,
                                       std::string_view name) const {
    if (const auto leaf = leaves_.find(name); leaf != leaves_.end()) {
      auto array = wide.GetColumnByName(metadata_->schema()->GetColumnRoot(leaf->second)->name());
      if (!array) throw BadInput("{}: has two columns named {}", file_->name(), name);
      return array;
    }
    const auto value = folder_values_.find(name);
    if (value == folder_values_.end() || value->second == "__HIVE_DEFAULT_PARTITION__")
      return nullptr;
    return Unwrap(arrow::MakeArrayFromScalar(arrow::StringScalar(value->second), wide.num_rows()));
  }

  BatchPtr Project(const arrow::RecordBatch& wide, const arrow::RecordBatch& blank,
                   std::int64_t first_row) const {
    const std::string file = file_->name();
    arrow::ArrayVector columns;
    for (int position = 0; position < blank.num_columns(); ++position) {
      const arrow::Field& field = *blank.schema()->field(position);
      const std::string_view name = WideName(field.name());
      auto stored = name.empty() ? nullptr : Stored(wide, name);
      columns.push_back(
          stored && stored->null_count() < stored->length()
              ? ConformColumn(std::move(stored), field.type(), {file, name, first_row})
              : blank.column(position)->Slice(0, wide.num_rows()));
    }
    return arrow::RecordBatch::Make(blank.schema(), wide.num_rows(), std::move(columns));
  }

  // Which rows the tally admits. Null for all.
  std::shared_ptr<arrow::Array> Select(const BatchPtr& batch, const arrow::RecordBatch& wide,
                                       std::int64_t first_row, Tally& tally) const {
    const auto& wikis = ColumnOf<arrow::StringArray>(*batch, "wiki_id");
    const auto& entities = ColumnOf<arrow::StringArray>(*batch, "event_entity");
    const auto& types = ColumnOf<arrow::StringArray>(*batch, "event_type");
    const auto& times = ColumnOf<arrow::TimestampArray>(*batch, "event_timestamp");
    const auto& revisions = ColumnOf<arrow::Int64Array>(*batch, "revision_id");
    std::shared_ptr<arrow::StringArray> snapshots;
    if (leaves_.contains(kSnapshotColumn)) {
      snapshots = std::static_pointer_cast<arrow::StringArray>(
          ConformColumn(Stored(wide, kSnapshotColumn), arrow::utf8(),
                        {file_->name(), kSnapshotColumn, first_row}));
    }
    const std::string month = FormatMonth(request_->month);

    arrow::BooleanBuilder keep;
    Check(keep.Reserve(batch->num_rows()));
    std::int64_t kept = 0;
    for (std::int64_t i = 0; i < batch->num_rows(); ++i) {
      const std::string fault =
          IdentityFault(wikis.GetView(i), entities.GetView(i), types.GetView(i));
      if (!fault.empty()) throw BadInput("{}: row {}: {}", file_->name(), first_row + i, fault);
      const bool admitted =
          (!snapshots || snapshots->IsNull(i) || snapshots->GetView(i) == month) &&
          tally.Admit(wikis.GetView(i), times[i].transform(FromMicros), revisions[i], *file_);
      keep.UnsafeAppend(admitted);
      kept += admitted ? 1 : 0;
    }
    return kept == batch->num_rows() ? nullptr : Unwrap(keep.Finish());
  }

  const io::InputFile* file_;
  const BaselineRequest* request_;
  std::map<std::string, std::string, std::less<>> folder_values_;
  ParquetInput input_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::map<std::string, int, std::less<>> leaves_;  // Of the columns to read, by wide name.
  std::vector<std::string_view> missing_;
};

// Opens every file, so that one of another kind is refused before the long work starts.
std::vector<RowGroup> PlanRowGroups(std::span<const io::InputFile> files,
                                    const BaselineRequest& request, const Runtime& runtime) {
  std::vector<std::vector<RowGroup>> groups(files.size());
  std::vector<std::vector<std::string_view>> missing(files.size());
  ParallelFor(runtime.threads, files.size(), [&](std::size_t index) {
    const WideFile file(files[index], request);
    groups[index] = file.RowGroups();
    missing[index] = file.missing();
  });
  std::vector<RowGroup> plan;
  std::set<std::vector<std::string_view>> warned = {{}};
  for (std::size_t index = 0; index < files.size(); ++index) {
    plan.append_range(groups[index]);
    if (!warned.insert(missing[index]).second) continue;
    runtime.reporter->Warn(fmt::format("{} lacks {}, which will be NULL", files[index].name(),
                                       fmt::join(missing[index], ", ")));
  }
  return plan;
}

class WideParquet final : public BaselineReader {
  std::string_view form() const override { return "Parquet"; }
  bool Recognizes(const io::InputFile& file, bool) const override {
    return IsParquet(file) && !HoldsDump(file);
  }

  void Read(std::span<const io::InputFile> files, const BaselineRequest& request,
            std::span<Tally> tallies, const TakeBatch& take,
            const Runtime& runtime) const override {
    const std::vector<RowGroup> plan = PlanRowGroups(files, request, runtime);
    std::int64_t rows = 0;
    for (const RowGroup& group : plan) rows += group.rows;
    runtime.reporter->Stage(kReadingStage, rows);

    const Blanks blanks(request.month);
    std::atomic<std::size_t> next = 0;
    ParallelFor(runtime.threads, tallies.size(), [&](std::size_t worker) {
      std::optional<WideFile> open;
      try {
        for (std::size_t index = next++; index < plan.size(); index = next++) {
          const RowGroup& group = plan[index];
          if (!open || &open->file() != group.file) open.emplace(*group.file, request);
          open->Read(group, blanks, tallies[worker], take, *runtime.reporter);
        }
      } catch (...) {
        next = plan.size();
        throw;
      }
    });
  }
};

}  // namespace

const BaselineReader& WideParquetReader() {
  static const WideParquet reader;
  return reader;
}

}  // namespace mwhist::sources
