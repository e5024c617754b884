#pragma once

// The results of the two jobs, for people and for programs.

#include <string>

#include "cli/session.h"
#include "store/completeness.h"

namespace mwhist::jobs {
struct IngestReport;
struct ReconcileReport;
}  // namespace mwhist::jobs

namespace mwhist::cli {

std::string TextOf(const jobs::IngestReport& report);
Json JsonOf(const jobs::IngestReport& report);

std::string TextOf(const jobs::ReconcileReport& report);
Json JsonOf(const jobs::ReconcileReport& report);

Json JsonOf(const store::Doubts& doubts);
Json JsonOf(const std::vector<store::Hole>& holes);

}  // namespace mwhist::cli
