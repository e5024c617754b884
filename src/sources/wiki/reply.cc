#include "sources/wiki/reply.h"

#include <algorithm>
#include <array>

namespace mwhist::sources::api {
namespace {

Complaint ComplaintOf(const Json& item, std::string_view text_key) {
  return {std::string(AsText(item["code"]).value_or("")),
          std::string(AsText(item[text_key]).value_or(""))};
}

}  // namespace

std::string Complaint::Shown() const {
  return fmt::format("{:?}", code.substr(0, 80) + ": " + text.substr(0, 300));
}

std::optional<std::chrono::seconds> Complaint::WaitBeforeRetry() const {
  if (code == "maxlag" || code == "ratelimited" || code == "readonly") return kWaitWhenBusy;
  // Of the exceptions, those of a database and of a time limit pass; a bug does not.
  const bool passes =
      code.contains("DB") || code.contains("Timeout") || code.contains("Connection");
  if (code.starts_with("internal_api_error") && passes) return std::chrono::seconds(0);
  return std::nullopt;
}

bool Complaint::SpoilsAnswer() const {
  // The last has no code, as it is not in the form that was asked for.
  constexpr auto kCodes =
      std::to_array<std::string_view>({"unrecognizedparams", "unrecognizedvalues", "toomanyvalues",
                                       "moduledisabled", "querydisabled", "permissiondenied", ""});
  return std::ranges::contains(kCodes, code);
}

bool Complaint::IsRoutine() const {
  // A list that was cut short has a continuation.
  return code.starts_with("deprecation") || code == "truncatedresult" || code == "outofrange";
}

bool IsReply(const Json& root) {
  return ErrorOf(root) ||
         std::ranges::any_of(std::array{"query", "login", "batchcomplete", "continue"},
                             [&](std::string_view key) { return Has(root, key); });
}

std::optional<Complaint> ErrorOf(const Json& root) {
  if (const Json first = root["errors"].at(0); Has(first, "code"))
    return ComplaintOf(first, "text");
  // As old wikis write it, and any that fails before it has read `errorformat`.
  if (Has(root["error"], "code")) return ComplaintOf(root["error"], "info");
  return std::nullopt;
}

std::vector<Complaint> WarningsOf(const Json& root) {
  std::vector<Complaint> warnings;
  for (const Json& item : Items(root["warnings"])) {
    warnings.push_back(ComplaintOf(item, Has(item, "code") ? "text" : "warnings"));
  }
  return warnings;
}

}  // namespace mwhist::sources::api
