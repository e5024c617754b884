#include "sources/wiki/wiki_api.h"

#include <algorithm>
#include <set>
#include <utility>

#include "sources/wiki/answer.h"
#include "sources/wiki/connection.h"
#include "sources/wiki/login.h"
#include "sources/wiki/modules.h"
#include "sources/wiki/reply.h"
#include "sources/wiki/site.h"

namespace mwhist::sources {

class WikiApi::Client {
 public:
  Client(WikiApiOptions options, Reporter& reporter)
      : connection_(options, reporter), login_(std::move(options.login)), reporter_(reporter) {}

  const api::Description& Describe() {
    if (!description_) {
      const api::Json root = Ask(api::Description::Request());
      // An old wiki warns of much, but its age is the cause.
      api::Description description = Reading([&] { return api::Description::Read(root); });
      HeedWarnings(root);
      description.site.api_url = connection_.url();
      now_ = description.site.now;
      description_ = std::move(description);
    }
    return *description_;
  }

  ApiAnswer Query(ApiParameters parameters) {
    const WikiSite& site = Describe().site;
    const std::optional<ApiParameters> query = api::CompleteQuery(std::move(parameters), site);
    if (!query) return {.now = now_};
    const api::Json root = Ask(*query);
    HeedWarnings(root);
    ApiAnswer answer = Reading([&] { return api::ReadAnswer(root, site); });
    RequireProgress(*query, answer.continuation);
    now_ = answer.now;
    return answer;
  }

  const api::Pacer& pacer() const { return connection_.pacer(); }

 private:
  // The answer to a query, which is no error.
  api::Json Ask(ApiParameters query) {
    query["action"] = "query";
    query["curtimestamp"] = "1";
    if (login_) query["assert"] = "user";
    while (true) {
      const bool logs_in = login_ && !has_session_;
      if (logs_in) {
        api::LogIn(connection_, *login_);
        has_session_ = true;
      }
      const api::Json root = connection_.Call(query);
      const std::optional<api::Complaint> error = api::ErrorOf(root);
      if (!error) return root;
      if (error->code == "assertuserfailed" || error->code == "readapidenied") {
        has_session_ = false;
        if (login_ && !logs_in) continue;
      }
      if (error->code == "readapidenied") throw api::AccessDenied(connection_, login_);
      throw Failure("{} answered with the error {}", connection_.url(), error->Shown());
    }
  }

  template <typename Read>
  std::invoke_result_t<Read> Reading(const Read& read) const {
    try {
      return read();
    } catch (const Error& error) {
      throw error.Prefixed(connection_.url());
    }
  }

  void HeedWarnings(const api::Json& root) {
    for (const api::Complaint& warning : api::WarningsOf(root)) {
      if (warning.SpoilsAnswer()) {
        throw Unsupported("{} ignored a part of a request, so its answer is not whole: {}",
                          connection_.url(), warning.Shown());
      }
      if (!warning.IsRoutine() && warned_.insert(warning.code).second) {
        reporter_.Warn(fmt::format("{} warns: {}", connection_.url(), warning.Shown()));
      }
    }
  }

  void RequireProgress(const ApiParameters& query, const ApiParameters& continuation) {
    if (continuation.empty()) return;
    // A query that does not continue the last one starts anew.
    if (!std::ranges::includes(query, last_continuation_)) continuations_.clear();
    last_continuation_ = continuation;
    const std::size_t hash = std::hash<std::string>()(fmt::format("{}", continuation));
    if (std::ranges::includes(query, continuation) || !continuations_.insert(hash).second) {
      continuations_.clear();
      throw Failure(
          "{} gives the same part of a list again and again; a cache in front of it may be "
          "ignoring the query",
          connection_.url());
    }
  }

  api::Connection connection_;
  std::optional<BotPassword> login_;
  Reporter& reporter_;
  bool has_session_ = false;
  std::optional<api::Description> description_;
  Timestamp now_;
  std::set<std::string> warned_;
  ApiParameters last_continuation_;
  std::set<std::size_t> continuations_;  // The hashes of those that led to the last.
};

WikiApi::WikiApi(WikiApiOptions options, const Runtime& runtime)
    : client_(std::make_unique<Client>(std::move(options), *runtime.reporter)) {}

WikiApi::~WikiApi() = default;

const WikiSite& WikiApi::Site() { return client_->Describe().site; }

ApiAnswer WikiApi::Query(ApiParameters parameters) { return client_->Query(std::move(parameters)); }

std::string WikiApi::FullTitle(const model::Title& title) {
  return client_->Describe().FullTitle(title);
}

std::int64_t WikiApi::requests() const { return client_->pacer().requests(); }

std::chrono::seconds WikiApi::Estimate(std::int64_t requests) const {
  return std::chrono::ceil<std::chrono::seconds>(client_->pacer().MeanPeriod() * requests);
}

}  // namespace mwhist::sources
