#pragma once

#include <arrow/type_fwd.h>

#include <span>
#include <string_view>
#include <vector>

#include "model/namespace_map.h"
#include "model/row.h"
#include "store/state/sighting_sorter.h"
#include "store/table/state_files.h"

namespace mwhist::store {

// Works out the whole state of some wikis, from all of their rows in any order. Safe to fill from
// several threads.
class StateSurvey {
 public:
  // `end` is that of the baseline whose present-day columns will come, if any do.
  StateSurvey(Timestamp end, const Runtime& runtime);

  // Those of a row that it reads.
  static std::span<const std::string_view> Columns();
  // About the most that one holds while it is filled.
  static std::int64_t MemoryBytes(const Runtime& runtime);

  // `present` is empty, or has one for each row.
  void AddRows(std::span<const model::Row> rows, std::span<const model::PresentDay> present = {});
  // The same for batches of columnar::HistorySchema() and SchemaOf<model::PresentDay>().
  void AddRows(const arrow::RecordBatch& rows, const arrow::RecordBatch& present);
  // What another survey has made of other rows.
  void Add(std::span<const model::PageRow> pages) { pages_.Add(pages); }
  void Add(std::span<const model::UserRow> users) { users_.Add(users); }

  // Each gives its rows in order, once.
  void Take(const StateVisitor<model::PageRow>& visit);
  void Take(const StateVisitor<model::UserRow>& visit);

  // Takes both into new files of the state tables that are not null, which `owners` then own. The
  // map overrules what the rows say of namespaces.
  PerState<std::vector<iceberg::DataFilePtr>> Write(const PerState<const iceberg::Table*>& tables,
                                                    const PerState<io::UncommittedFiles*>& owners,
                                                    const model::NamespaceMap& namespaces);

 private:
  Timestamp end_;
  const Runtime& runtime_;
  SightingSorter<model::PageRow> pages_;
  SightingSorter<model::UserRow> users_;
};

}  // namespace mwhist::store
