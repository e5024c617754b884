#pragma once

// One line of a public dump to one row. Lines are given without their line ending. Errors are
// BadInput and name neither file nor line.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/arena.h"
#include "model/row.h"
#include "model/state.h"
#include "sources/baseline/dump_dialect.h"

namespace mwhist::sources {

// Empty, or only spaces and tabs.
bool IsBlankLine(std::string_view line);

// Whether the line names columns.
bool IsDumpHeader(std::string_view line);

// Not thread-safe: copy it for each thread.
class DumpLineParser {
 public:
  // `first_line` is a header, which may name the columns in any order, or else a row, whose number
  // of fields gives the layout.
  explicit DumpLineParser(std::string_view first_line, DumpDialect dialect = {});

  // Lines are given as its AsPublished returns them.
  const DumpDialect& dialect() const { return dialect_; }

  // Sets every column that the layout has, and leaves the others alone. The row's text lives in
  // `line` and `arena`.
  void Parse(std::string_view line, model::Row& row, Arena& arena);

  // The same for the present-day columns of the line just parsed.
  void ParsePresent(model::PresentDay& present, Arena& arena) const;

  // Whether `header` names this layout's columns, in its order.
  bool HasColumnsOf(std::string_view header) const;

  // For the revision just parsed into `row`, when its page's revision before it was made.
  std::optional<Timestamp> PreviousRevisionTime(const model::Row& row) const;

 private:
  template <typename Record, typename T>
  struct Binding {
    std::size_t field;
    std::optional<T> Record::* member;
  };
  template <typename Record, typename... T>
  using BindingsOfTypes = std::tuple<std::vector<Binding<Record, T>>...>;
  template <typename Record>
  using Bindings = BindingsOfTypes<Record, std::string_view, Timestamp, std::int64_t, std::int32_t,
                                   bool, model::TextList>;

  void Split(std::string_view line);
  std::string_view Field(std::size_t index) const {
    return {line_.data() + starts_[index], starts_[index + 1] - starts_[index] - 1};
  }
  template <typename Record, typename T>
  void Fill(const std::vector<Binding<Record, T>>& bindings, Record& row, Arena& arena) const;
  void RestoreEmptyLists(model::Row& row) const;

  DumpDialect dialect_;
  std::vector<std::string> names_;
  Bindings<model::Row> bindings_;
  Bindings<model::PresentDay> present_bindings_;
  std::size_t page_id_field_ = 0;
  std::size_t user_id_field_ = 0;
  std::size_t title_field_ = 0;
  std::size_t account_field_ = 0;
  std::size_t previous_revision_field_ = 0;  // Past the last if there is none.

  std::string_view line_;
  bool old_spelling_ = false;
  std::vector<std::uint32_t> starts_;
};

}  // namespace mwhist::sources
