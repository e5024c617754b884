#pragma once

// How `metric` and `history` print their rows, with where those came from.

#include <optional>
#include <string>
#include <string_view>

#include "analytics/table_version.h"
#include "cli/session.h"

namespace mwhist::cli {

void DeclareFormat(Command& command, std::optional<std::string>& format);
// Throws a usage error if Parquet would go to a terminal.
query::SqlFormat FormatNamed(const std::optional<std::string>& format);

struct Answer {
  const analytics::TableVersion& version;
  const store::Wikis& wikis;
  std::string script;  // It defines the view `result`.
  query::SqlOptions options;
};

// Under --json, prints `object` with `rows` and `provenance` added. Otherwise it prints the rows in
// the format, and then their provenance: below a table, within Parquet, or else on standard error.
void PrintAnswer(Answer answer, const std::optional<std::string>& format, Json object,
                 Session& session);

}  // namespace mwhist::cli
