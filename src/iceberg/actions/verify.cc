#include "iceberg/actions/verify.h"

#include <arrow/record_batch.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/parallel.h"
#include "iceberg/actions/verify/contents.h"
#include "iceberg/actions/verify/inventory.h"
#include "iceberg/table/scan.h"

namespace mwhist::iceberg {
namespace {

using Damage = std::map<SnapshotId, std::set<std::string_view>>;

constexpr std::array kKindsThatStopReads = {damage::kMissingFile, damage::kUnreadableFile,
                                            damage::kWrongSize, damage::kWrongRowCount};

void CheckContents(const Table& table, SnapshotId snapshot, Findings& findings,
                   Verification& result, const Runtime& runtime) {
  LiveFiles files = ListLiveFiles(table, snapshot, runtime.threads);
  result.data_files = std::ssize(files.data);
  result.delete_files = std::ssize(files.deletes);
  for (const DataFilePtr& file : files.data) result.rows += file->rows;
  for (const DataFilePtr& file : files.deletes) result.deleted_rows += file->rows;

  const auto has_finding = [&](const DataFilePtr& file) {
    return findings.by_file().contains(file->path);
  };
  std::erase_if(files.data, has_finding);
  std::erase_if(files.deletes, has_finding);
  std::ranges::stable_sort(files.data, std::greater(), &DataFile::bytes);

  runtime.reporter->Stage("Checking rows", result.rows);
  const Projection projection(table.metadata());
  ParallelFor(runtime.threads, files.data.size(), [&](std::size_t i) {
    CheckRows(table, files.data[i], projection, findings, [&](const arrow::RecordBatch& batch) {
      runtime.reporter->Advance(batch.num_rows());
    });
  });
  CheckDeletes(table, files.tasks, files.deletes, findings, runtime);
}

// For a file that the snapshot that was read does not need.
void AdviseOnThePast(const TableMetadata& table, const Damage& damage, Finding& finding) {
  std::vector<std::string_view> refs;
  for (const auto& [name, ref] : table.refs) {
    const auto files = damage.find(ref.snapshot_id);
    if (files != damage.end() && files->second.contains(finding.file)) refs.push_back(name);
  }
  finding.harm = refs.empty() ? Finding::Harm::kNone : Finding::Harm::kOtherRef;
  if (finding.fault()) {
    finding.remedy = fmt::format(
        "The published rows do not need it. Restore it from a backup, or remove the tag or branch "
        "{}.",
        fmt::join(refs, " and "));
  } else if (std::ranges::any_of(damage | std::views::values,
                                 [&](const auto& files) { return files.contains(finding.file); })) {
    finding.remedy =
        "Only older snapshots need it. Restore it from a backup to read them, or let them expire.";
  } else {
    finding.remedy = "No snapshot needs it. Restore it from a backup, or leave it.";
  }
}

}  // namespace

std::string RemedyFor(std::string_view kind, std::optional<SnapshotId> sound) {
  if (kind == damage::kUnsortedDeletes || kind == damage::kRepeatedDeletes ||
      kind == damage::kDanglingDeletes) {
    return "Run `mwhist maintain rewrite-position-deletes --rewrite-all`.";
  }
  if (kind == damage::kEqualityDeletes) {
    return "Fold them in with the engine that wrote them, such as by Spark's rewrite_data_files.";
  }
  if (kind == damage::kUnsupportedFile) {
    return "It may well be sound. Check it with the engine that wrote it.";
  }
  if (kind == damage::kWrongTotals) {
    return "Some engines miscount, and then no row is lost: any snapshot that mwhist writes has "
           "the right totals, such as that of `mwhist maintain rewrite-data-files --rewrite-all`. "
           "But if rows are missing, the manifest list is damaged. " +
           RemedyFor(damage::kUnreadableFile, sound);
  }
  if (!sound) {
    return "Restore the file from a backup, or build the table again under another name: no "
           "earlier snapshot is free of the damage.";
  }
  return fmt::format(
      "Restore the file from a backup, or run `mwhist rollback {}` and repeat the runs made since.",
      *sound);
}

Verification Verify(const Table& table, std::optional<SnapshotId> snapshot,
                    const Runtime& runtime) {
  const TableMetadata& metadata = table.metadata();
  Findings findings;
  Verification result;
  Inventory inventory(table, findings, runtime);
  if (snapshot) {
    result.readable = inventory.CheckSnapshot(metadata.snapshot(*snapshot));
    if (result.readable) CheckContents(table, *snapshot, findings, result, runtime);
  }

  const Damage damage = inventory.Damage();
  if (snapshot) {
    for (const Snapshot* ancestor : metadata.Ancestry(*snapshot)) {
      if (damage.at(ancestor->id).empty()) result.sound_snapshots.push_back(ancestor->id);
    }
  }
  std::optional<SnapshotId> sound;
  if (!result.sound_snapshots.empty()) sound = result.sound_snapshots.front();
  for (const auto& [file, by_kind] : findings.by_file()) {
    for (const auto& [kind, problem] : by_kind) {
      Finding& finding = result.findings.emplace_back(kind, file, problem);
      if (kind == damage::kUnsupportedFile || kind == damage::kEqualityDeletes) {
        finding.harm = Finding::Harm::kUnchecked;
        finding.remedy = RemedyFor(kind, sound);
        result.readable = false;
      } else if (snapshot && damage.at(*snapshot).contains(file)) {
        finding.remedy = RemedyFor(kind, sound);
        if ((kind == damage::kWrongColumnCount || kind == damage::kWrongBounds) &&
            metadata.properties.contains(std::string(kMappingProperty))) {
          finding.remedy = fmt::format(
              "If the file has no field ids it may be whole: before any rewrite, see that {} gives "
              "its columns to the right fields. If it does, the file is damaged. {}",
              kMappingProperty, finding.remedy);
        }
        if (std::ranges::contains(kKindsThatStopReads, kind)) result.readable = false;
      } else {
        AdviseOnThePast(metadata, damage, finding);
      }
    }
  }
  return result;
}

}  // namespace mwhist::iceberg
