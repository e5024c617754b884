#pragma once

// Expat, with limits on its input, and errors that name the file and the line.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sources/xml/content.h"

namespace mwhist::sources::xml {

class Attributes {
 public:
  explicit Attributes(const char** names_and_values) : list_(names_and_values) {}

  std::optional<std::string_view> Find(std::string_view name) const {
    for (const char** at = list_; *at != nullptr; at += 2) {
      if (at[0][0] == name.front() && at[0] == name) return at[1];
    }
    return std::nullopt;
  }

 private:
  const char** list_;
};

// The parser puts the file and the line before the message of any BadInput that it throws.
class ElementHandler {
 public:
  virtual ~ElementHandler() = default;

  // Returns whether it wants the text that follows, up to the next tag. `name` has no prefix.
  virtual bool Start(std::string_view name, Attributes attributes) = 0;
  virtual void Text(std::string_view piece) = 0;
  virtual void End() = 0;
};

// Reads a dump, or several that follow one another, on a thread for each handler. Each may be told
// of the header, and one of the root's end. Throws BadInput.
void ParseXml(const std::string& name, const NextChunk& next,
              std::span<const std::unique_ptr<ElementHandler>> handlers);

}  // namespace mwhist::sources::xml
