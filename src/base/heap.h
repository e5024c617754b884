#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace mwhist {

// Mends a heap, as std::make_heap makes it, whose top has changed. In a merge the top often stays,
// and this then takes two comparisons where a pop and a push take several.
template <typename Item>
void SinkTop(std::vector<Item>& heap, auto comes_later) {
  for (std::size_t at = 0, child = 1; child < heap.size(); at = child, child = (2 * at) + 1) {
    if (child + 1 < heap.size() && comes_later(heap[child], heap[child + 1])) ++child;
    if (!comes_later(heap[at], heap[child])) return;
    std::swap(heap[at], heap[child]);
  }
}

}  // namespace mwhist
