#include "sources/xml/elements.h"

#include <array>

namespace mwhist::sources::xml {
namespace {

struct Child {
  Element parent;
  std::string_view name;
  Element element;
};

// The commonest come first.
constexpr auto kChildren = [] {
  using enum Element;
  return std::to_array<Child>({
      {kRevision, "id", kId},
      {kRevision, "parentid", kParentId},
      {kRevision, "timestamp", kTimestamp},
      {kRevision, "contributor", kContributor},
      {kRevision, "minor", kMinor},
      {kRevision, "comment", kComment},
      {kRevision, "text", kText},
      {kRevision, "sha1", kHash},
      {kRevision, "content", kFurtherSlot},
      {kContributor, "username", kUserName},
      {kContributor, "id", kUserId},
      {kContributor, "ip", kUserName},
      {kPage, "revision", kRevision},
      {kPage, "title", kTitle},
      {kPage, "ns", kPageNamespace},
      {kPage, "id", kPageId},
      {kPage, "redirect", kRedirect},
      {kPage, "logitem", kLogItem},
      {kFurtherSlot, "text", kText},
      {kRoot, "page", kPage},
      {kRoot, "logitem", kLogItem},
      {kRoot, "siteinfo", kSiteInfo},
      {kLogItem, "id", kId},
      {kLogItem, "timestamp", kTimestamp},
      {kLogItem, "contributor", kContributor},
      {kLogItem, "type", kLogType},
      {kLogItem, "action", kLogAction},
      {kLogItem, "logtitle", kLogTitle},
      {kLogItem, "params", kLogParameters},
      {kSiteInfo, "sitename", kSiteName},
      {kSiteInfo, "dbname", kDatabase},
      {kSiteInfo, "base", kBase},
      {kSiteInfo, "namespaces", kNamespaces},
      {kNamespaces, "namespace", kNamespace},
  });
}();

}  // namespace

Element ChildOf(Element parent, std::string_view name) {
#pragma GCC unroll 64
  for (const Child& child : kChildren) {
    if (child.parent == parent && child.name == name) return child.element;
  }
  return Element::kOther;
}

}  // namespace mwhist::sources::xml
