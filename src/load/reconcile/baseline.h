#pragma once

// The first part of a reconcile, which needs no writer slot: the snapshot as the table's files.

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <vector>

#include "iceberg/parquet/sorted_writer.h"
#include "load/reconcile/doubts.h"
#include "load/reconcile/reconcile.h"
#include "store/index/revision_index.h"
#include "store/run/namespaces.h"
#include "store/state/survey.h"
#include "store/table/history_table.h"

namespace mwhist::load {

struct Baseline {
  explicit Baseline(const store::Workspace& workspace)
      : uncommitted(*workspace.catalog->storage()),
        uncommitted_pages(*workspace.catalog->storage()),
        uncommitted_users(*workspace.catalog->storage()) {}

  // Creates the table if there is none, and starts the index.
  void Open(const store::Workspace& workspace);
  // Adds rows to the index and the survey. They need only the SurveyedColumns.
  void Survey(std::span<const model::Row> rows);
  // Builds the index afresh, from the files.
  void SurveyFiles(const store::Workspace& workspace);

  // Writes the files of the state tables.
  void WriteState(store::StateSurvey& survey, const Runtime& runtime);
  store::PerState<io::UncommittedFiles*> state_owners() {
    return {&uncommitted_pages, &uncommitted_users};
  }

  // Makes it the snapshot of that month.
  void EndWith(Month snapshot);
  // The month of its last instant.
  Month last_month() const { return MonthOf(end - std::chrono::microseconds(1)); }

  Timestamp end;
  std::optional<Month> month;  // Unset unless it is monthly.
  Timestamp stamp;             // Of its rows.
  sources::BaselineCounts read;
  std::vector<iceberg::DataFilePtr> files;
  io::UncommittedFiles uncommitted;  // Owns them.
  store::PerState<std::vector<iceberg::DataFilePtr>> state_files;
  io::UncommittedFiles uncommitted_pages;
  io::UncommittedFiles uncommitted_users;
  std::optional<store::HistoryTable> table;
  std::optional<store::IndexUpdate> index;  // Has their rows.
  store::NamespaceSurvey namespaces;
  bool is_from_xml = false;
  bool lacks_log = false;
  std::vector<Doubt> doubts;  // What the reader of one wiki's dump has found.
  // What it was rebuilt with, if that was given.
  model::NamespaceMap given_namespaces;
  model::Sites given_sites;
  std::vector<std::string> given_implicit_groups;
};

// Sorts batches, as sources::TakeBatch has them, into the files of an open baseline, and surveys
// them.
class BaselineWriter {
 public:
  BaselineWriter(Baseline& baseline, std::int64_t target_file_bytes, const Runtime& runtime);

  // Safe to call from several threads.
  void Add(const arrow::RecordBatch& rows, const arrow::RecordBatch& present);
  // Requires the baseline's counts.
  void Finish();

 private:
  Baseline& baseline_;
  const Runtime& runtime_;
  iceberg::SortedWriter writer_;
  std::optional<store::StateSurvey> state_;
};

// Finishes the index. Leaves one row of each revision that the snapshot repeats, as the rebuild now
// and then does, and returns how many it took out. Throws BadInput if they are more than a few.
std::int64_t DropRepeatedRevisions(const store::Workspace& workspace, Baseline& baseline);

// Both require the baseline's end. They open it, and fill its files, counts and index. Throws
// BadInput for a bad snapshot.
void WriteBaselineHere(const store::Workspace& workspace, const ReconcileRequest& request,
                       Baseline& baseline);

// One round of tasks sorts each part of the input into files by month, and a second merges each
// month's files. This machine then reads the columns that the index needs.
void WriteBaselineOnCluster(const store::Workspace& workspace, const ReconcileRequest& request,
                            Baseline& baseline);

inline constexpr std::string_view kBaselineTask = "snapshot";
nlohmann::json AnswerBaselineTask(const iceberg::Table& table, const nlohmann::json& task,
                                  const Runtime& runtime);

}  // namespace mwhist::load
