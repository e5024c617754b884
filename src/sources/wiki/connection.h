#pragma once

// Requests to one wiki: finding its API, naming ourselves, and trying again.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/http.h"
#include "io/web_address.h"
#include "sources/wiki/json.h"
#include "sources/wiki/pace.h"
#include "sources/wiki/wiki_api.h"

namespace mwhist::sources::api {

class Connection {
 public:
  // Makes no request. Throws a usage error for bad options.
  Connection(const WikiApiOptions& options, Reporter& reporter);

  // An answer, which lasts until the next call. It may be an error, but not one that passes. The
  // first call finds the API, so it must hold no secret.
  Json Call(ApiParameters parameters);

  // Throws unless the API, which must have been found, may be sent a password.
  void RequireSafeForLogin() const;
  void ForgetSession() { session_ = {}; }

  // Of the API, once it is found.
  std::string url() const { return api_.WithoutQuery(); }
  const Pacer& pacer() const { return pacer_; }

 private:
  std::vector<io::WebAddress> Candidates();
  io::HttpResponse FetchPage(const io::WebAddress& page);
  Json FindApi(const ApiParameters& parameters);
  // Follows redirects, and leaves `address` at the last. `send` must not send a secret.
  io::HttpResponse Follow(io::WebAddress& address, const std::function<io::HttpResponse()>& send);
  // Sets `reply_` if the API answered.
  io::HttpResponse Ask(const ApiParameters& parameters);
  // Throws Transient if the server is busy.
  io::HttpResponse Send(const io::WebAddress& address, io::HttpRequest request);
  Error LoginElsewhere(const io::WebAddress& address) const;

  io::WebAddress named_;
  io::WebAddress api_;
  bool is_found_ = false;
  bool logs_in_;
  std::string contact_;
  Reporter& reporter_;
  Pacer pacer_;
  io::HttpSession session_;
  simdjson::dom::parser parser_;
  std::optional<Json> reply_;
};

}  // namespace mwhist::sources::api
