#include "store/run/patch_queue.h"

namespace mwhist::store {

void PatchQueue::Add(std::size_t wiki, const model::Change& patch) {
  Assert(patch.claim == nullptr && patch.stored && patch.key.is_revision(),
         "a patch amends a stored revision");
  const auto& [page_id, time] = *patch.stored;
  const RowOrder row = {.month = MonthOf(time),
                        .wiki = wiki,
                        .has_page = page_id.has_value(),
                        .page_id = page_id.value_or(0),
                        .position = {time, patch.key.low}};
  const std::scoped_lock lock(mutex_);
  encoded_.clear();
  model::Encoder out(encoded_);
  patch.amendment.Encode(out);
  sorter_.Add({row, added_++}, encoded_);
}

PatchQueue::Next PatchQueue::Take(Arena& text) {
  Assert(!empty(), "a patch is left to take");
  const RowOrder row = sorter_.Peek()->key.row;
  model::Change patch = {
      .key = model::Key::OfRevision(row.position.id),
      .stored = {{row.has_page ? std::optional(row.page_id) : std::nullopt, row.position.time}}};
  for (; !empty() && sorter_.Peek()->key.row == row; sorter_.Pop()) {
    model::Decoder in(text.Keep(sorter_.Peek()->payload));
    patch.amendment.Merge(model::Amendment::Decode(in));
  }
  return {row.wiki, patch};
}

}  // namespace mwhist::store
