#include "store/state/sighting_sorter.h"

#include <xxhash.h>

#include <ranges>

#include "model/row_codec.h"

namespace mwhist::store {
namespace {

constexpr std::size_t kStretchRows = 8192;
constexpr std::int64_t kSortBytesPerDigest = 32;

template <typename Record>
bool SameSubject(const Record& one, const Record& other) {
  return one.id() == other.id() && one.wiki_id == other.wiki_id;
}

// The sort key has the wiki.
template <typename Record>
void EncodeSighting(Record sighting, std::string& out) {
  sighting.wiki_id.reset();
  model::EncodeState(sighting, out);
}

template <typename Record>
void KeepText(Record& record, Arena& arena) {
  Record::ForEachColumn(
      [&]<typename T>(const char*, std::optional<T> Record::* member, const char*) {
        std::optional<T>& value = record.*member;
        if constexpr (std::same_as<T, std::string_view>) {
          if (value && member != &Record::wiki_id) value = arena.Keep(*value);
        } else if constexpr (std::same_as<T, model::TextList>) {
          if (value) value = model::TextList(arena.Keep(value->packed()));
        }
      });
}

}  // namespace

template <typename Record>
SightingSorter<Record>::SightingSorter(const SortSpace& space, Merger merge, bool skips_copies)
    : merge_(merge),
      recent_digests_(skips_copies ? space.memory_bytes / kSortBytesPerDigest : 0),
      sorter_(space) {}

template <typename Record>
const std::string* SightingSorter<Record>::Intern(std::string_view wiki) {
  if (last_wiki_ != nullptr && *last_wiki_ == wiki) return last_wiki_;
  const auto found = wikis_.find(wiki);
  return last_wiki_ = found != wikis_.end() ? &*found : &*wikis_.emplace(wiki).first;
}

template <typename Record>
bool SightingSorter<Record>::IsCopy(const Record& sighting, std::string_view encoded) {
  if (recent_digests_.empty()) return false;
  const std::string_view wiki = sighting.wiki_id.value();
  const std::uint64_t digest =
      XXH3_64bits_withSeed(encoded.begin(), encoded.size(), XXH3_64bits(wiki.begin(), wiki.size()));
  std::atomic<std::uint64_t>& recent = recent_digests_[digest % recent_digests_.size()];
  if (recent.load(std::memory_order_relaxed) == digest) return true;
  recent.store(digest, std::memory_order_relaxed);
  return false;
}

template <typename Record>
void SightingSorter<Record>::Add(std::span<const Record> sightings) {
  std::string encoded;
  std::vector<std::pair<const Record*, std::size_t>> ends;
  for (const auto neighbours : sightings | std::views::chunk_by(SameSubject<Record>)) {
    Record merged = neighbours.front();
    for (const Record& other : neighbours | std::views::drop(1)) merge_(merged, other);
    const std::size_t start = encoded.size();
    EncodeSighting(merged, encoded);
    if (IsCopy(merged, std::string_view(encoded).substr(start))) {
      encoded.resize(start);
    } else {
      ends.emplace_back(&neighbours.front(), encoded.size());
    }
  }
  const std::scoped_lock lock(mutex_);
  std::size_t start = 0;
  for (const auto& [subject, end] : ends) {
    sorter_.Add({Intern(subject->wiki_id.value()), subject->id()},
                std::string_view(encoded).substr(start, end - start));
    start = end;
  }
}

template <typename Record>
void SightingSorter<Record>::Retract(const Record& sighting) {
  std::string encoded;
  EncodeSighting(sighting, encoded);
  const std::scoped_lock lock(mutex_);
  sorter_.Add({Intern(sighting.wiki_id.value()), sighting.id(), /*is_retracted=*/true}, encoded);
}

template <typename Record>
SightingSorter<Record>::Stretch SightingSorter<Record>::Take() {
  Stretch stretch;
  const std::scoped_lock lock(mutex_);
  Arena seen;  // The text of one subject's sightings.
  while (sorter_.Peek() != nullptr && stretch.merged.size() < kStretchRows) {
    const SortKey key = sorter_.Peek()->key;
    Record merged{*key.wiki, key.id};
    std::size_t count = 0;
    for (; sorter_.Peek() != nullptr && !(key < sorter_.Peek()->key); sorter_.Pop()) {
      const auto& [own_key, payload] = *sorter_.Peek();
      auto sighting = model::DecodeState<Record>(own_key.is_retracted ? stretch.text.Keep(payload)
                                                                      : seen.Keep(payload));
      sighting.wiki_id = merged.wiki_id;
      if (own_key.is_retracted) {
        stretch.retracted.push_back(sighting);
      } else if (count++ == 0) {
        merged = sighting;
      } else {
        merge_(merged, sighting);
      }
      // One busy editor's sightings must not fill the memory.
      if (count % kStretchRows < kStretchRows - 1) continue;
      const Arena earlier = std::exchange(seen, {});
      KeepText(merged, seen);
    }
    KeepText(stretch.merged.emplace_back(merged), stretch.text);
    seen.Clear();
  }
  return stretch;
}

template class SightingSorter<model::PageRow>;
template class SightingSorter<model::UserRow>;

}  // namespace mwhist::store
