#pragma once

#include <arrow/type_fwd.h>

#include <array>
#include <span>

#include "io/input_files.h"
#include "sources/baseline.h"
#include "sources/baseline/tally.h"

namespace mwhist::sources {

// Reads one form of snapshot. A new form implements this, and joins kBaselineReaders.
class BaselineReader {
 public:
  virtual ~BaselineReader() = default;

  virtual std::string_view form() const = 0;

  // `in_folder` is false if the user named this very file.
  virtual bool Recognizes(const io::InputFile& file, bool in_folder) const = 0;

  // Sees all of the snapshot's files before any is read. It may leave some out, or throw BadInput.
  virtual void Check(std::vector<io::InputFile>& /*files*/, Month, Reporter&) const {}

  // As ReadBaseline, but only the rows that its thread's tally admits. It reports its progress.
  virtual void Read(std::span<const io::InputFile> files, const BaselineRequest& request,
                    std::span<Tally> tallies, const TakeBatch& take,
                    const Runtime& runtime) const = 0;
};

const BaselineReader& WideParquetReader();
const BaselineReader& DumpReader();

// A file goes to the first that recognizes it.
inline constexpr std::array kBaselineReaders = {WideParquetReader, DumpReader};

inline constexpr std::string_view kReadingStage = "Reading the snapshot";

// Throws BadInput for whatever the files' names and first bytes show to be wrong.
BaselineFiles ChooseFiles(const BaselineRequest& request, Reporter& reporter);

}  // namespace mwhist::sources
