#include <filesystem>

#include "admin/check.h"
#include "store/index/index_sync.h"
#include "store/index/segment.h"
#include "store/table/file_difference.h"

namespace mwhist::admin {
namespace {

namespace fs = std::filesystem;

// An index that is never saved deletes its own files, unless its process is killed.
fs::path SweptScratchFolder(const Runtime& runtime) {
  fs::path folder = runtime.scratch_dir / "mwhist-check";
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(folder, absent)) {
    if (file.extension() == store::Segment::kExtension) store::Segment::DeleteIfAbandoned(file);
  }
  return folder;
}

IndexState CompareIndex(const fs::path& folder, const store::RevisionIndex& truth,
                        const store::HistoryTable& table, const Runtime& runtime,
                        CheckReport& report) {
  const auto fault = [&](std::string_view kind, std::string problem) {
    report.findings.push_back(
        {kind, folder.string(), std::move(problem),
         "Delete that folder. It is a cache, and the next run builds it again."});
    return IndexState::kFaulty;
  };
  store::RevisionIndex saved(folder, runtime);
  store::RevisionIndex::Fingerprint found;
  try {
    if (!saved.Load()) return IndexState::kAbsent;
    found = saved.TakeFingerprint();
  } catch (const store::IndexDamaged& error) {
    return fault(damage::kDamagedIndex, error.what());
  }
  const store::RevisionIndex::Position now = store::PositionOf(table);
  const bool same_rows = store::HasSameRows(table.rows.metadata(), saved.position().rows, now.rows);
  const bool same_log = saved.position().log == now.log;
  const store::RevisionIndex::Fingerprint expected = truth.TakeFingerprint();
  if (same_rows && found.rows != expected.rows) {
    return fault(damage::kIndexOutOfStep, "the revision index does not match the table's rows");
  }
  if (same_log && found.log != expected.log) {
    return fault(damage::kIndexOutOfStep, "the revision index does not match the patch log");
  }
  return same_rows && same_log ? IndexState::kInStep : IndexState::kBehind;
}

}  // namespace

void CheckKeysAndIndex(const store::HistoryTable& table, const store::Workspace& workspace,
                       CheckReport& report) {
  const Runtime& runtime = workspace.runtime;
  const fs::path folder = workspace.IndexFolder(table.rows);
  store::RevisionIndex truth(SweptScratchFolder(runtime), runtime);
  if (const auto repeated = store::CatchUp(truth, table, runtime); !repeated.empty()) {
    const auto& [wiki, keys] = *repeated.begin();
    report.findings.push_back({damage::kRepeatedKey, table.rows.metadata_path(),
                               fmt::format("the table holds {} more than once, and perhaps others",
                                           model::Describe(wiki, keys.front())),
                               UndoOtherEngines(table.rows.metadata())});
    return;
  }
  runtime.reporter->Stage("Checking the revision index", 0);
  report.index = CompareIndex(folder, truth, table, runtime, report);
}

}  // namespace mwhist::admin
