#include "sources/baseline/parquet_lines.h"

#include <arrow/array/array_binary.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>

#include "base/text.h"
#include "sources/baseline/dump_dialect.h"
#include "sources/baseline/file_names.h"
#include "sources/baseline/projection.h"
#include "sources/parquet_input.h"

namespace mwhist::sources {
namespace {

constexpr std::int64_t kRowsAtOnce = 2048;

// Empty if some column is a list or a struct.
std::vector<std::string> FlatColumnNames(const ParquetInput& input) {
  const parquet::SchemaDescriptor& schema = *input.reader().parquet_reader()->metadata()->schema();
  std::vector<std::string> names;
  for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
    const parquet::schema::Node& root = *schema.GetColumnRoot(leaf);
    if (root.is_group() || root.is_repeated()) return {};
    names.push_back(LowerCase(root.name()));
  }
  NameNumberedColumns(names);
  return names;
}

class ParquetLines final : public LineSource {
 public:
  explicit ParquetLines(const io::InputFile& file)
      : file_(file),
        input_(file, kRowsAtOnce),
        names_(FlatColumnNames(input_)),
        rows_(input_.reader().parquet_reader()->metadata()->num_rows()),
        batches_(input_.OrDamaged(input_.reader().GetRecordBatchReader())) {
    for (const auto& [key, value] : HiveValues(file.path)) {
      if (WideName(key).empty() || std::ranges::contains(names_, key)) continue;
      names_.push_back(key);
      folder_fields_ += (value == "__HIVE_DEFAULT_PARTITION__" ? "" : value) + '\t';
    }
  }

  std::optional<Lines> Next() override {
    std::unique_lock lock(mutex_);
    if (next_row_ == 0) {
      return Lines{fmt::format("{}\n", fmt::join(names_, "\t")), next_row_++};
    }
    const std::shared_ptr<arrow::RecordBatch> batch = input_.OrDamaged(batches_->Next());
    if (!batch) {
      if (next_row_ > rows_) return std::nullopt;
      input_.CheckSound(arrow::Status::Invalid("it lacks some of its rows"));
    }
    Lines lines{.first_number = std::exchange(next_row_, next_row_ + batch->num_rows()),
                .stored_bytes = file_.size * batch->num_rows() / std::max<std::int64_t>(rows_, 1)};
    lock.unlock();

    std::vector<std::shared_ptr<arrow::StringArray>> columns;
    columns.reserve(batch->num_columns());
    for (int i = 0; i < batch->num_columns(); ++i) columns.push_back(AsText(batch->column(i), i));
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      for (const auto& column : columns) {
        const std::string_view field = column->IsNull(row) ? "" : column->GetView(row);
        // Only a comment can hold these, and the table takes none.
        for (const char c : field) lines.text += c == '\t' || c == '\n' || c == '\r' ? ' ' : c;
        lines.text += '\t';
      }
      (lines.text += folder_fields_).back() = '\n';
    }
    return lines;
  }

 private:
  std::shared_ptr<arrow::StringArray> AsText(std::shared_ptr<arrow::Array> array, int index) const {
    // A zone would only change how the same instant is spelled.
    if (array->type_id() == arrow::Type::TIMESTAMP) {
      const auto unit = static_cast<const arrow::TimestampType&>(*array->type()).unit();
      array = input_.OrDamaged(array->View(arrow::timestamp(unit)));
    }
    auto options = arrow::compute::CastOptions::Safe();
    options.allow_invalid_utf8 = true;  // The line's parser names the row.
    auto text = arrow::compute::Cast(*array, arrow::utf8(), options);
    if (!text.ok()) {
      throw BadInput("{}: column {} is {}, which a dump has no use for; leave it out", file_.name(),
                     names_[index], array->type()->ToString());
    }
    return std::static_pointer_cast<arrow::StringArray>(*std::move(text));
  }

  io::InputFile file_;
  ParquetInput input_;
  std::vector<std::string> names_;
  std::string folder_fields_;
  std::int64_t rows_;
  std::mutex mutex_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::int64_t next_row_ = 0;
};

}  // namespace

bool HoldsDump(const io::InputFile& parquet) {
  return std::ranges::any_of(FlatColumnNames(ParquetInput(parquet, kRowsAtOnce)),
                             [](const auto& name) { return name.starts_with("revision_tags"); });
}

std::shared_ptr<LineSource> OpenParquetLines(const io::InputFile& file) {
  return std::make_shared<ParquetLines>(file);
}

}  // namespace mwhist::sources
