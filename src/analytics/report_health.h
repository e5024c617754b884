#pragma once

// What a report tells of the table itself, as far as it bears on the wikis chosen.

#include <nlohmann/json_fwd.hpp>

#include "analytics/table_version.h"

namespace mwhist::analytics {

// An object of:
//   rows, events_rows                the wikis' own
//   first_row                        the day of their first, or null
//   data_files, delete_files, bytes  of the files that may hold those
//   holes                            what is missing, in words
//   drift                            the last one recorded of any of them, without examples, or
//   null;
//                                    with no `entities` if it also counts other wikis
//   last_run, log_bytes              only if no wiki of the table is left out
nlohmann::ordered_json ReportHealth(const TableVersion& version, const store::Wikis& wikis,
                                    const Runtime& runtime);

// For each day of the year up to `last`: `reconciled`, `complete`, `fresh` or `gap`.
nlohmann::ordered_json ReportCalendar(const store::Ledger& ledger, const store::Wikis& wikis,
                                      Day last);

}  // namespace mwhist::analytics
