#pragma once

// The elements of MediaWiki's export schemas, from 0.3 to 0.11, that rows are made from.

#include <cstdint>
#include <string_view>

namespace mwhist::sources::xml {

enum class Element : std::uint8_t {
  kOther,  // And all inside it.
  kRoot,
  kSiteInfo,
  kNamespaces,
  kPage,
  kRevision,
  kLogItem,
  kContributor,
  kFurtherSlot,
  kRedirect,
  kMinor,
  kComment,
  kText,
  // From here on, the element's text is its value.
  kSiteName,
  kDatabase,
  kBase,
  kNamespace,
  kTitle,
  kPageNamespace,
  kPageId,
  kId,
  kParentId,
  kTimestamp,
  kHash,
  kUserName,
  kUserId,
  kLogType,
  kLogAction,
  kLogTitle,
  kLogParameters,
};

constexpr bool HasValue(Element element) { return element >= Element::kSiteName; }

Element ChildOf(Element parent, std::string_view name);

}  // namespace mwhist::sources::xml
