#include "load/ingest/past_sightings.h"

#include <array>

#include "iceberg/table/scan.h"
#include "store/table/layout.h"
#include "store/table/row_files.h"

namespace mwhist::load {
namespace {

constexpr std::chrono::days kFourWeeks{28};
constexpr std::int64_t kMostRowsRead = 2'000'000;
constexpr auto kSightedColumns =
    std::to_array<std::string_view>({"wiki_id", "event_entity", "event_type", "event_timestamp",
                                     "user_is_temporary", "revision_tags"});

void Sight(const model::Row& row, model::PerStream<model::Sightings>& into) {
  using enum model::Stream;
  const Timestamp time = *row.event_timestamp;
  if (row.event_entity == model::kEntityRevision) {
    into[kPageChange].AddEvent(time);
    if (row.revision_tags) into[kTags].AddEvent(time);
  } else if (row.event_entity == model::kEntityUser && row.event_type != "alterblocks" &&
             row.user_is_temporary != true) {
    into[kUserChange].AddEvent(time);
  }
}

}  // namespace

model::PerStream<model::Sightings> PastSightings(const store::HistoryTable& table,
                                                 const store::Wikis& wikis, Day before,
                                                 const Runtime& runtime) {
  using iceberg::Predicate;
  const Timestamp end = std::min<Timestamp>(before, table.ledger.highest_stamp.value_or(before));
  const Period period{end - kFourWeeks, end};
  const iceberg::TableMetadata& metadata = table.rows.metadata();
  const iceberg::Field& time = *metadata.schema().Find("event_timestamp");
  const iceberg::Filter filter = {
      Predicate::In(*metadata.schema().Find("wiki_id"), {wikis.begin(), wikis.end()}),
      Predicate::AtLeast(time, ToMicros(period.from)),
      Predicate::Less(time, ToMicros(period.until))};
  const auto columns = store::ColumnsOf(table.rows, kSightedColumns);

  model::PerStream<model::Sightings> sightings;
  std::int64_t rows_read = 0;
  for (const iceberg::ScanTask& file :
       Scan(table.rows, metadata.HeadId(), filter, runtime.threads)) {
    store::ReadRows(table.rows.storage(), file, columns, [&](std::span<const model::Row> rows) {
      for (const model::Row& row : rows) {
        if (row.event_timestamp && period.Holds(*row.event_timestamp) &&
            wikis.contains(row.wiki_id.value_or(""))) {
          Sight(row, sightings);
        }
      }
    });
    rows_read += file.file->rows;
    if (rows_read >= kMostRowsRead) break;
  }
  return sightings;
}

}  // namespace mwhist::load
