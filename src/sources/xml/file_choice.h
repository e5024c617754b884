#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/runtime.h"
#include "io/input_files.h"
#include "sources/baseline.h"

namespace mwhist::sources::xml {

// The XML dumps at the request's paths, largest first. With none, the snapshot has another form,
// and the request can still be read: it is given the pipes that were looked into. Throws BadInput
// if there are both, and NotYet if a dump is still being written.
std::vector<io::InputFile> ChooseDumps(BaselineRequest& request, const Runtime& runtime);

// Whether a file that has this name and starts so is a dump. WikiTeam's archives hold other files,
// among them a short export for each image.
bool IsDump(std::string_view name, std::string_view start);

}  // namespace mwhist::sources::xml
