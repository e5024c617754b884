#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/row.h"

namespace mwhist::model {

// Names a row, a page, a TitleId or a SubjectId within its wiki. Stored in the patch log.
struct Key {
  std::int64_t high = 0;
  std::int64_t low = 0;

  static constexpr Key OfRevision(std::int64_t id) { return {0, id}; }
  static constexpr Key OfPage(std::int64_t id) { return {1, id}; }
  static constexpr Key OfDigest(std::int64_t digest) { return {2, digest}; }
  // Page and user rows have a 126-bit digest of their key's columns, which lies above these.
  constexpr bool is_revision() const { return high == 0; }

  auto operator<=>(const Key&) const = default;
};

// Nothing for a snapshot's page and user rows, which have no key.
std::optional<Key> KeyOf(const Row& row);

// Such as `revision 12 of enwiki`, for messages.
std::string Describe(std::string_view wiki, Key key);

// Stands for a revision's hash. Two hashes of one page collide with a chance of 1 in 2^63.
using ContentId = std::int64_t;
inline constexpr ContentId kUnknownContent = 0;
ContentId ContentOf(const Row& row);

// Stands for a namespace and a title. Stored in the patch log.
using TitleId = std::int64_t;
inline constexpr TitleId kUnknownTitle = 0;
TitleId TitleIdOf(const Row& row);

// Stands for a page or user row's type, and its page or user. Stored in the patch log.
using SubjectId = std::int64_t;
SubjectId SubjectIdOf(const Row& row);

// How the `event_meta_id` of a page or user row starts if it was read from the wiki.
inline constexpr std::string_view kReadingIdPrefix = "log:";

}  // namespace mwhist::model
