#pragma once

#include <vector>

#include "io/input_files.h"
#include "sources/baseline.h"

namespace mwhist::sources {

// Throws BadInput for whatever the files' names and first bytes show to be wrong.
BaselineFiles ChooseFiles(const BaselineRequest& request, Reporter& reporter);

}  // namespace mwhist::sources
