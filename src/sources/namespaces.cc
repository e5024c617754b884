#include "sources/namespaces.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "io/input_files.h"
#include "sources/limits.h"
#include "sources/namespaces/formats.h"

namespace mwhist::sources {
namespace {

std::string ReadText(const io::InputFile& file) {
  io::InputStream stream(file);
  std::string text;
  std::array<char, 64 << 10> block;
  while (const std::size_t size = stream.Read(block)) {
    text.append(block.data(), size);
    if (text.size() > kMaxNamespaceFileBytes) {
      throw BadInput("{}: over {} MiB, the limit for a namespace map", file.name(),
                     kMaxNamespaceFileBytes >> 20);
    }
  }
  io::RequireText(file.name(), text);
  if (text.starts_with(io::kByteOrderMark)) text.erase(0, io::kByteOrderMark.size());
  return text;
}

WikiNamespaces ReadFile(const io::InputFile& file) {
  const std::string text = ReadText(file);
  const char first = text[std::min(text.find_first_not_of(" \t\r\n"), text.size())];
  if (first == '<') {
    throw BadInput(
        "{}: this is HTML or XML, not a namespace map; fetch it again, following "
        "redirects and asking for format=json",
        file.name());
  }
  const bool is_json = first == '{' || first == '[' || text.contains("\n{");
  WikiNamespaces map = (is_json ? ReadNamespaceJson : ReadNamespaceCsv)(file.name(), text);
  if (map.content.empty()) {
    throw BadInput(
        "{}: no namespaces found; expected siteinfo, the project namespace map, or a CSV "
        "with the header dbname,namespace,namespace_is_content",
        file.name());
  }
  return map;
}

}  // namespace

WikiNamespaces ReadNamespaces(std::span<const std::string> paths) {
  WikiNamespaces map;
  for (const io::InputFile& file : io::ListInputFiles(paths)) {
    WikiNamespaces later = ReadFile(file);
    for (auto& [wiki, namespaces] : later.content) map.content[wiki] = std::move(namespaces);
    for (auto& [wiki, site] : later.sites) {
      site.FillFrom(map.sites[wiki]);
      map.sites[wiki] = std::move(site);
    }
  }
  if (map.content.empty() && !paths.empty()) {
    throw BadInput("{}: no namespace map found there", fmt::join(paths, ", "));
  }
  return map;
}

}  // namespace mwhist::sources
