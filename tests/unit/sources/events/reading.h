#pragma once

// Events as lines of text, so that a test can state all of one at a glance.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

#include "sources/events.h"
#include "support/temp_dir.h"

namespace mwhist::sources::reading {

inline const Timestamp kNow = *ParseTimestamp("2026-12-01T00:00:00Z");

inline std::string Show(Timestamp time) { return FormatTimestamp(time); }
inline std::string Show(std::string_view text) { return std::string(text); }
inline std::string Show(std::integral auto number) { return fmt::to_string(number); }
inline std::string Show(model::TextList list) { return fmt::format("[{}]", fmt::join(list, ",")); }
std::string Show(const model::User& user);

template <typename T>
std::string Show(const std::optional<T>& value) {
  return value ? Show(*value) : "-";
}

template <typename... Parts>
std::string Group(const Parts&... parts) {
  return fmt::format("({})", fmt::join(std::vector<std::string>{Show(parts)...}, " "));
}

inline std::string Show(const model::User& user) {
  return Group(user.name, user.id, user.central_id, user.wiki, user.groups, user.registered,
               user.edit_count, user.is_temp);
}

inline std::string Show(model::Hidden hidden) {
  return fmt::format("hides:{}{}{}", hidden.text ? "T" : "", hidden.comment ? "C" : "",
                     hidden.user ? "U" : "");
}

inline std::string Show(const model::PageState& page) {
  return Group(page.title, page.namespace_id, page.namespace_is_content);
}

inline std::string Show(const model::RevisionState& revision) {
  return Group(revision.id, revision.time, revision.parent_id, revision.bytes, revision.sha1,
               revision.is_minor, revision.editor, Show(revision.hidden));
}

inline std::string Show(const model::PageChange& change) {
  constexpr std::array kKinds = {"create", "edit", "move", "delete", "undelete", "visibility"};
  return fmt::format("{} {} page {}{} by {} revision {} prior {}{}",
                     kKinds.at(static_cast<std::size_t>(change.kind)), Show(change.time),
                     change.page_id, Show(change.page), Show(change.performer),
                     Show(change.revision), Show(change.prior_page), Show(change.prior_revision));
}

inline std::string Show(const model::TagsChange& change) {
  return fmt::format("tags {} {}", change.revision_id, Show(change.tags));
}

inline std::string Show(const model::VisibilityChange& change) {
  return fmt::format("visibility {} {}", change.revision_id, Show(change.hidden));
}

inline std::string Show(const model::UserChange& change) {
  constexpr std::array kKinds = {"create", "rename", "groups"};
  return fmt::format("user {} {} {} by {} prior {} auto {}",
                     kKinds.at(static_cast<std::size_t>(change.kind)), Show(change.time),
                     Show(change.user), Show(change.performer), Show(change.prior_groups),
                     change.is_autocreate);
}

inline std::string Show(const model::Event& event) {
  return fmt::format("{} #{} {} {}", event.wiki, event.meta_id, Show(event.delivered),
                     std::visit([](const auto& change) { return Show(change); }, event.change));
}

struct Reading final : Reporter {
  void Stage(std::string_view /*name*/, std::int64_t units) override { total = units; }
  void Advance(std::int64_t units) override {
    const std::scoped_lock lock(mutex);
    done += units;
  }
  void Warn(std::string_view message) override {
    const std::scoped_lock lock(mutex);
    warnings.emplace_back(message);
  }

  explicit Reading(const std::vector<std::string>& paths, int threads = 1) {
    const EventSink sink = {.record =
                                [&](int /*worker*/, const ParsedRecord& record) {
                                  const std::scoped_lock lock(mutex);
                                  if (record.verdict == Verdict::kEvent)
                                    events.push_back(Show(record.event));
                                },
                            .reject = [&](const Reject& reject) { rejects.push_back(reject); }};
    counts = ReadEvents(io::ListInputFiles(paths), sink,
                        {.threads = threads, .now = [] { return kNow; }, .reporter = this});
    std::ranges::sort(events);
    std::ranges::sort(rejects, {}, &Reject::line);
  }

  std::mutex mutex;
  std::vector<std::string> events;  // Sorted.
  std::vector<Reject> rejects;      // By line.
  std::vector<std::string> warnings;
  EventCounts counts;
  std::int64_t total = 0;
  std::int64_t done = 0;
};

inline Reading ReadText(std::string_view text, int threads = 1) {
  const testing::TempDir folder;
  return Reading({folder.Write("in", text)}, threads);
}

inline std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  if (!text.contains(from)) throw std::invalid_argument(fmt::format("no {} in {}", from, text));
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace mwhist::sources::reading
