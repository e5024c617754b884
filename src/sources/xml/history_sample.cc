#include "sources/xml/history_sample.h"

#include <algorithm>

namespace mwhist::sources::xml {
namespace {

constexpr std::size_t kSampledRevisions = 100'000;
// An export that was resumed may have a few pages twice.
constexpr std::int64_t kPagesPerStray = 100;

}  // namespace

void HistorySample::Add(const model::RevisionRecord& revision) {
  last_revision_ = std::max(last_revision_, revision.id);
  last_page_ = std::max(last_page_, revision.page_id);
  if (revisions_.size() == kSampledRevisions || !revisions_.insert(revision.id).second) return;
  pages_.insert(revision.page_id);
  if (revision.parent_id > 0) ++with_parent_;
}

bool HistorySample::IsCurrentOnly() const {
  const std::int64_t replaced = std::ssize(revisions_) - std::ssize(pages_);
  if (with_parent_ > 0) return with_parent_ > 2 * replaced;
  // With no parents to go by, the ids tell: a creation takes one of each kind, and an edit only a
  // revision's.
  return replaced * kPagesPerStray < std::ssize(pages_) &&
         last_revision_ - last_page_ > 2 * replaced;
}

}  // namespace mwhist::sources::xml
