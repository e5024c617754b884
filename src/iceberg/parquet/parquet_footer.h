#pragma once

// Parquet has checksums for pages, but none for the footer. So in our files 16 bytes that no reader
// looks at stand just before it: a mark, and the footer's hash. A key in the footer would not do,
// as tools copy those into files of their own.

#include <arrow/io/interfaces.h>

#include <memory>
#include <optional>
#include <string>

namespace parquet {
class FileMetaData;
}

namespace mwhist::iceberg {

struct ParquetFooter {
  std::shared_ptr<parquet::FileMetaData> metadata;
  // If so, we wrote the file, and any zstd frame in it has a checksum too.
  bool has_checksum = false;
};

// Both throw if the footer is missing or fails its checksum. The second does not parse it, and
// returns whether it has one.
ParquetFooter ReadParquetFooter(arrow::io::RandomAccessFile& input, const std::string& path);
bool VerifyParquetFooter(arrow::io::RandomAccessFile& input, const std::string& path);

// Stands between the Parquet library and a new file, to add the footer's checksum.
class ChecksummedOutput final : public arrow::io::OutputStream {
 public:
  explicit ChecksummedOutput(std::shared_ptr<arrow::io::OutputStream> file)
      : file_(std::move(file)) {}

  // Closes the library's writer by calling `close`, and writes the end of the file.
  template <typename Close>
  void Finish(Close close) {
    held_.emplace();
    close();
    WriteHeld();
  }

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override;
  arrow::Result<std::int64_t> Tell() const override;
  arrow::Status Close() override { return file_->Close(); }
  bool closed() const override { return file_->closed(); }

 private:
  void WriteHeld();

  std::shared_ptr<arrow::io::OutputStream> file_;
  std::optional<std::string> held_;
};

}  // namespace mwhist::iceberg
