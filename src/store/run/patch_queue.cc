#include "store/run/patch_queue.h"

namespace mwhist::store {

void PatchQueue::Add(std::size_t wiki, const model::Change& change) {
  Assert(change.candidate == nullptr && change.stored && change.key.is_revision(),
         "a patch amends a stored revision");
  const auto& [page_id, time] = *change.stored;
  const RowOrder row = {.month = MonthOf(time),
                        .wiki = wiki,
                        .has_page = page_id.has_value(),
                        .page_id = page_id.value_or(0),
                        .position = {time, change.key.low}};
  const std::scoped_lock lock(mutex_);
  encoded_.clear();
  model::Encoder out(encoded_);
  change.patch.Encode(out);
  sorter_.Add({row, added_++}, encoded_);
}

PatchQueue::Next PatchQueue::Take(Arena& text) {
  Assert(!empty(), "a patch is left to take");
  const RowOrder row = sorter_.Peek()->key.row;
  model::Change change = {
      .key = model::Key::OfRevision(row.position.id),
      .stored = {{row.has_page ? std::optional(row.page_id) : std::nullopt, row.position.time}}};
  for (; !empty() && sorter_.Peek()->key.row == row; sorter_.Pop()) {
    model::Decoder in(text.Keep(sorter_.Peek()->payload));
    change.patch.Merge(model::RowPatch::Decode(in));
  }
  return {row.wiki, change};
}

}  // namespace mwhist::store
