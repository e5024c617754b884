#include "iceberg/parquet/point/key_columns.h"

#include <arrow/array/array_binary.h>

#include <array>
#include <utility>

#include "iceberg/parquet/arrow_schema.h"

namespace mwhist::iceberg::point {
namespace {

Key ToKey(Physical physical, std::string_view plain) {
  if (physical == Physical::kByteArray) return {.bytes = plain};
  Expect(plain.size() == (physical == Physical::kInt32 ? 4 : 8));
  return {.number = plain.size() == 4 ? Load<std::int32_t>(plain.data())
                                      : Load<std::int64_t>(plain.data())};
}

std::optional<KeyBounds> BoundsOf(const Leaf& leaf, const Summary& summary) {
  if (!summary.min || !summary.max) return std::nullopt;
  return KeyBounds{ToKey(leaf.physical, *summary.min), ToKey(leaf.physical, *summary.max)};
}

class PagedKeys : public KeyColumn {
 public:
  PagedKeys(const RangeReader& file, const RowGroup& group, const Leaf& leaf, PageDecoder& decoder)
      : file_(file), chunk_(group.chunks[leaf.chunk]), leaf_(leaf), decoder_(decoder) {
    if (leaf.AllNull(chunk_.summary, group.rows)) return;
    if (leaf.Constant(chunk_.summary)) {
      pages_.push_back({{0, group.rows}, BoundsOf(leaf, chunk_.summary), true});
      return;
    }
    indexes_ = file.Fetch(std::array{chunk_.offset_index, chunk_.column_index});
    const std::vector<PageLocation> locations = ParseOffsetIndex(indexes_.views[0], group.rows);
    const std::vector<Summary> summaries = indexes_.views[1].empty()
                                               ? std::vector<Summary>(locations.size())
                                               : ParseColumnIndex(indexes_.views[1], locations);
    dictionary_ = {chunk_.start, locations[0].bytes.offset - chunk_.start};
    pages_.reserve(locations.size());
    stored_.reserve(locations.size());
    for (std::size_t i = 0; i < locations.size(); ++i) {
      const auto& [bytes, first_row, end_row] = locations[i];
      if (leaf.AllNull(summaries[i], end_row - first_row)) continue;
      pages_.push_back({{first_row, end_row},
                        BoundsOf(leaf, summaries[i]),
                        leaf.Constant(summaries[i]).has_value()});
      stored_.push_back(bytes);
    }
  }

  std::span<const KeyPage> pages() const override { return pages_; }

  void Fetch(std::span<const std::size_t> pages) override {
    if (pages.empty()) return;
    std::vector<ByteRange> ranges = {dictionary_};
    for (const std::size_t page : pages) ranges.push_back(stored_[page]);
    fetched_ = file_.Fetch(ranges);
    decoder_.OpenChunk({file_.path(), chunk_.codec, file_.is_ours(), fetched_.views[0]}, leaf_);
  }

  void Decode(std::size_t page, std::span<const RowRange> ranges, const KeyBounds& sought,
              std::vector<KeyRun>& runs) override {
    Assert(decoded_ + 1 < fetched_.views.size(), "only pages that were announced are decoded");
    const RowRange held = pages_[page].rows;
    decoder_.OpenPage(fetched_.views[++decoded_], held.end - held.begin);
    const bool is_text = leaf_.physical == Physical::kByteArray;
    for (std::int64_t next = held.begin; const RowRange rows : ranges) {
      decoder_.SkipRows(rows.begin - std::exchange(next, rows.end));
      decoder_.VisitValues(rows.end - rows.begin, [&](std::string_view plain, std::int64_t first,
                                                      std::int64_t count) {
        const Key key = ToKey(leaf_.physical, plain);
        if (!is_text && (key.number < sought.min.number || key.number > sought.max.number)) return;
        runs.push_back({{rows.begin + first, rows.begin + first + count}, key});
      });
    }
  }

 private:
  const RangeReader& file_;
  const Chunk& chunk_;
  const Leaf& leaf_;
  PageDecoder& decoder_;
  FetchedRanges indexes_;
  ByteRange dictionary_;
  std::vector<KeyPage> pages_;
  std::vector<ByteRange> stored_;  // For each of `pages_`.
  FetchedRanges fetched_;          // The dictionary, then the pages announced.
  std::size_t decoded_ = 0;
};

class ArrayKeys : public KeyColumn {
 public:
  explicit ArrayKeys(std::shared_ptr<arrow::Array> array)
      : array_(std::move(array)), page_{{0, array_->length()}} {}

  std::span<const KeyPage> pages() const override { return {&page_, 1}; }
  void Fetch(std::span<const std::size_t> /*pages*/) override {}

  void Decode(std::size_t /*page*/, std::span<const RowRange> ranges, const KeyBounds& /*sought*/,
              std::vector<KeyRun>& runs) override {
    const auto* text = dynamic_cast<const arrow::BinaryArray*>(array_.get());
    for (std::int64_t row = ranges.front().begin; row < ranges.back().end; ++row) {
      if (array_->IsNull(row)) continue;
      runs.push_back({{row, row + 1},
                      text != nullptr ? Key{.bytes = text->GetView(row)}
                                      : Key{std::get<std::int64_t>(ValueAt(*array_, row))}});
    }
  }

 private:
  std::shared_ptr<arrow::Array> array_;
  KeyPage page_;
};

}  // namespace

bool MayHold(const RowGroup& group, const Leaf& leaf, const Key& value) {
  const Summary& summary = group.chunks[leaf.chunk].summary;
  if (leaf.AllNull(summary, group.rows)) return false;
  const std::optional<KeyBounds> bounds = BoundsOf(leaf, summary);
  return !bounds || (bounds->min <= value && value <= bounds->max);
}

std::unique_ptr<KeyColumn> OpenPagedKeys(const RangeReader& file, const RowGroup& group,
                                         const Leaf& leaf, PageDecoder& decoder) {
  return std::make_unique<PagedKeys>(file, group, leaf, decoder);
}

std::unique_ptr<KeyColumn> OpenArrayKeys(std::shared_ptr<arrow::Array> array) {
  return std::make_unique<ArrayKeys>(std::move(array));
}

}  // namespace mwhist::iceberg::point
