#pragma once

#include <cstddef>

namespace mwhist {

// How many items ahead a loop asks for scattered memory, so that its cache misses overlap.
inline constexpr std::size_t kPrefetchDistance = 12;

inline void Prefetch(const void* start, std::size_t bytes) {
  constexpr std::size_t kLine = 64;
  for (std::size_t at = 0; at < bytes; at += kLine) {
    __builtin_prefetch(static_cast<const char*>(start) + at);
  }
  if (bytes > 0) __builtin_prefetch(static_cast<const char*>(start) + bytes - 1);
}

// Does nothing for null.
template <typename T>
void Prefetch(const T* object) {
  if (object != nullptr) Prefetch(static_cast<const void*>(object), sizeof(T));
}

}  // namespace mwhist
