#pragma once

// What the commands that read a history table share.

#include "analytics/selection.h"
#include "cli/session.h"

namespace mwhist::cli {

inline void DeclareWikis(Command& command, store::Wikis& wikis) {
  command.List("--wiki", "NAME", wikis, "Only these wikis [all]");
}

inline void DeclareSelection(Command& command, analytics::Selection& selection) {
  DeclareWikis(command, selection.wikis);
  command.Add("--from", "DATE", "From this day, month or year on", false,
              [&](const std::string& text) { selection.from = ParseDays(text).first; });
  command.Add("--to", "DATE", "Up to and including this one", false,
              [&](const std::string& text) { selection.to = ParseDays(text).second; });
}

// For analytics::TableVersion::Open.
inline void DeclareAt(Command& command, std::optional<std::string>& at) {
  command.Value("--at", "SNAPSHOT|TAG|TIME", at,
                "Read the table as it was at a snapshot id, tag, branch or time of commit");
}

inline store::HistoryTable OpenHistory(const store::Workspace& workspace) {
  return store::HistoryTable::Open(workspace.catalog, workspace.table);
}

}  // namespace mwhist::cli
