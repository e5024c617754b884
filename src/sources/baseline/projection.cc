#include "sources/baseline/projection.h"

#include <arrow/util/utf8.h>
#include <fmt/format.h>

#include <algorithm>

#include "sources/baseline/dump_layout.h"

namespace mwhist::sources {
namespace {

constexpr std::size_t kMaxWikiNameBytes = 255;

}  // namespace

std::string_view WideName(std::string_view column) {
  if (column == "wiki_id") return "wiki_db";
  const auto* found = std::ranges::find(kDumpColumns, column, &DumpColumn::name);
  return found == kDumpColumns.end() ? std::string_view() : found->name;
}

bool IsInEveryLayout(std::string_view wide_name) {
  return std::ranges::any_of(kDumpColumns, [&](const DumpColumn& column) {
    return column.name == wide_name && column.first_layout == kDumpLayouts.front();
  });
}

model::Row BlankBaselineRow(Month month) {
  return {.source = model::kSourceSnapshot,
          .row_update_dt = EndOf(month) - std::chrono::seconds(1)};
}

std::optional<Timestamp> ParseWideTime(std::string_view text) {
  const std::optional<Timestamp> time = ParseTimestamp(text);
  return time && IsPlausible(*time) ? time : std::nullopt;
}

bool IsUtf8(std::string_view text) {
  [[maybe_unused]] static const bool ready = (arrow::util::InitializeUTF8(), true);
  return arrow::util::ValidateUTF8(text);
}

std::string IdentityFault(std::string_view wiki, std::string_view entity, std::string_view type) {
  if (entity != model::kEntityRevision && entity != model::kEntityPage &&
      entity != model::kEntityUser) {
    return fmt::format("event_entity is {}, not revision, page or user", Excerpt(entity));
  }
  if (wiki.empty() || wiki.size() > kMaxWikiNameBytes || wiki.front() == ' ' ||
      wiki.back() == ' ') {
    return fmt::format("wiki_db is {}, not a wiki's name of 1 to {} bytes", Excerpt(wiki),
                       kMaxWikiNameBytes);
  }
  return type.empty() ? "event_type is empty" : "";
}

std::string Excerpt(std::string_view text) {
  constexpr std::size_t kLength = 60;
  return fmt::format("{:?}{}", text.substr(0, kLength), text.size() > kLength ? "..." : "");
}

}  // namespace mwhist::sources
