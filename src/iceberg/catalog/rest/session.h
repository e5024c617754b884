#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>

#include "iceberg/catalog/server_catalogs.h"
#include "io/http.h"

namespace mwhist::iceberg::rest {

// Requests to a REST catalog, logged in and under the prefix that its configuration gives. Safe to
// use from several threads.
class Session {
 public:
  explicit Session(RestAddress address) : address_(std::move(address)) {}

  // Retries what may pass.
  io::HttpResponse Get(const std::string& path);
  // Sends it again only while it is certain to have had no effect. Nothing if it may have had one,
  // but no answer says so.
  std::optional<io::HttpResponse> Post(const std::string& path, const std::string& json);

  // An answer that the caller has no use for, worded for the user.
  Error Refusal(const io::HttpResponse& response) const;

 private:
  std::string UrlOf(const std::string& path);
  io::HttpResponse GetUrl(const std::string& url);
  // Returns the token to use, which is a new one if `refused` is still the current one.
  std::string Token(const std::string& refused = "");
  void FetchToken();

  RestAddress address_;
  std::mutex prefix_mutex_;
  std::optional<std::string> prefix_;
  std::mutex token_mutex_;
  std::string token_ = address_.token;
  std::chrono::steady_clock::time_point renew_at_;
};

}  // namespace mwhist::iceberg::rest
