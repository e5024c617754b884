#pragma once

// What the commands that read a history table share.

#include <optional>
#include <string>
#include <vector>

#include "analytics/selection.h"
#include "cli/session.h"

namespace mwhist::cli {

class SelectionOptions {
 public:
  void DeclareWikis(Command& command) {
    command.Value("--wiki", "NAME,...", wikis_, "Only these wikis [all]").CommaSeparated();
  }
  void Declare(Command& command) {
    DeclareWikis(command);
    command.Value("--from", "DATE", from_, "From this day, month or year on");
    command.Value("--to", "DATE", to_, "Up to and including this one");
  }

  analytics::Selection Get() const {
    return {{wikis_.begin(), wikis_.end()},
            from_.transform([](Days days) { return days.first; }),
            to_.transform([](Days days) { return days.last; })};
  }

 private:
  std::vector<std::string> wikis_;
  std::optional<Days> from_;
  std::optional<Days> to_;
};

inline store::HistoryTable OpenHistory(const store::Workspace& workspace) {
  return store::HistoryTable::Open(workspace.catalog, workspace.table);
}

}  // namespace mwhist::cli
