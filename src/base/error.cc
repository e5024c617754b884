#include "base/error.h"

#include <filesystem>

namespace mwhist {

Error Error::Prefixed(std::string_view context) const {
  return {kind_, fmt::format("{}: {}", context, what()), cause_};
}

Cause CauseOf(std::error_code error) {
  using enum std::errc;
  if (error == no_such_file_or_directory || error == not_a_directory) return Cause::kNotFound;
  if (error == permission_denied || error == operation_not_permitted ||
      error == read_only_file_system) {
    return Cause::kRefused;
  }
  return Cause::kTransient;
}

void FailAssertion(std::string_view invariant, std::source_location where) {
  throw std::logic_error(
      fmt::format("a bug in mwhist: `{}` does not hold at {}:{}. Please report it", invariant,
                  std::filesystem::path(where.file_name()).filename().string(), where.line()));
}

}  // namespace mwhist
