#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/spec/data_file.h"
#include "iceberg/spec/schema.h"
#include "iceberg/spec/table_metadata.h"

namespace mwhist::iceberg {

inline constexpr std::string_view kMappingProperty = "schema.name-mapping.default";

// Which field the columns of a file without field ids stand for.
struct MappedField {
  std::optional<int> id;
  std::vector<std::string> names;
  std::vector<MappedField> children;
};

// Nothing if the file stores the column without one.
std::optional<int> StoredFieldId(const arrow::Field& stored);

// The columns to read, and how to find them in any of a table's files. Every reader goes by this.
//
// As the specification's "Column projection" has it, a field is the first of these that exists:
// the stored column with its id, the file's identity partition value, the column without an id that
// the name mapping gives, the field's initial default, and NULL.
class Projection {
 public:
  // For files that belong to no table's schema. Columns without ids are matched by name.
  explicit Projection(Schema columns);
  // Make these once for many files. `columns` is often a Select of the schema, and by default all.
  explicit Projection(const TableMetadata& table) : Projection(table, table.schema()) {}
  Projection(const TableMetadata& table, Schema columns);

  // For new rows from outside the table, whose field ids, if they have any, mean something else.
  // What they lack takes the write default.
  static Projection ByName(Schema columns);

  bool by_name() const { return matching_ == Matching::kNamesAlone; }
  const Schema& schema() const { return schema_; }
  // That of the batches read: ToArrow(schema()).
  const std::shared_ptr<arrow::Schema>& arrow_schema() const { return arrow_schema_; }

  // A source for each field, given the file's columns. Names match in any letter case. Throws if
  // the file has no ids, the table has no mapping, and its columns could be read in two ways.
  std::vector<FieldSource> Bind(const arrow::FieldVector& stored, const DataFile& file) const;

  // The field's value in every row of a file that has no column for it.
  std::shared_ptr<arrow::Scalar> Absent(const DataFile& file, const Field& field) const;

 private:
  class Binder;

  enum class Matching : std::uint8_t {
    kMapping,
    kPastNames,  // The table has no mapping, so `mapping_` has each name that a field ever had.
    kNamesAlone,
  };

  // Null if the file's spec has no identity field of this source.
  const Value* PartitionValue(const DataFile& file, int field_id) const;

  Schema schema_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
  std::vector<MappedField> mapping_;
  std::vector<PartitionSpec> specs_;
  Matching matching_ = Matching::kMapping;
};

}  // namespace mwhist::iceberg
