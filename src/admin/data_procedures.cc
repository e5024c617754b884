#include "admin/procedure.h"
#include "base/text.h"
#include "base/units.h"
#include "iceberg/actions/clauses.h"
#include "iceberg/actions/delete_older_rows.h"
#include "iceberg/actions/rewrite_data_files.h"
#include "iceberg/actions/rewrite_position_deletes.h"

namespace mwhist::admin {
namespace {

using iceberg::Table;

auto Count(auto& target, std::int64_t least = 1) {
  return [&target, least](std::string_view text) {
    target = ParseWholeNumber(text, least, std::numeric_limits<std::int32_t>::max());
  };
}

auto Size(auto& target) {
  return [&target](std::string_view text) { target = ParseSize(text); };
}

auto Flag(bool& target) {
  return [&target](std::string_view text) { target = ParseFlag(text); };
}

// These and the data files' own are named as in the `options` of Spark's procedures.
std::vector<Procedure::Option> SharedOptions(iceberg::RewriteOptions& options) {
  return {
      {"target-file-size-bytes", "SIZE", "The size to aim for [the table's setting]",
       Size(options.target_file_bytes)},
      {"min-file-size-bytes", "SIZE", "Rewrite files smaller than this [75% of the target]",
       [&](std::string_view text) { options.min_file_bytes = text == "0" ? 0 : ParseSize(text); }},
      {"max-file-size-bytes", "SIZE", "Rewrite files larger than this [180% of the target]",
       Size(options.max_file_bytes)},
      {"min-input-files", "N", "Rewrite a group that has this many such files [5]",
       Count(options.min_input_files)},
      {"rewrite-all", "", "Rewrite every file", Flag(options.rewrite_all)},
      {"max-file-group-size-bytes", "SIZE", "Split a partition into groups of this size [100GB]",
       Size(options.max_group_bytes)},
      {"max-concurrent-file-group-rewrites", "N", "Groups to rewrite at once [5]",
       Count(options.max_concurrent_groups)},
      {"partial-progress.enabled", "", "Commit along the way, not once at the end",
       Flag(options.partial_progress)},
      {"partial-progress.max-commits", "N", "How many commits that may take [10]",
       Count(options.max_commits)},
      {"rewrite-job-order", "ORDER", "none, bytes-asc, bytes-desc, files-asc or files-desc [none]",
       [&](std::string_view text) {
         options.job_order = static_cast<iceberg::JobOrder>(
             ParseChoice(text, {"none", "bytes-asc", "bytes-desc", "files-asc", "files-desc"}));
       }}};
}

std::vector<Procedure::Option> DataOptions(iceberg::DataRewriteOptions& options) {
  return {
      {"delete-file-threshold", "N", "Rewrite a file that has this many delete files [no limit]",
       Count(options.delete_file_threshold, 0)},
      {"delete-ratio-threshold", "SHARE",
       "Rewrite a file with this share of its rows deleted [0.3]",
       [&](std::string_view text) {
         options.delete_ratio_threshold = ParseNumber<double>(text).value_or(0);
         if (options.delete_ratio_threshold > 0 && options.delete_ratio_threshold <= 1) return;
         throw UsageError("'{}' is not above 0, up to 1", text);
       }},
      {"use-starting-sequence-number", "BOOL", "Number new files as the snapshot planned on [true]",
       Flag(options.use_starting_sequence_number)},
      {"remove-dangling-deletes", "", "Also drop delete files that apply to no data file",
       Flag(options.remove_dangling_deletes)},
      {"output-spec-id", "ID", "The partition spec of the new files [the current one]",
       Count(options.output_spec_id, 0)}};
}

Procedure::Option Where(std::optional<std::string>& where, std::string_view help) {
  return {"where", "CONDITION", help, [&where](std::string_view text) { where = text; }};
}

iceberg::Filter FilterOf(const Table& table, const std::optional<std::string>& where) {
  return where ? iceberg::ParseFilter(table.metadata().schema(), *where) : iceberg::Filter();
}

class DeleteOldRows final : public Procedure {
 public:
  Traits traits() const override {
    return {
        .name = "delete-old-rows", .summary = "Delete the rows past a given age", .routine = false};
  }

  std::vector<Option> Options() override {
    return {{.name = "older-than",
             .placeholder = "AGE|TIME",
             .help = "Delete rows from before this, such as 90d or 2026-01-01",
             .set = [this](std::string_view text) { older_than_ = ParseCutoff(text); },
             .required = true},
            {"column", "NAME", "The date or timestamp that tells a row's age [the partitioning's]",
             [this](std::string_view text) { column_ = text; }}};
  }

  std::optional<ProcedureReport> Run(Table& table, const Runtime& runtime) const override {
    const Timestamp cutoff = older_than_.value().At(runtime.now());
    const auto plan = iceberg::PlanOldRowDeletion(table, column_, cutoff, runtime);
    const auto swap = iceberg::DeleteOlderRows(table, plan, runtime);
    if (!swap) return std::nullopt;
    return ProcedureReport{.counts = {{"deleted_rows", plan.rows},
                                      {"removed_data_files", swap->removed.data_files},
                                      {"removed_delete_files", swap->removed.delete_files},
                                      {"removed_bytes", swap->removed.bytes},
                                      {"added_data_files", swap->added.data_files},
                                      {"added_bytes", swap->added.bytes}}};
  }

 private:
  std::optional<Cutoff> older_than_;
  std::string column_;
};

class RewriteDataFiles final : public Procedure {
 public:
  Traits traits() const override {
    return {"rewrite-data-files", "Merge small data files, sort them, and fold their deletes in"};
  }

  std::vector<Option> Options() override {
    std::vector<Option> options = {
        {"strategy", "STRATEGY", "binpack or sort [sort if there is a sort order]",
         [this](std::string_view text) {
           options_.strategy =
               static_cast<iceberg::RewriteStrategy>(ParseChoice(text, {"binpack", "sort"}));
         }},
        {"sort-order", "COLUMNS", "Such as 'wiki, ts DESC NULLS LAST' [the table's]",
         [this](std::string_view text) { sort_order_ = text; }},
        Where(where_, "Only files that may hold such rows, such as \"day >= '2026-01-01'\"")};
    options.append_range(SharedOptions(options_));
    options.append_range(DataOptions(options_));
    return options;
  }

  std::optional<ProcedureReport> Run(Table& table, const Runtime& runtime) const override {
    iceberg::DataRewriteOptions options = options_;
    options.where = FilterOf(table, where_);
    if (sort_order_) {
      options.sort_order = iceberg::ParseSortOrder(table.metadata().schema(), *sort_order_);
    }
    const auto plan = iceberg::PlanDataRewrite(table, options, runtime);
    const auto swap = iceberg::RewriteDataFiles(table, plan, runtime);
    if (!swap) return std::nullopt;
    return ProcedureReport{.counts = {{"rewritten_data_files", swap->removed.data_files},
                                      {"rewritten_delete_files", swap->removed.delete_files},
                                      {"rewritten_bytes", swap->removed.bytes},
                                      {"added_data_files", swap->added.data_files},
                                      {"added_bytes", swap->added.bytes}}};
  }

  // The options speak of the history table's columns and sizes.
  std::unique_ptr<Procedure> ForState() const override {
    if (where_) return nullptr;
    auto same = std::make_unique<RewriteDataFiles>();
    same->options_.rewrite_all = options_.rewrite_all;
    return same;
  }

 private:
  iceberg::DataRewriteOptions options_;
  // Both are read against the schema that the table has when the procedure runs.
  std::optional<std::string> sort_order_;
  std::optional<std::string> where_;
};

class RewritePositionDeletes final : public Procedure {
 public:
  Traits traits() const override {
    return {"rewrite-position-deletes", "Merge delete files, and drop those that apply to nothing"};
  }

  std::vector<Option> Options() override {
    std::vector<Option> options = {Where(where_, "Only partitions that may hold such rows")};
    options.append_range(SharedOptions(options_));
    return options;
  }

  std::optional<ProcedureReport> Run(Table& table, const Runtime& runtime) const override {
    iceberg::RewriteOptions options = options_;
    options.where = FilterOf(table, where_);
    const auto plan = iceberg::PlanDeleteRewrite(table, options, runtime);
    const auto swap = iceberg::RewritePositionDeletes(table, plan, runtime);
    if (!swap) return std::nullopt;
    return ProcedureReport{.counts = {{"rewritten_delete_files", swap->removed.delete_files},
                                      {"rewritten_bytes", swap->removed.bytes},
                                      {"added_delete_files", swap->added.delete_files},
                                      {"added_bytes", swap->added.bytes}}};
  }

 private:
  iceberg::RewriteOptions options_;
  std::optional<std::string> where_;
};

}  // namespace

Procedures DataProcedures() {
  return {std::make_shared<DeleteOldRows>(), std::make_shared<RewriteDataFiles>(),
          std::make_shared<RewritePositionDeletes>()};
}

}  // namespace mwhist::admin
