#include "model/key.h"

#include <xxhash.h>

#include <string>

#include "model/codec.h"

namespace mwhist::model {

std::optional<Key> KeyOf(const Row& row) {
  if (row.event_entity == kEntityRevision) return row.revision_id.transform(Key::OfRevision);
  if (row.source != kSourceEvents) return std::nullopt;

  std::string columns;
  Encoder encoder(columns);
  encoder.Text(row.event_entity.value_or(""));
  encoder.Text(row.event_type.value_or(""));
  encoder.Text(row.event_meta_id.value_or(""));
  if (!row.event_meta_id) {
    encoder.Signed(row.page_id.value_or(row.user_id.value_or(0)));
    encoder.Time(row.event_timestamp.value_or(Timestamp()));
  }
  const XXH128_hash_t digest = XXH3_128bits(columns.data(), columns.size());
  return Key{static_cast<std::int64_t>((digest.high64 >> 2) | (std::uint64_t{1} << 62)),
             static_cast<std::int64_t>(digest.low64)};
}

std::string Describe(std::string_view wiki, Key key) {
  return key.is_revision() ? fmt::format("revision {} of {}", key.low, wiki)
                           : fmt::format("a page or user event of {}", wiki);
}

ContentId ContentOf(const Row& row) {
  const std::string_view hash = row.revision_text_sha1.value_or("");
  if (hash.empty()) return kUnknownContent;
  return static_cast<ContentId>(XXH3_64bits(hash.data(), hash.size()) | 1);
}

TitleId TitleIdOf(const Row& row) {
  const std::optional<std::string_view> title = row.page_title_historical;
  if (!title) return kUnknownTitle;
  const auto seed = static_cast<std::uint64_t>(row.page_namespace_historical.value_or(0));
  return static_cast<TitleId>((XXH3_64bits_withSeed(title->data(), title->size(), seed) >> 1) | 1);
}

SubjectId SubjectIdOf(const Row& row) {
  std::string columns;
  Encoder encoder(columns);
  encoder.Text(row.event_entity.value_or(""));
  encoder.Text(row.event_type.value_or(""));
  encoder.Optional(row.page_id ? row.page_id : row.user_id);
  return static_cast<SubjectId>(XXH3_64bits(columns.data(), columns.size()));
}

}  // namespace mwhist::model
