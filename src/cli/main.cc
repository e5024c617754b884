#include <malloc.h>

#include "cli/commands.h"

int main(int argc, char** argv) {
  // The Parquet library allocates a compressor for each page, and so large a request makes glibc
  // sweep its fast bins every time.
  mallopt(M_MXFAST, 0);
  return mwhist::cli::RunProgram(argc, argv, mwhist::cli::kCommands);
}
