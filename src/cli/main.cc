#include "cli/commands.h"

// A run makes many millions of small objects, and glibc takes several times as long over them.
#ifdef MWHIST_USES_MIMALLOC
#include <mimalloc-new-delete.h>
#endif

int main(int argc, char** argv) {
#ifdef MWHIST_USES_MIMALLOC
  // By default it holds freed memory for a second, in which a run can take a quarter more.
  mi_option_set_default(mi_option_purge_delay, /*milliseconds=*/20);
#endif
  return mwhist::cli::RunProgram(argc, argv, mwhist::cli::kCommands);
}
