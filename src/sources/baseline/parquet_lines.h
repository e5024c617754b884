#pragma once

// A dump that was saved again as Parquet. Its rows are turned back into lines, so that the rules
// for a dump's lists and NULLs exist once.

#include <memory>

#include "io/input_files.h"
#include "sources/baseline/line_reader.h"

namespace mwhist::sources {

// Whether a Parquet file has a dump's columns with no lists among them, unlike the wide table's.
bool HoldsDump(const io::InputFile& parquet);

// A header as line 0, and then each row under its own number.
std::shared_ptr<LineSource> OpenParquetLines(const io::InputFile& file);

}  // namespace mwhist::sources
