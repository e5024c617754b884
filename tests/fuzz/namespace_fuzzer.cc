// A namespace map, in the format that its first byte suggests.

#include "fuzzer.h"
#include "sources/namespaces/formats.h"

namespace mwhist::fuzz {

void Try(std::string_view input) {
  const auto read = input.starts_with('{') ? sources::ReadNamespaceJson : sources::ReadNamespaceCsv;
  for (const auto& [wiki, namespaces] : read("enwiki.json", input).content) {
    Require(!wiki.empty() && !namespaces.empty());
  }
}

}  // namespace mwhist::fuzz
