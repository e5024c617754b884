#include "iceberg/parquet/point/matcher.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/error.h"

namespace mwhist::iceberg::point {
namespace {

// Rows of one page that may hold one of some values, which ascend.
struct Visit {
  std::size_t page = 0;
  RowRange rows;
  std::size_t first_value = 0;
  std::size_t end_value = 0;
};

RowRange Overlap(RowRange a, RowRange b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

// The items, which ascend by their rows, that overlap `rows`.
template <typename Item>
std::span<const Item> Overlapping(std::span<const Item> items, RowRange rows) {
  const auto first = std::ranges::partition_point(
      items, [&](const Item& item) { return item.rows.end <= rows.begin; });
  const auto end = std::ranges::partition_point(
      first, items.end(), [&](const Item& item) { return item.rows.begin < rows.end; });
  return {first, end};
}

// Plans to look within `rows` for `values` from `first_value` on.
void PlanVisits(std::span<const KeyPage> pages, RowRange rows, const std::vector<Key>& values,
                std::size_t first_value, std::vector<Visit>& visits) {
  for (const KeyPage& page : Overlapping(pages, rows)) {
    auto first = values.begin() + static_cast<std::ptrdiff_t>(first_value);
    auto end = values.end();
    if (page.bounds) {
      first = std::lower_bound(first, end, page.bounds->min);
      end = std::upper_bound(first, end, page.bounds->max);
    }
    if (first == end) continue;
    visits.emplace_back(&page - pages.data(), Overlap(page.rows, rows), first - values.begin(),
                        end - values.begin());
  }
}

// In order, and joined where they overlap.
std::vector<RowRange> RowsVisited(std::span<const Visit> visits) {
  std::vector ranges(std::from_range, visits | std::views::transform(&Visit::rows));
  std::ranges::sort(ranges, {}, &RowRange::begin);
  std::vector<RowRange> joined;
  for (const RowRange rows : ranges) {
    if (joined.empty() || joined.back().end < rows.begin) joined.push_back(rows);
    joined.back().end = std::max(joined.back().end, rows.end);
  }
  return joined;
}

// Calls `found(value's number, rows)` for each match, in the order of rows for any one value.
template <typename Found>
void MakeVisits(std::vector<Visit>& visits, const std::vector<Key>& values, KeyColumn& column,
                Found found) {
  std::ranges::stable_sort(visits, {}, &Visit::page);
  auto by_page = visits | std::views::chunk_by(
                              [](const Visit& a, const Visit& b) { return a.page == b.page; });
  std::vector<std::size_t> wanted;
  for (const auto& same_page : by_page) {
    if (!column.pages()[same_page[0].page].constant) wanted.push_back(same_page[0].page);
  }
  column.Fetch(wanted);

  std::vector<KeyRun> runs;
  for (const auto& same_page : by_page) {
    const KeyPage& page = column.pages()[same_page[0].page];
    runs.clear();
    if (page.constant && page.bounds) {
      runs.push_back({page.rows, page.bounds->min});
    } else {
      KeyBounds sought = {values[same_page[0].first_value], values[same_page[0].first_value]};
      for (const Visit& visit : same_page) {
        sought = {std::min(sought.min, values[visit.first_value]),
                  std::max(sought.max, values[visit.end_value - 1])};
      }
      column.Decode(same_page[0].page, RowsVisited(same_page), sought, runs);
    }
    for (const Visit& visit : same_page) {
      const auto sought =
          std::span(values).subspan(visit.first_value, visit.end_value - visit.first_value);
      for (const KeyRun& run : Overlapping<KeyRun>(runs, visit.rows)) {
        const auto value = std::ranges::lower_bound(sought, run.key);
        if (value == sought.end() || *value != run.key) continue;
        found(visit.first_value + (value - sought.begin()), Overlap(run.rows, visit.rows));
      }
    }
  }
}

}  // namespace

std::optional<Key> Key::Of(const Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return Key{.number = *number};
  if (const auto* bytes = std::get_if<std::string>(&value)) return Key{.bytes = *bytes};
  if (std::holds_alternative<std::monostate>(value)) return std::nullopt;
  throw Failure("rows can be found only by integers, times, text and bytes");
}

Matcher::Matcher(std::span<const std::vector<Value>> probes, std::size_t keys)
    : width_(keys), sorted_(probes.size()), positions_(probes.size()) {
  keys_.reserve(probes.size() * keys);
  for (const std::vector<Value>& probe : probes) {
    if (probe.size() != keys) throw Failure("a probe has {} values, not {}", probe.size(), keys);
    for (const Value& value : probe) keys_.push_back(Key::Of(value));
  }
  std::ranges::iota(sorted_, 0);
  std::ranges::sort(sorted_, [&](std::size_t a, std::size_t b) {
    return std::ranges::lexicographical_compare(KeysOf(a), KeysOf(b));
  });
}

bool Matcher::Select(const std::function<bool(std::size_t, const Key&)>& possible) {
  selected_ = sorted_;
  for (std::size_t key = 0; key < width_; ++key) {
    std::erase_if(selected_, [&](std::size_t probe) {
      const std::optional<Key>& value = KeysOf(probe)[key];
      return value && !possible(key, *value);
    });
  }
  return !selected_.empty();
}

void Matcher::Match(std::int64_t first, std::int64_t rows,
                    const std::function<std::unique_ptr<KeyColumn>(std::size_t)>& open) {
  std::vector<Group> groups = {{selected_, {{0, rows}}}};
  for (std::size_t key = 0; key < width_; ++key) {
    // Within a group, probes that name a value come last.
    const bool named = std::ranges::any_of(
        groups, [&](const Group& group) { return KeysOf(group.probes.back())[key].has_value(); });
    if (named) groups = Narrow(groups, key, *open(key));
  }
  for (const Group& group : groups) {
    for (const std::size_t probe : group.probes) {
      for (const auto [begin, end] : group.rows) {
        for (std::int64_t row = begin; row < end; ++row) positions_[probe].push_back(first + row);
      }
    }
  }
}

std::vector<Matcher::Group> Matcher::Narrow(const std::vector<Group>& groups, std::size_t key,
                                            KeyColumn& column) const {
  std::vector<Group> narrowed;  // At first, one for each of `values`.
  std::vector<Key> values;
  std::vector<Group> unchanged;
  std::vector<Visit> visits;
  const auto agree = [&](std::size_t a, std::size_t b) { return KeysOf(a)[key] == KeysOf(b)[key]; };
  for (const Group& group : groups) {
    const std::size_t first_value = values.size();
    for (const auto& probes : group.probes | std::views::chunk_by(agree)) {
      if (const std::optional<Key>& value = KeysOf(probes[0])[key]) {
        values.push_back(*value);
        narrowed.push_back({probes});
      } else {
        unchanged.push_back({probes, group.rows});
      }
    }
    for (const RowRange rows : group.rows) {
      PlanVisits(column.pages(), rows, values, first_value, visits);
    }
  }
  MakeVisits(visits, values, column, [&](std::size_t value, RowRange rows) {
    std::vector<RowRange>& ranges = narrowed[value].rows;
    if (!ranges.empty() && ranges.back().end == rows.begin) {
      ranges.back().end = rows.end;
    } else {
      ranges.push_back(rows);
    }
  });
  std::erase_if(narrowed, [](const Group& group) { return group.rows.empty(); });
  std::ranges::move(unchanged, std::back_inserter(narrowed));
  return narrowed;
}

}  // namespace mwhist::iceberg::point
