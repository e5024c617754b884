#include "query/file_bridge.h"

#include <arrow/builder.h>
#include <arrow/io/interfaces.h>
#include <arrow/table.h>
#include <gmock/gmock.h>
#include <parquet/arrow/writer.h>

#include "base/arrow_status.h"
#include "io/http.h"
#include "support/temp_dir.h"

namespace mwhist::query {
namespace {

// Has page checksums, and is too large to be verified at once.
iceberg::DataFile WriteLargeFile(io::Storage& storage, const std::string& path) {
  arrow::Int64Builder ids;
  for (int id = 0; id < 100'000; ++id) Check(ids.Append(id));
  const auto rows = arrow::Table::Make(arrow::schema({arrow::field("id", arrow::int64())}),
                                       {Unwrap(ids.Finish())});
  const auto output = storage.Create(path);
  Check(parquet::arrow::WriteTable(
      *rows, arrow::default_memory_pool(), output, rows->num_rows(),
      parquet::WriterProperties::Builder().enable_page_checksum()->build()));
  Check(output->Close());
  return {.path = path, .rows = rows->num_rows()};
}

TEST(FileBridge, DatesTheFilesThatItServes) {
  const testing::TempDir folder;
  const auto storage = io::MakeLocalStorage();
  FileBridge bridge(*storage, /*verifies_headers=*/true);
  const std::string url = bridge.Offer(WriteLargeFile(*storage, folder / "ids.parquet")).path;
  ASSERT_THAT(url, ::testing::StartsWith("http://127.0.0.1:"));
  for (const char* method : {"HEAD", "GET"}) {
    const io::HttpResponse response = io::Send({.method = method, .url = url});
    EXPECT_TRUE(response.ok());
    EXPECT_THAT(response.modified, ::testing::EndsWith(" GMT")) << method;
  }
}

}  // namespace
}  // namespace mwhist::query
