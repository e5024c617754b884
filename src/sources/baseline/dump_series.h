#pragma once

#include <span>

#include "base/runtime.h"
#include "io/input_files.h"

namespace mwhist::sources {

// Throws BadInput if a wiki's yearly or monthly dumps stop before `month`, or skip a period. The
// publisher writes no file for a period without rows, as after an import of old revisions, so a
// skip is only a warning where the next file shows that no page was edited in it.
void CheckDumpSeries(std::span<const io::InputFile> dumps, Month month, Reporter& reporter);

}  // namespace mwhist::sources
