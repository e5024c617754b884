#pragma once

#include <string_view>

#include "model/rebuild/rebuild.h"

namespace mwhist::model {

// Where the rebuild's rows go.
struct RowOutput {
  const RebuildSettings& settings;
  const Rebuild::TakeRow& take_row;
  int worker = 0;

  void Take(const RebuiltRow& row) const { take_row(worker, row); }

  RebuiltRow NewRow(std::string_view entity, std::string_view type, Timestamp time) const {
    return {{.source = kSourceSnapshot,
             .wiki_id = settings.wiki,
             .event_entity = entity,
             .event_type = type,
             .event_timestamp = time}};
  }

  // Whether page and user rows are wanted for this time.
  bool Covers(Timestamp time) const { return !settings.since || time >= *settings.since; }
};

}  // namespace mwhist::model
