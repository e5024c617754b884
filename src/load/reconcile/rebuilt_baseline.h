#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "load/reconcile/baseline.h"
#include "model/rebuild/rebuild.h"

namespace mwhist::load {

// Turns one wiki's records into a baseline's files.
class RebuiltBaseline {
 public:
  // Of the request, it takes the wiki, its namespaces and the implicit groups. With no namespaces,
  // the table's map of that wiki applies, or else only the main one holds content. What runs out
  // after `now` has not done so.
  RebuiltBaseline(store::Workspace workspace, const RebuildRequest& request, Timestamp now);

  model::RecordSink& records() { return *rebuild_; }
  // Whether the request or the table has told which hold content.
  bool knows_namespaces() const { return knows_namespaces_; }

  // Requires the baseline's end. Opens it, and fills the rest with the rows that `is_cut`, if
  // given, does not leave out. Throws BadInput if there are none.
  void Write(Baseline& baseline, std::int64_t target_file_bytes,
             const std::function<bool(const model::Row&)>& is_cut);

 private:
  void AddRows(Baseline& baseline, BaselineWriter& writer,
               const std::function<bool(const model::Row&)>& is_cut);

  store::Workspace workspace_;
  RebuildRequest request_;
  bool knows_namespaces_ = false;
  std::optional<model::Rebuild> rebuild_;
};

}  // namespace mwhist::load
