#pragma once

// What a file holds, unpacked. Dumps are packed in more ways than other input is.

#include <functional>
#include <string>

#include "base/runtime.h"
#include "io/input_files.h"

namespace mwhist::sources::xml {

// Gives the next bytes, about a megabyte at a time, and none only at the end.
using NextChunk = std::function<std::string()>;

// Calls `take` for the file, or for each file in a 7z archive until it returns false. `name` is for
// messages. Advances the reporter by the stored bytes, and unpacks ahead if it has several threads.
// Throws BadInput, naming the file, as io::InputStream does.
void ReadContent(const io::InputFile& file, const Runtime& runtime,
                 const std::function<bool(const std::string& name, const NextChunk&)>& take);

}  // namespace mwhist::sources::xml
