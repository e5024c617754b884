#pragma once

// The two forms of a snapshot. Each reader works on `runtime.threads` threads and reports progress.

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <span>

#include "io/input_files.h"
#include "sources/baseline.h"
#include "sources/baseline/tally.h"

namespace mwhist::sources {

// `tallies` has one for each thread.
void ReadDumps(std::span<const io::InputFile> files, const BaselineRequest& request,
               std::span<Tally> tallies, const TakeBatch& take, const Runtime& runtime);
void ReadWideParquet(std::span<const io::InputFile> files, const BaselineRequest& request,
                     std::span<Tally> tallies, const TakeBatch& take, const Runtime& runtime);

inline constexpr std::string_view kReadingStage = "Reading the snapshot";

}  // namespace mwhist::sources
