#pragma once

#include <arrow/result.h>
#include <arrow/status.h>
#include <arrow/util/io_util.h>

#include <memory>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace mwhist {

// Carries a failure's cause through Arrow's and Parquet's code.
class CauseDetail final : public arrow::StatusDetail {
 public:
  explicit CauseDetail(Cause cause) : cause_(cause) {}
  const char* type_id() const override { return "mwhist::Cause"; }
  std::string ToString() const override { return {}; }
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

// For files that Arrow calls, which must not throw.
inline arrow::Status ToStatus(const Error& error) {
  return {arrow::StatusCode::IOError, error.what(), std::make_shared<CauseDetail>(error.cause())};
}

inline Cause CauseOf(const arrow::Status& status) {
  if (const auto* ours = dynamic_cast<const CauseDetail*>(status.detail().get())) {
    return ours->cause();
  }
  if (const int number = arrow::internal::ErrnoFromStatus(status); number != 0) {
    return CauseOf(std::error_code(number, std::generic_category()));
  }
  if (status.IsOutOfMemory()) return Cause::kTransient;
  return status.IsNotImplemented() ? Cause::kUnsupported : Cause::kOther;
}

// Turns an Arrow failure into an Error. `subject` names what was being worked on, often a path.
inline void Check(const arrow::Status& status, std::string_view subject = {},
                  ErrorKind kind = ErrorKind::kFailed) {
  if (status.ok()) [[likely]] {
    return;
  }
  throw Error(kind, fmt::format("{}{}{}", subject, subject.empty() ? "" : ": ", status.message()),
              CauseOf(status));
}

template <typename T>
T Unwrap(arrow::Result<T> result, std::string_view subject = {},
         ErrorKind kind = ErrorKind::kFailed) {
  Check(result.status(), subject, kind);
  return std::move(result).ValueUnsafe();
}

}  // namespace mwhist
