#include <limits>
#include <ranges>

#include "admin/procedure.h"
#include "base/units.h"
#include "iceberg/actions/expire_snapshots.h"
#include "iceberg/actions/remove_orphan_files.h"
#include "iceberg/actions/rewrite_manifests.h"

namespace mwhist::admin {
namespace {

using iceberg::CommitOutcome;
using iceberg::Table;

constexpr int kMostInt = std::numeric_limits<int>::max();

class RewriteManifests final : public Procedure {
 public:
  Traits traits() const override {
    return {"rewrite-manifests", "Regroup manifests by partition, so that queries plan faster"};
  }

  std::vector<Option> Options() override {
    return {{"spec-id", "ID", "The partition spec whose manifests to rewrite [the current one]",
             [this](std::string_view text) { spec_id_ = ParseWholeNumber(text, 0, kMostInt); }}};
  }

  std::optional<ProcedureReport> Run(Table& table, const Runtime& runtime) const override {
    const auto plan = iceberg::PlanManifestRewrite(table, spec_id_);
    const auto added = iceberg::RewriteManifests(table, plan, runtime);
    if (!added) return std::nullopt;
    return ProcedureReport{
        .counts = {{"rewritten_manifests", plan.old_manifests}, {"added_manifests", *added}}};
  }

 private:
  std::optional<int> spec_id_;
};

class ExpireSnapshots final : public Procedure {
 public:
  Traits traits() const override {
    return {.name = "expire-snapshots",
            .summary = "Forget old snapshots, and delete the files that only they need",
            .deletes_files = true,
            .expires_snapshots = true};
  }

  std::vector<Option> Options() override {
    return {
        {"older-than", "AGE|TIME",
         "Expire snapshots replaced before this [the table's setting, or 5d]",
         [this](std::string_view text) { older_than_ = ParseCutoff(text); }},
        {"retain-last", "N", "Keep at least this many of each branch [the table's setting, or 1]",
         [this](std::string_view text) {
           options_.retain_last = ParseWholeNumber(text, 1, kMostInt);
         }},
        {"snapshot-ids", "ID,...", "Expire these, whatever their age",
         [this](std::string_view text) {
           using Limits = std::numeric_limits<iceberg::SnapshotId>;
           for (const auto id : std::views::split(text, ',')) {
             options_.snapshot_ids.push_back(
                 ParseWholeNumber(std::string_view(id), Limits::min(), Limits::max()));
           }
         }},
    };
  }

  std::optional<ProcedureReport> Run(Table& table, const Runtime& runtime) const override {
    iceberg::ExpiryOptions options = options_;
    if (older_than_) options.older_than = older_than_->At(runtime.now());
    const iceberg::ExpiryPlan plan = iceberg::PlanExpiry(table, options, runtime);
    if (iceberg::ExpireSnapshots(table, plan, runtime) == CommitOutcome::kConflict) {
      return std::nullopt;
    }
    return ProcedureReport{
        .counts = {{"expired_snapshots", std::ssize(plan.snapshots)},
                   {"expired_refs", std::ssize(plan.refs)},
                   {"deleted_data_files", std::ssize(plan.data_files)},
                   {"deleted_position_delete_files", std::ssize(plan.delete_files)},
                   {"deleted_manifests", std::ssize(plan.manifests)},
                   {"deleted_manifest_lists", std::ssize(plan.manifest_lists)},
                   {"deleted_statistics_files", std::ssize(plan.statistics_files)},
                   {"deleted_bytes", plan.bytes}}};
  }

  std::unique_ptr<Procedure> ForCompanion() const override {
    auto same = std::make_unique<ExpireSnapshots>();
    same->older_than_ = older_than_;
    return same;
  }

 private:
  iceberg::ExpiryOptions options_;
  std::optional<Cutoff> older_than_;
};

class RemoveOrphanFiles final : public Procedure {
 public:
  Traits traits() const override {
    return {.name = "remove-orphan-files",
            .summary = "Delete old files in the table's folder that no snapshot names",
            .deletes_files = true};
  }

  std::vector<Option> Options() override {
    return {
        {"older-than", "AGE|TIME", "Delete only files older than this, which is at least 24h [3d]",
         [this](std::string_view text) { older_than_ = ParseCutoff(text); }},
        {"location", "DIR", "Search only this folder of the table's [its location]",
         [this](std::string_view text) { options_.location = text; }},
        {"prefix-mismatch-mode", "MODE",
         "For a file that may be a live one by another name: error, ignore or delete [error]",
         [this](std::string_view text) {
           options_.prefix_mismatch = static_cast<iceberg::PrefixMismatch>(
               ParseChoice(text, {"error", "ignore", "delete"}));
         }},
    };
  }

  std::optional<ProcedureReport> Run(Table& table, const Runtime& runtime) const override {
    iceberg::OrphanOptions options = options_;
    if (older_than_) options.older_than = older_than_->At(runtime.now());
    const iceberg::OrphanPlan plan = iceberg::PlanOrphanRemoval(table, options, runtime);
    if (iceberg::RemoveOrphanFiles(table, plan, runtime) == CommitOutcome::kConflict) {
      return std::nullopt;
    }
    return ProcedureReport{
        .counts = {{"deleted_orphan_files", std::ssize(plan.files)}, {"deleted_bytes", plan.bytes}},
        .deleted_files = plan.files};
  }

  std::unique_ptr<Procedure> ForCompanion() const override {
    return options_.location.empty() ? std::make_unique<RemoveOrphanFiles>(*this) : nullptr;
  }

 private:
  iceberg::OrphanOptions options_;
  std::optional<Cutoff> older_than_;
};

}  // namespace

Procedures MetadataProcedures() {
  return {std::make_shared<RewriteManifests>(), std::make_shared<ExpireSnapshots>(),
          std::make_shared<RemoveOrphanFiles>()};
}

}  // namespace mwhist::admin
