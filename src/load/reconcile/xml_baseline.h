#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/input_files.h"
#include "load/reconcile/baseline.h"

namespace mwhist::load {

// As WriteBaselineHere, from one wiki's XML dump. A baseline that is not monthly is given its end.
// Returns, for the user, what the dump cannot tell.
std::vector<std::string> WriteXmlBaseline(const store::Workspace& workspace,
                                          const ReconcileRequest& request,
                                          std::span<const io::InputFile> files, Baseline& baseline);

}  // namespace mwhist::load
