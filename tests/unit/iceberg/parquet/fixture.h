#pragma once

#include <arrow/array.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "base/arrow_status.h"
#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/file_reader.h"
#include "iceberg/parquet/file_writer.h"

namespace mwhist::iceberg::fixture {

using Batch = std::shared_ptr<arrow::RecordBatch>;

inline Field Column(std::string name, Type type, bool required = false) {
  return {.name = std::move(name), .type = std::move(type), .required = required};
}
inline Field Column(std::string name, TypeId type, bool required = false) {
  return Column(std::move(name), Type{type}, required);
}
inline Type ListOf(Type element, bool required = false) {
  return {.id = TypeId::kList, .children = {Column("element", std::move(element), required)}};
}
inline Type MapOf(Type key, Type value) {
  return {.id = TypeId::kMap,
          .children = {Column("key", std::move(key), true), Column("value", std::move(value))}};
}
inline Type StructOf(std::vector<Field> fields) {
  return {.id = TypeId::kStruct, .children = std::move(fields)};
}

// The types that the decoder of single pages knows.
inline std::vector<Field> CommonFields() {
  return {Column("text", TypeId::kString),
          Column("long", TypeId::kLong),
          Column("instant", TypeId::kTimestampTz),
          Column("int", TypeId::kInt, true),
          Column("flag", TypeId::kBoolean),
          Column("float", TypeId::kFloat),
          Column("double", TypeId::kDouble),
          Column("date", TypeId::kDate),
          Column("time", TypeId::kTime),
          Column("local", TypeId::kTimestamp),
          Column("bytes", TypeId::kBinary),
          Column("texts", ListOf({TypeId::kString})),
          Column("flags", ListOf({TypeId::kBoolean}, true), true),
          Column("map", MapOf({TypeId::kString}, {TypeId::kLong}))};
}

inline Schema EveryType() {
  std::vector<Field> fields = CommonFields();
  const Type point =
      StructOf({Column("x", TypeId::kDouble, true), Column("s", TypeId::kString, true),
                Column("tags", ListOf({TypeId::kInt}))});
  fields.insert(
      fields.end(),
      {Column("small", {TypeId::kDecimal, 9, 2}), Column("medium", {TypeId::kDecimal, 18, 2}),
       Column("large", {TypeId::kDecimal, 30, 2}), Column("uuid", TypeId::kUuid),
       Column("fixed", {TypeId::kFixed, 4}), Column("point", point),
       Column("deep", MapOf({TypeId::kInt}, ListOf(point)))});
  return WithFreshIds(std::move(fields));
}

// `json` is an array of rows, each an array of values.
inline Batch Rows(const Schema& schema, const std::string& json) {
  const auto type = arrow::struct_(ToArrow(schema)->fields());
  return Unwrap(
      arrow::RecordBatch::FromStructArray(Unwrap(arrow::json::ArrayFromJSONString(type, json))));
}

// Makes rows in stretches, so that columns have both runs and noise, in values and in NULLs.
class RandomRows {
 public:
  explicit RandomRows(unsigned seed) : random_(seed) {}

  Batch Make(const Schema& schema, int count) {
    std::vector<std::string> rows;
    for (int row = 0; row < count; ++row) {
      if (Below(60) == 0) {
        null_share_ = std::array{0, 0, 10, 90, 100}[Below(5)];
        variety_ = std::array{1, 3, 40, 100'000}[Below(4)];
      }
      rows.push_back(Tuple(schema.fields));
    }
    return Rows(schema, fmt::format("[{}]", fmt::join(rows, ",")));
  }

  int Below(std::int64_t limit) { return static_cast<int>(random_() % limit); }

 private:
  std::string Tuple(const std::vector<Field>& fields) {
    std::vector<std::string> values;
    values.reserve(fields.size());
    for (const Field& field : fields) values.push_back(Json(field));
    return fmt::format("[{}]", fmt::join(values, ","));
  }

  std::string Json(const Field& field) {
    if (!field.required && Below(100) < null_share_) return "null";
    const int pick = Below(variety_);
    const std::int64_t number = pick % 2 == 0 ? pick : -pick;
    switch (field.type.id) {
      case TypeId::kBoolean:
        return pick % 2 == 0 ? "true" : "false";
      case TypeId::kLong:
      case TypeId::kTimestamp:
      case TypeId::kTimestampTz:
        return std::to_string(number * 1'000'000'007);
      case TypeId::kTime:
        return std::to_string(pick);
      case TypeId::kDecimal:
        return fmt::format("\"{}.25\"", number);
      case TypeId::kString:
      case TypeId::kBinary:
        return pick == 1 ? "\"\""
                         : fmt::format(R"("{}\u000{}é{:{}}")", pick % 7, pick % 3, pick,
                                       pick % 97 == 5 ? 300 : 1);
      case TypeId::kUuid:
      case TypeId::kFixed:
        return fmt::format("\"{:{}}\"", pick % 1000, field.type.width == 0 ? 16 : field.type.width);
      case TypeId::kStruct:
        return Tuple(field.type.children);
      case TypeId::kList:
      case TypeId::kMap: {
        std::vector<std::string> items(pick % 4);
        for (std::string& item : items) {
          item = field.type.id == TypeId::kMap ? Tuple(field.type.children)
                                               : Json(field.type.children[0]);
        }
        return fmt::format("[{}]", fmt::join(items, ","));
      }
      default:
        return std::to_string(number);
    }
  }

  std::mt19937_64 random_;
  int null_share_ = 10;
  int variety_ = 40;
};

inline DataFilePtr WriteFile(io::Storage& storage, NewFile file, const Schema& schema,
                             const Batch& rows, const WriterOptions& options = {}) {
  FileWriter writer(storage, std::move(file), schema, options);
  writer.Write(*rows);
  return std::make_shared<const DataFile>(writer.Close());
}

inline Batch ReadAll(io::Storage& storage, const std::vector<ScanTask>& tasks,
                     const Projection& projection) {
  arrow::RecordBatchVector batches = {
      Unwrap(arrow::RecordBatch::MakeEmpty(projection.arrow_schema()))};
  for (const ScanTask& task : tasks) {
    FileReader reader(storage, task, projection);
    while (const auto batch = reader.Next()) batches.push_back(batch->rows);
  }
  return Unwrap(arrow::ConcatenateRecordBatches(batches));
}

inline ::testing::AssertionResult SameRows(const Batch& actual, const Batch& expected) {
  if (const arrow::Status status = actual->ValidateFull(); !status.ok()) {
    return ::testing::AssertionFailure() << status.ToString();
  }
  if (actual->Equals(*expected)) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << Unwrap(expected->ToStructArray())
                                              ->Diff(*Unwrap(actual->ToStructArray()))
                                              .substr(0, 2000);
}

}  // namespace mwhist::iceberg::fixture
