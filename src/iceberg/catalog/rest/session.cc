#include "iceberg/catalog/rest/session.h"

#include "iceberg/spec/json.h"
#include "io/settings.h"
#include "io/uri.h"

namespace mwhist::iceberg::rest {
namespace {

using io::Escape;
using io::HttpResponse;

constexpr std::chrono::seconds kUsualTokenLife{3600};

// The text at a JSON pointer, or nothing: proxies answer with pages of their own.
std::string TextAt(const std::string& body, const char* pointer) {
  const Json json = Json::parse(body, nullptr, /*allow_exceptions=*/false);
  const Json::json_pointer place(pointer);
  if (!json.is_object() || !json.contains(place) || json[place].is_structured()) return "";
  return json[place].is_string() ? json[place].get<std::string>() : json[place].dump();
}

bool RefusesToken(const HttpResponse& response) {
  return response.status == 401 || response.status == 419;
}

HttpResponse SendAs(const std::string& token, io::HttpRequest request) {
  if (!token.empty()) request.headers.push_back("Authorization: Bearer " + token);
  return Send(request);
}

}  // namespace

Error Session::Refusal(const HttpResponse& response) const {
  if (RefusesToken(response)) {
    return Failure(Cause::kRefused,
                   "the catalog at {} did not accept the login; set MWHIST_CATALOG_TOKEN, or "
                   "MWHIST_CATALOG_CREDENTIAL to CLIENT_ID:SECRET",
                   address_.url);
  }
  const std::string reason = TextAt(response.body, "/error/message");
  return Failure(response.may_pass() ? Cause::kTransient : Cause::kRefused,
                 "the catalog at {} answered with status {}{}", address_.url, response.status,
                 reason.empty() ? ", and not as Iceberg's REST API does" : ": " + reason);
}

void Session::FetchToken() {
  const std::string& credential = address_.credential;
  const std::size_t colon = credential.find(':');
  std::string form = fmt::format("grant_type=client_credentials&scope={}&client_secret={}",
                                 Escape(address_.scope), Escape(credential.substr(colon + 1)));
  if (colon != std::string::npos) form += "&client_id=" + Escape(credential.substr(0, colon));
  const io::HttpRequest request = {
      .method = "POST",
      .url = address_.token_url.empty() ? address_.url + "/v1/oauth/tokens" : address_.token_url,
      .headers = {"Content-Type: application/x-www-form-urlencoded"},
      .body = io::HttpBody::Of(std::move(form))};
  // An error's description may repeat what was sent, so only its code is shown.
  const auto refusal = [&](const HttpResponse& response) {
    return fmt::format("{} gave no token for MWHIST_CATALOG_CREDENTIAL: status {} {:.40}",
                       io::WithoutQuery(request.url), response.status,
                       TextAt(response.body, "/error"));
  };
  const HttpResponse response = io::Retrying([&] {
    HttpResponse answer = Send(request);
    if (answer.may_pass()) throw io::Transient(refusal(answer));
    return answer;
  });
  token_ = response.ok() ? TextAt(response.body, "/access_token") : "";
  if (token_.empty()) throw Failure(Cause::kRefused, "{}", refusal(response));
  const std::chrono::seconds life(
      std::strtol(TextAt(response.body, "/expires_in").c_str(), nullptr, 10));
  renew_at_ = std::chrono::steady_clock::now() +
              (life.count() > 0 ? std::min(life, kUsualTokenLife) : kUsualTokenLife) * 3 / 4;
}

std::string Session::Token(const std::string& refused) {
  const std::scoped_lock lock(token_mutex_);
  if (!address_.credential.empty() &&
      (token_ == refused || std::chrono::steady_clock::now() >= renew_at_)) {
    FetchToken();
  }
  return token_;
}

HttpResponse Session::GetUrl(const std::string& url) {
  return io::Retrying([&] {
    const std::string token = Token();
    HttpResponse response = SendAs(token, {.url = url});
    if (RefusesToken(response)) response = SendAs(Token(token), {.url = url});
    if (response.may_pass()) throw io::Transient(Refusal(response).what(), response.retry_after);
    return response;
  });
}

std::string Session::UrlOf(const std::string& path) {
  const std::scoped_lock lock(prefix_mutex_);
  if (!prefix_) {
    const HttpResponse config =
        GetUrl(address_.url + "/v1/config" +
               (address_.warehouse.empty() ? "" : "?warehouse=" + Escape(address_.warehouse)));
    if (!config.ok()) throw Refusal(config);
    prefix_ = TextAt(config.body, "/overrides/prefix");
    if (prefix_->empty()) prefix_ = TextAt(config.body, "/defaults/prefix");
  }
  return fmt::format("{}/v1/{}{}{}", address_.url, *prefix_, prefix_->empty() ? "" : "/", path);
}

HttpResponse Session::Get(const std::string& path) { return GetUrl(UrlOf(path)); }

std::optional<HttpResponse> Session::Post(const std::string& path, const std::string& json) {
  const io::HttpRequest request = {.method = "POST",
                                   .url = UrlOf(path),
                                   .headers = {"Content-Type: application/json"},
                                   .body = io::HttpBody::Of(json)};
  const auto send = [&](const std::string& token) -> std::optional<HttpResponse> {
    std::string cause;
    try {
      HttpResponse response = SendAs(token, request);
      if (response.status < 500 && response.status != 408) return response;
      cause = Refusal(response).what();
    } catch (const io::Unreachable&) {
      throw;
    } catch (const Error& error) {
      cause = error.what();
    }
    io::ProcessSettings().reporter->Warn(cause);
    return std::nullopt;
  };
  return io::Retrying([&] {
    const std::string token = Token();
    std::optional<HttpResponse> response = send(token);
    if (response && RefusesToken(*response)) response = send(Token(token));
    if (response && response->status == 429)
      throw io::Transient(Refusal(*response).what(), response->retry_after);
    return response;
  });
}

}  // namespace mwhist::iceberg::rest
