#pragma once

// One XML dump's elements, as records.

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "model/rebuild/records.h"
#include "sources/xml/content.h"

namespace mwhist::sources::xml {

// What <siteinfo> says. Old schemas lack some of it.
struct Site {
  std::string database;
  std::string name;
  std::string host;
  std::string page_url;  // As model::PageUrlPattern gives it.
  std::map<std::int32_t, std::string> namespaces;
};

class DumpSink {
 public:
  virtual ~DumpSink() = default;

  virtual void Add(const Site& site) = 0;
  // Its parent is unset where it has no <parentid>, and its redirect flag with no <redirect>.
  virtual void Add(const model::RevisionRecord& revision) = 0;
  virtual void Add(const model::LogRecord& entry, bool is_understood) = 0;
};

// On a thread for each sink, which share the records. Throws BadInput, naming the file and the
// line.
void ParseDump(const std::string& name, const NextChunk& next, std::span<DumpSink* const> sinks);

}  // namespace mwhist::sources::xml
