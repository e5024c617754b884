#pragma once

#include <string>
#include <string_view>

#include "iceberg/spec/table_metadata.h"

namespace mwhist::iceberg {

// Reads a metadata file of format 1 or 2, plain or gzipped. Throws an Error for anything else.
TableMetadata ParseTableMetadata(std::string_view bytes);

std::string ToJson(const TableMetadata& metadata);
std::string ToJson(const Schema& schema);
// The bare array of fields.
std::string FieldsToJson(const PartitionSpec& spec);

}  // namespace mwhist::iceberg
