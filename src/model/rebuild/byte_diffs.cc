#include "model/rebuild/byte_diffs.h"

#include "model/rebuild/record_sorter.h"
#include "model/row_codec.h"

namespace mwhist::model {

void ByteDiffs::AddSize(std::int64_t revision_id, std::int64_t bytes) {
  if (bytes != kUnknownBytes) sizes_.Add({revision_id, bytes});
}

void ByteDiffs::Hold(const RebuiltRow& made) {
  const std::scoped_lock lock(mutex_);
  buffer_.clear();
  EncodeRow(made.row, buffer_);
  waiting_.Add({*made.row.revision_parent_id, made.present.page_is_redirect}, buffer_);
}

void ByteDiffs::WriteRows(const RowOutput& out) {
  Drain(waiting_, [&](const Waiting& waiting, std::string_view encoded) {
    const std::int64_t parent_id = waiting.parent_id;
    while (sizes_.Peek() != nullptr && sizes_.Peek()->key.revision_id < parent_id) sizes_.Pop();
    RebuiltRow made = {DecodeRow(encoded)};
    made.present.page_is_redirect = waiting.page_is_redirect;
    if (const auto* size = sizes_.Peek(); size != nullptr && size->key.revision_id == parent_id) {
      made.row.revision_text_bytes_diff = *made.row.revision_text_bytes - size->key.bytes;
    }
    out.Take(made);
  });
}

}  // namespace mwhist::model
