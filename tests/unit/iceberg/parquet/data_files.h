#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/writer.h>

#include <algorithm>

#include "fixture.h"
#include "iceberg/parquet/parquet_scanner.h"
#include "iceberg/parquet/point_reader.h"
#include "support/temp_dir.h"

namespace mwhist::iceberg::fixture {

using Positions = std::vector<std::int64_t>;

inline const WriterOptions kSmallPages{.row_group_bytes = 100'000,
                                       .page_bytes = 256,
                                       .page_rows = 300,
                                       .frame_bytes = 50,
                                       .dictionary_bytes = 400};

// Counts the bytes that are read.
class CountingFile : public arrow::io::RandomAccessFile {
 public:
  CountingFile(std::shared_ptr<RandomAccessFile> file, std::int64_t& count)
      : file_(std::move(file)), count_(count) {}
  arrow::Status Close() override { return file_->Close(); }
  bool closed() const override { return file_->closed(); }
  arrow::Result<std::int64_t> Tell() const override { return file_->Tell(); }
  arrow::Status Seek(std::int64_t position) override { return file_->Seek(position); }
  arrow::Result<std::int64_t> GetSize() override { return file_->GetSize(); }
  arrow::Result<std::int64_t> Read(std::int64_t size, void* into) override {
    count_ += size;
    return file_->Read(size, into);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    count_ += size;
    return file_->Read(size);
  }

 private:
  std::shared_ptr<RandomAccessFile> file_;
  std::int64_t& count_;
};

class DataFiles : public ::testing::Test, public io::Storage {
 public:
  std::shared_ptr<arrow::io::RandomAccessFile> Open(const std::string& path) override {
    return std::make_shared<CountingFile>(disk_->Open(path), bytes_read_);
  }
  std::shared_ptr<arrow::io::OutputStream> Create(const std::string& path) override {
    return disk_->Create(path);
  }
  void Sync() override {}
  void Delete(const std::string& path) override { disk_->Delete(path); }
  void List(const std::string& folder,
            const std::function<void(const io::StoredFile&)>& visit) override {
    disk_->List(folder, visit);
  }

 protected:
  std::string NewPath() { return folder_ / fmt::format("{}.parquet", files_++); }

  DataFilePtr Write(const Schema& schema, const Batch& rows, const WriterOptions& options = {}) {
    return WriteFile(*this, {NewPath()}, schema, rows, options);
  }

  // As another engine would. With `ids`, top-level fields have that schema's.
  DataFilePtr WriteForeign(const Batch& rows, const Schema* ids,
                           const std::shared_ptr<parquet::WriterProperties>& properties =
                               parquet::default_writer_properties(),
                           const std::shared_ptr<parquet::ArrowWriterProperties>& arrow_properties =
                               parquet::default_arrow_writer_properties()) {
    arrow::FieldVector fields = rows->schema()->fields();
    for (std::size_t i = 0; ids != nullptr && i < fields.size(); ++i) {
      fields[i] = fields[i]->WithMetadata(
          arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(ids->fields[i].id)}));
    }
    const std::string path = NewPath();
    const auto output = Create(path);
    Check(parquet::arrow::WriteTable(*arrow::Table::Make(arrow::schema(fields), rows->columns()),
                                     arrow::default_memory_pool(), output, 1500, properties,
                                     arrow_properties));
    Check(output->Close());
    return std::make_shared<DataFile>(DataFile{.path = path, .rows = rows->num_rows()});
  }

  Batch Read(const ScanTask& task, const Schema& schema) {
    return fixture::ReadAll(*this, {task}, Projection(schema));
  }

  // Compares Find and Take with a scan of the rows.
  void CheckPointReads(const DataFile& file, const Schema& schema, const Batch& rows) {
    RandomRows random(5);
    const Projection projection(schema);
    PointReader reader(*this, file, projection);
    for (const int one_in : {1, 3, 400, 1'000'000}) {
      std::vector<std::int32_t> chosen;
      for (int row = 0; row < rows->num_rows(); ++row) {
        if (random.Below(one_in) == 0) chosen.push_back(row);
      }
      EXPECT_TRUE(
          SameRows(reader.Take(Positions(chosen.begin(), chosen.end())), TakeRows(rows, chosen)));
    }
    std::vector<Probe> keys(rows->num_rows());
    for (int row = 0; row < rows->num_rows(); ++row) {
      for (int i = 0; i < 4; ++i) keys[row].push_back(ValueAt(*rows->column(i), row));
    }
    std::vector<Probe> probes(40);
    std::vector<Positions> expected;
    for (Probe& probe : probes) {
      probe = keys[random.Below(rows->num_rows())];
      for (int i = 0; i < 4; ++i) {
        if (random.Below(5) == 0) probe[i] = {};
        if (random.Below(12) == 0) probe[i] = keys[random.Below(rows->num_rows())][i];
      }
      Positions& matches = expected.emplace_back();
      for (int row = 0; row < rows->num_rows(); ++row) {
        if (std::ranges::equal(probe, keys[row], [](const Value& sought, const Value& value) {
              return sought.index() == 0 || sought == value;
            })) {
          matches.push_back(row);
        }
      }
    }
    EXPECT_EQ(reader.Find(std::array{1, 2, 3, 4}, probes), expected);
  }

  testing::TempDir folder_;
  std::int64_t bytes_read_ = 0;

 private:
  std::shared_ptr<io::Storage> disk_ = io::MakeLocalStorage();
  int files_ = 0;
};

}  // namespace mwhist::iceberg::fixture
