#include "iceberg/actions/rewrite_options.h"

#include <arrow/util/string.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <ranges>

#include "base/error.h"
#include "base/text.h"

namespace mwhist::iceberg {
namespace {

using Setters = std::map<std::string_view, std::function<void(std::string_view)>>;

template <typename Number>
Number NumberWithin(std::string_view text, Number least, Number most, std::string_view form) {
  if (const auto number = ParseNumber<Number>(text); number >= least && number <= most)
    return *number;
  throw UsageError("{}", form);
}

template <typename Target>
auto Count(Target& target, std::int64_t least = 1) {
  return [&target, least](std::string_view text) {
    target = NumberWithin(text, least, std::numeric_limits<std::int64_t>::max(),
                          fmt::format("a whole number from {} up", least));
  };
}

// The choices are in the order of the target's values.
template <typename Target>
auto Choice(Target& target, std::vector<std::string_view> choices = {"false", "true"}) {
  return [&target, choices = std::move(choices)](std::string_view text) {
    const auto found = std::ranges::find(choices, arrow::internal::AsciiToLower(text));
    if (found == choices.end()) throw UsageError("one of {}", fmt::join(choices, ", "));
    target = static_cast<Target>(found - choices.begin());
  };
}

Setters SharedSetters(RewriteOptions& options) {
  return {
      {"target-file-size-bytes", Count(options.target_file_bytes)},
      {"min-file-size-bytes", Count(options.min_file_bytes, 0)},
      {"max-file-size-bytes", Count(options.max_file_bytes)},
      {"min-input-files", Count(options.min_input_files)},
      {"rewrite-all", Choice(options.rewrite_all)},
      {"max-file-group-size-bytes", Count(options.max_group_bytes)},
      {"max-concurrent-file-group-rewrites", Count(options.max_concurrent_groups)},
      {"partial-progress.enabled", Choice(options.partial_progress)},
      {"partial-progress.max-commits", Count(options.max_commits)},
      {"rewrite-job-order",
       Choice(options.job_order, {"none", "bytes-asc", "bytes-desc", "files-asc", "files-desc"})},
  };
}

void Apply(const Setters& setters, std::string_view key, std::string_view value) {
  const auto setter = setters.find(key);
  if (setter == setters.end()) {
    throw UsageError("there is no option `{}`; there are: {}", key,
                     fmt::join(std::views::keys(setters), ", "));
  }
  try {
    setter->second(value);
  } catch (const Error& form) {
    throw UsageError("the option {} takes {}, not `{}`", key, form.what(), value);
  }
}

}  // namespace

void RewriteOptions::Set(std::string_view key, std::string_view value) {
  Apply(SharedSetters(*this), key, value);
}

void DataRewriteOptions::Set(std::string_view key, std::string_view value) {
  Setters setters = SharedSetters(*this);
  setters.insert({
      {"delete-file-threshold", Count(delete_file_threshold, 0)},
      {"delete-ratio-threshold",
       [this](std::string_view text) {
         delete_ratio_threshold = NumberWithin(text, std::numeric_limits<double>::min(), 1.0,
                                               "a number above 0, up to 1");
       }},
      {"use-starting-sequence-number", Choice(use_starting_sequence_number)},
      {"remove-dangling-deletes", Choice(remove_dangling_deletes)},
      {"output-spec-id",
       [this](std::string_view text) {
         output_spec_id = NumberWithin(text, 0, std::numeric_limits<int>::max(), "a spec's id");
       }},
  });
  Apply(setters, key, value);
}

std::vector<ScanTask> TasksOf(const std::vector<FileGroup>& groups) {
  std::vector<ScanTask> tasks;
  for (const FileGroup& group : groups)
    tasks.insert(tasks.end(), group.tasks.begin(), group.tasks.end());
  return tasks;
}

std::vector<std::vector<FileGroup>> DealToCommits(std::vector<FileGroup> groups,
                                                  const RewriteOptions& options) {
  std::ranges::stable_sort(groups, {}, [&](const FileGroup& group) {
    const std::array<std::int64_t, 5> by_job_order = {0, group.bytes, -group.bytes, group.files,
                                                      -group.files};
    return by_job_order.at(std::to_underlying(options.job_order));
  });
  const std::int64_t count = std::ssize(groups);
  std::vector<std::vector<FileGroup>> commits(
      std::min(options.partial_progress ? options.max_commits : 1, count));
  for (std::int64_t i = 0; i < count; ++i) {
    commits[i * std::ssize(commits) / count].push_back(std::move(groups[i]));
  }
  return commits;
}

}  // namespace mwhist::iceberg
