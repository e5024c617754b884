#include "parquet_seeds.h"

#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/ranges.h>
#include <parquet/arrow/writer.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <ranges>

#include "iceberg/parquet/arrow_schema.h"
#include "sample_parquet.h"

namespace mwhist::fuzz {
namespace {

using iceberg::TypeId;
using Layout = parquet::WriterProperties::Builder;

// Noise, then a run of one value, then one of NULLs.
std::string Json(const iceberg::Field& field, int row, int rows) {
  const int stretch = 3 * row / rows;
  const int pick = stretch == 0 ? row % 5 : 1;
  if (!field.required && (stretch == 2 || pick == 3)) return "null";
  if (field.type.id == TypeId::kBoolean) return pick % 2 == 0 ? "true" : "false";
  if (field.type.id == TypeId::kBinary) return fmt::format("\"{}\"", std::string(pick, 'a'));
  if (!field.type.nested()) return std::to_string(pick);
  std::vector<std::string> items;
  for (int i = 0; i < pick; ++i) {
    const std::string last = Json(field.type.children.back(), i, 99);
    items.push_back(field.type.id == TypeId::kMap ? fmt::format("[{},{}]", i, last) : last);
  }
  return fmt::format("[{}]", fmt::join(items, ","));
}

std::shared_ptr<arrow::Buffer> Written(const iceberg::Schema& schema, int rows, Layout& layout,
                                       int group_rows) {
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  for (const iceberg::Field& field : schema.fields) {
    const auto id = arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(field.id)});
    fields.push_back(arrow::field(field.name, ToArrow(field.type), !field.required, id));
    const auto values = std::views::iota(0, rows) |
                        std::views::transform([&](int row) { return Json(field, row, rows); });
    columns.push_back(Unwrap(arrow::json::ArrayFromJSONString(
        fields.back()->type(), fmt::format("[{}]", fmt::join(values, ",")))));
  }
  const auto output = Unwrap(arrow::io::BufferOutputStream::Create());
  Check(parquet::arrow::WriteTable(*arrow::Table::Make(arrow::schema(fields), columns),
                                   arrow::default_memory_pool(), output, group_rows,
                                   layout.created_by("")->build()));
  return Unwrap(output->Finish());
}

}  // namespace

std::vector<std::string> ParquetFileSeeds() {
  using enum arrow::Compression::type;
  constexpr int kRows = 18;
  const iceberg::Schema schema = SampleParquetSchema();
  Layout whole;
  std::vector seeds = {Written(schema, kRows, *whole.enable_page_checksum(), kRows)->ToString()};
  for (const iceberg::Field& field : schema.fields) {
    for (const auto codec : {UNCOMPRESSED, SNAPPY, GZIP, ZSTD}) {
      Layout layout;
      layout.compression(codec)->max_rows_per_page(6)->enable_write_page_index();
      const iceberg::Schema alone = {.fields = {field}};
      seeds.push_back(Written(alone, kRows, layout, codec == ZSTD ? 6 : kRows)->ToString());
      if (codec != UNCOMPRESSED) continue;
      seeds.push_back(Written(alone, kRows, *layout.disable_dictionary(), kRows)->ToString());
    }
  }
  return seeds;
}

std::vector<std::string> ParquetPageSeeds() {
  constexpr int kRows = 48;
  std::vector<std::string> seeds;
  for (int shape = 0; shape < 64; ++shape) {
    Layout layout;
    if (shape >= 32) layout.disable_dictionary();
    const auto file = parquet::ParquetFileReader::Open(std::make_shared<arrow::io::BufferReader>(
        Written(ColumnOfShape(shape).Schema(), kRows, layout, kRows)));
    const auto pages = file->RowGroup(0)->GetColumnPageReader(0);
    std::string dictionary;
    int entries = 0;
    auto page = pages->NextPage();
    if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
      dictionary = page->buffer()->ToString();
      entries = static_cast<const parquet::DictionaryPage&>(*page).num_values();
      page = pages->NextPage();
    }
    const int levels = static_cast<const parquet::DataPage&>(*page).num_values();
    std::string& seed = seeds.emplace_back();
    for (const int byte :
         {shape % 32, kRows, levels, 0b1010'0110, entries, static_cast<int>(dictionary.size())}) {
      seed += static_cast<char>(byte);
    }
    seed += dictionary + page->buffer()->ToString();
  }
  return seeds;
}

}  // namespace mwhist::fuzz
