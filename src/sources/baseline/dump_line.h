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
  explicit DumpLineParser(std::string_view first_line);

  // Sets every column that the layout has, and leaves the others alone. The row's text lives in
  // `line` and `arena`.
  void Parse(std::string_view line, model::Row& row, Arena& arena);

  // Whether `header` names this layout's columns, in its order.
  bool HasColumnsOf(std::string_view header) const;

  // For the revision just parsed into `row`, when its page's revision before it was made.
  std::optional<Timestamp> PreviousRevisionTime(const model::Row& row) const;

 private:
  template <typename T>
  struct Binding {
    std::size_t field;
    std::optional<T> model::Row::* member;
  };
  template <typename... T>
  using BindingsOf = std::tuple<std::vector<Binding<T>>...>;

  void Split(std::string_view line);
  std::string_view Field(std::size_t index) const {
    return {line_.data() + starts_[index], starts_[index + 1] - starts_[index] - 1};
  }
  template <typename T>
  void Fill(const std::vector<Binding<T>>& bindings, bool old_spelling, model::Row& row,
            Arena& arena) const;
  void RestoreEmptyLists(model::Row& row) const;

  std::vector<std::string> names_;
  BindingsOf<std::string_view, Timestamp, std::int64_t, std::int32_t, bool, model::TextList>
      bindings_;
  std::size_t page_id_field_ = 0;
  std::size_t user_id_field_ = 0;
  std::size_t title_field_ = 0;
  std::size_t account_field_ = 0;
  std::size_t previous_revision_field_ = 0;  // Past the last if there is none.

  std::string_view line_;
  std::vector<std::uint32_t> starts_;
};

}  // namespace mwhist::sources
