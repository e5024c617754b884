#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string_view>

namespace mwhist::sources {

// Where an array's values lie, for messages.
struct ColumnPlace {
  std::string_view file;
  std::string_view column;
  std::int64_t first_row = 1;
};

// A column of the wide table as the history table's `type`, whichever engine wrote it: times may be
// text or timestamps of any unit, and numbers of any width. Throws BadInput for a value that does
// not fit, text that is not UTF-8 and a time that is not plausible.
std::shared_ptr<arrow::Array> ConformColumn(std::shared_ptr<arrow::Array> array,
                                            const std::shared_ptr<arrow::DataType>& type,
                                            const ColumnPlace& place);

}  // namespace mwhist::sources
