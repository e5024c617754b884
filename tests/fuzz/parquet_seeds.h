#pragma once

#include <string>
#include <vector>

namespace mwhist::fuzz {

// Inputs for parquet_file_fuzzer.cc and parquet_page_fuzzer.cc, made by the Parquet library.
std::vector<std::string> ParquetFileSeeds();
std::vector<std::string> ParquetPageSeeds();

}  // namespace mwhist::fuzz
