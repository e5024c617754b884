#pragma once

#include <vector>

#include "sources/baseline.h"
#include "sources/input_files.h"

namespace mwhist::sources {

// Throws BadInput for whatever the files' names and first bytes show to be wrong.
BaselineFiles ChooseFiles(const BaselineRequest& request, Reporter& reporter);

}  // namespace mwhist::sources
