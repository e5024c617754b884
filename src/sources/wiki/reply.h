#pragma once

// What any answer of the API says of itself: its errors and warnings.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sources/wiki/json.h"

namespace mwhist::sources::api {

// Wikimedia asks for this, where no Retry-After says otherwise.
inline constexpr std::chrono::seconds kWaitWhenBusy{5};

// An error or a warning.
struct Complaint {
  std::string code;
  std::string text;

  // Short, and safe to print.
  std::string Shown() const;

  // Of an error: whether the same request may work later, and how long to wait at least.
  std::optional<std::chrono::seconds> WaitBeforeRetry() const;
  // Of a warning: whether the wiki ignored a part of the request, so that its answer is not whole.
  bool SpoilsAnswer() const;
  bool IsRoutine() const;
};

// Whether it has the outline of one of MediaWiki's answers.
bool IsReply(const Json& root);

std::optional<Complaint> ErrorOf(const Json& root);
std::vector<Complaint> WarningsOf(const Json& root);

}  // namespace mwhist::sources::api
