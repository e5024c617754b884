#pragma once

#include <filesystem>
#include <functional>

namespace mwhist {

// Has `write` make a new file beside `path`, and then puts that in its place. If anything fails or
// crashes, what was at `path` stays whole. A link is followed, and permissions are kept.
void ReplaceFile(const std::filesystem::path& path,
                 const std::function<void(const std::filesystem::path&)>& write);

}  // namespace mwhist
