#include "sources/wiki/login.h"

#include <cstdlib>

#include "sources/wiki/reply.h"
#include "sources/wiki/site.h"

namespace mwhist::sources {

std::optional<BotPassword> BotPasswordFromEnvironment() {
  const auto read = [](const char* name) {
    const char* const value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  BotPassword login{read("MWHIST_WIKI_USER"), read("MWHIST_WIKI_PASSWORD")};
  if (login.user.empty() != login.password.empty()) {
    throw UsageError("set both MWHIST_WIKI_USER and MWHIST_WIKI_PASSWORD, or neither");
  }
  return login.user.empty() ? std::nullopt : std::optional(std::move(login));
}

namespace api {

void LogIn(Connection& connection, const BotPassword& login) {
  connection.ForgetSession();
  const Json tokens = connection.Call({{"action", "query"}, {"meta", "tokens"}, {"type", "login"}});
  connection.RequireSafeForLogin();
  const std::optional<std::string_view> token = AsText(tokens["query"]["tokens"]["logintoken"]);
  if (!token) {
    const std::optional<Complaint> error = ErrorOf(tokens);
    throw Unsupported("{} gives no token to log in with{}; mwhist needs MediaWiki {} or later",
                      connection.url(), error ? ", but " + error->Shown() : "", kOldestVersion);
  }
  const Json answer = connection.Call({{"action", "login"},
                                       {"lgname", login.user},
                                       {"lgpassword", login.password},
                                       {"lgtoken", std::string(*token)}});
  const Json outcome = answer["login"];
  if (AsText(outcome["result"]) == "Success") return;
  Complaint refusal = ErrorOf(answer).value_or(
      Complaint{std::string(AsText(outcome["result"]).value_or("")),
                std::string(AsText(outcome["reason"]["text"]).value_or(""))});
  if (refusal.text.contains(login.password)) refusal.text.clear();
  throw Failure(Cause::kRefused,
                "{} refused the login, with {}; MWHIST_WIKI_USER and MWHIST_WIKI_PASSWORD must be "
                "as its page Special:BotPasswords gave them, the name as in Example@mwhist",
                connection.url(), refusal.Shown());
}

Error AccessDenied(const Connection& connection, const std::optional<BotPassword>& login) {
  return Failure(Cause::kRefused, "{} is a private wiki{}", connection.url(),
                 login ? ", and the account in MWHIST_WIKI_USER may not read it"
                       : "; make a bot password on its page Special:BotPasswords, and give it in "
                         "MWHIST_WIKI_USER and MWHIST_WIKI_PASSWORD");
}

}  // namespace api
}  // namespace mwhist::sources
