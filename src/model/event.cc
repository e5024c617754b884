#include "model/event.h"

namespace mwhist::model {
namespace {

template <typename T>
void Keep(Arena& arena, T& value) {
  if constexpr (std::same_as<T, std::string_view>) {
    value = arena.Keep(value);
  } else if constexpr (std::same_as<T, TextList>) {
    value = TextList(arena.Keep(value.packed()));
  } else if constexpr (requires { value.has_value(); }) {
    if (value) Keep(arena, *value);
  } else if constexpr (HasFields<T>) {
    value.ForEachField([&](std::string_view, auto&& member) { Keep(arena, member); });
  }
}

}  // namespace

void Event::KeepTextIn(Arena& arena) {
  const auto keep = [&](auto&... values) { (Keep(arena, values), ...); };
  keep(wiki, meta_id);
  if (auto* tags = std::get_if<TagsChange>(&change)) keep(tags->tags);
  if (auto* user = std::get_if<UserChange>(&change))
    keep(user->user, user->performer, user->prior_groups);
  if (auto* page = std::get_if<PageChange>(&change)) {
    keep(page->page, page->performer, page->revision, page->prior_page, page->prior_revision);
  }
}

}  // namespace mwhist::model
