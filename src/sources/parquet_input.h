#pragma once

#include <parquet/arrow/reader.h>
#include <parquet/exception.h>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "base/error.h"
#include "io/input_files.h"
#include "io/uri.h"

namespace mwhist::sources {

// A Parquet file that a user gave, read in bounded memory. Damage is BadInput. Threads may share
// only the library's lower layer, each with a row group of its own.
class ParquetInput {
 public:
  ParquetInput(const io::InputFile& file, std::int64_t batch_rows) : name_(file.name()) {
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_buffer_size(io::IsRemote(file.path) ? 2 << 20 : 256 << 10);  // A column.
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties conversion(/*use_threads=*/false);
    conversion.set_batch_size(batch_rows);
    conversion.set_pre_buffer(false);
    conversion.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    parquet::arrow::FileReaderBuilder builder;
    CheckSound(builder.Open(io::OpenAtRandom(file), properties));
    reader_ = OrDamaged(builder.properties(conversion)->Build());
  }

  parquet::arrow::FileReader& reader() const { return *reader_; }

  void CheckSound(const arrow::Status& status) const {
    if (status.ok()) return;
    if (io::IsRemote(name_) && status.IsIOError()) {
      throw Failure("cannot read {}: {}", name_, status.message());
    }
    throw BadInput("{}: the Parquet file is truncated or corrupt ({}); fetch it again", name_,
                   status.message());
  }

  // For work on the Parquet library's lower layer, which throws.
  void Reading(auto work) const {
    try {
      work();
    } catch (const parquet::ParquetStatusException& error) {
      CheckSound(error.status());
    } catch (const parquet::ParquetException& error) {
      CheckSound(arrow::Status::Invalid(error.what()));
    }
  }

  template <typename T>
  T OrDamaged(arrow::Result<T> result) const {
    CheckSound(result.status());
    return std::move(result).ValueUnsafe();
  }

 private:
  std::string name_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
};

}  // namespace mwhist::sources
