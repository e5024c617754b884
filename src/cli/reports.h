#pragma once

// The results of the two jobs, for people and for programs.

#include <string>

#include "cli/session.h"
#include "store/table/completeness.h"

namespace mwhist::load {
struct IngestReport;
struct ReconcileReport;
}  // namespace mwhist::load

namespace mwhist::cli {

std::string TextOf(const load::IngestReport& report);
Json JsonOf(const load::IngestReport& report);

std::string TextOf(const load::ReconcileReport& report);
Json JsonOf(const load::ReconcileReport& report);

Json JsonOf(const store::Doubts& doubts);
Json JsonOf(const std::vector<store::Hole>& holes);

}  // namespace mwhist::cli
