#pragma once

// Limits on input, far above real data. docs/inputs.md states them.

#include <cstddef>

namespace mwhist::sources {

// One event, or one line of a dump. Real ones take a few kilobytes.
inline constexpr std::size_t kMaxRecordBytes = std::size_t{16} << 20;

// A title, a name or a log entry's parameters in an XML dump. A revision's text is never held.
inline constexpr std::size_t kMaxXmlValueBytes = std::size_t{1} << 20;

// Objects and arrays inside one another. Real events reach 6.
inline constexpr int kMaxNesting = 64;

// One namespace map, unpacked. That of all Wikimedia takes under 10 MB.
inline constexpr std::size_t kMaxNamespaceFileBytes = std::size_t{64} << 20;

// One answer of a wiki, unpacked. MediaWiki ends its lists at 8 MB of values.
inline constexpr std::size_t kMaxWikiAnswerBytes = std::size_t{32} << 20;

}  // namespace mwhist::sources
