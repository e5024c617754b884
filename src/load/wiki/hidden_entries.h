#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "model/rebuild/records.h"
#include "model/rebuilt_row.h"
#include "store/table/history_table.h"

namespace mwhist::load {

// Entries of a wiki's log whose actor or target is hidden, by id.
using HiddenEntries = std::map<std::int64_t, model::LogRecord>;

// Gives again each row that was read from one of them before it was hidden, now without its actor,
// and without its title or its account's name if the target is hidden. Such a reading wins its key.
void BlankHiddenEntries(const store::HistoryTable& table, const std::string& wiki,
                        const HiddenEntries& hidden,
                        const std::function<void(const model::RebuiltRow&)>& take);

}  // namespace mwhist::load
