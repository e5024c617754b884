#include "sources/wiki/connection.h"

#include <algorithm>
#include <atomic>
#include <cctype>

#include "base/parallel.h"
#include "io/uri.h"
#include "sources/limits.h"
#include "sources/wiki/address.h"
#include "sources/wiki/reply.h"
#include "sources/wiki/wikimedia_hosts.h"

namespace mwhist::sources::api {
namespace {

constexpr int kMostRedirects = 10;
constexpr std::size_t kLongestGet = 2000;  // Any server takes such a query.
constexpr std::chrono::minutes kLongestAnswer{10};
constexpr std::chrono::seconds kLongestWait = std::chrono::days(1);

std::string FormEncoded(const ApiParameters& parameters) {
  std::string form;
  for (const auto& [key, value] : parameters) {
    form += fmt::format("{}{}={}", form.empty() ? "" : "&", io::Escape(key), io::Escape(value));
  }
  return form;
}

// The wait also binds requests that come after this one was given up.
io::Transient Busy(const io::WebAddress& address, std::string_view answer,
                   std::chrono::seconds asked, std::chrono::seconds otherwise) {
  const std::chrono::seconds wait = asked.count() > 0 ? std::min(asked, kLongestWait) : otherwise;
  Pacer::Postpone(address, wait);
  return io::Transient(
      fmt::format("{} answered {}{}", address.WithoutQuery(), answer,
                  asked.count() > 0 ? fmt::format(", and asks to wait {} s", wait.count()) : ""),
      wait);
}

auto Patiently(const auto& request) {
  try {
    return io::Retrying(request);
  } catch (const io::Transient& failure) {
    ThrowIfStopRequested();
    if (std::string_view(failure.what()).contains("SSL connect")) {
      throw io::Transient(fmt::format(
          "{}; if the wiki has no HTTPS, begin its address with http://", failure.what()));
    }
    throw io::Transient(fmt::format("{}; the wiki seems down or busy, so try again later, or raise "
                                    "--retry-timeout",
                                    failure.what()),
                        failure.retry_after());
  }
}

// Why an answer is not MediaWiki's. Its text is not shown, as it may echo a password.
std::string WhatCame(const io::HttpResponse& response) {
  if (!response.redirect.empty()) {
    const auto target = io::WebAddress::Parse(response.redirect);
    return fmt::format("a redirect{}", target ? " to " + target->WithoutQuery() : "");
  }
  return response.ok() ? "something other than MediaWiki's JSON"
                       : fmt::format("status {}", response.status);
}

Error NotAWiki(const io::WebAddress& address, const io::HttpResponse& response,
               std::string_view what_came) {
  if (response.status == 401 || response.status == 403) {
    return Failure(Cause::kRefused,
                   "{} refuses this client, with status {}; if it is a MediaWiki wiki, give the "
                   "address of its api.php, and name yourself with --contact",
                   address.WithoutQuery(), response.status);
  }
  return Failure(
      "{} is not a MediaWiki wiki: it answered with {}. If it is one, give the address of its "
      "api.php, which its page Special:Version shows",
      address.WithoutQuery(), what_came);
}

}  // namespace

Connection::Connection(const WikiApiOptions& options, Reporter& reporter)
    : named_(ParseWikiAddress(options.address)),
      api_(named_),
      logs_in_(options.login.has_value()),
      contact_(options.contact),
      reporter_(reporter),
      pacer_(contact_.find_first_not_of(' ') != std::string::npos, options.requests_per_minute) {
  if (std::ranges::any_of(contact_, [](unsigned char c) { return std::iscntrl(c) != 0; })) {
    throw UsageError("--contact holds a line break or another control character");
  }
  if (!(options.requests_per_minute.value_or(1) >= 0.001)) {
    throw UsageError("--requests-per-minute must be at least 0.001");
  }
}

Json Connection::Call(ApiParameters parameters) {
  parameters.insert({{"format", "json"},
                     {"formatversion", "2"},
                     {"errorformat", "plaintext"},
                     {"errorlang", "en"},
                     {"maxlag", "5"}});
  if (!is_found_) return FindApi(parameters);
  return Patiently([&] {
    const io::HttpResponse response = Ask(parameters);
    if (reply_) return *reply_;
    const std::string message = fmt::format("{} answered with {}", url(), WhatCame(response));
    // It was a wiki before, so this is most likely a notice of maintenance.
    if (response.ok()) throw io::Transient(message);
    throw Failure("{}", message);
  });
}

void Connection::RequireSafeForLogin() const {
  if (!MayLogIn(named_, api_)) {
    throw UsageError(
        "{} is not encrypted, so no password is sent to it; give its https:// address, or reach it "
        "through a tunnel on localhost",
        url());
  }
}

std::vector<io::WebAddress> Connection::Candidates() {
  io::WebAddress page = named_;
  const io::HttpResponse response =
      Follow(page, [&] { return IsApi(page) ? io::HttpResponse() : FetchPage(page); });
  if (IsApi(page)) return {page};
  // The error pages of a wiki have the link too.
  std::vector<io::WebAddress> candidates = ApiCandidates(page, response.body);
  if (candidates.empty()) {
    throw NotAWiki(page, response, response.ok() ? "a page that names no API" : WhatCame(response));
  }
  return candidates;
}

io::HttpResponse Connection::FetchPage(const io::WebAddress& page) {
  io::HttpResponse response = Send(page, {.url = page.Text()});
  const std::optional<io::WebAddress> target = io::WebAddress::Parse(response.redirect);
  if (!target || !target->IsLoopback() || target->Origin() == page.Origin()) return response;
  // A wiki that knows itself as localhost redirects there, whichever name or port has reached it.
  io::HttpResponse beside = Send(page, {.url = target->On(page).Text()});
  return FindEditUri(beside.body) ? beside : response;
}

Json Connection::FindApi(const ApiParameters& parameters) {
  io::HttpResponse response;
  for (const io::WebAddress& candidate : Candidates()) {
    api_ = candidate;
    response = Follow(api_, [&] {
      if (logs_in_ && !IsSameSite(named_, api_)) throw LoginElsewhere(api_);
      return Ask(parameters);
    });
    if (reply_) {
      is_found_ = true;
      return *reply_;
    }
  }
  throw NotAWiki(api_, response, WhatCame(response));
}

io::HttpResponse Connection::Follow(io::WebAddress& address,
                                    const std::function<io::HttpResponse()>& send) {
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    io::HttpResponse response = Patiently(send);
    const std::optional<io::WebAddress> target = io::WebAddress::Parse(response.redirect);
    // An API that leads to a page has a login of another kind in front of it.
    if (!target || (IsApi(address) && !IsApi(*target))) return response;
    if (target->IsLoopback() && !address.IsLoopback()) {
      throw Failure("{} redirects to this machine; give the address of the wiki's api.php",
                    address.WithoutQuery());
    }
    address = *target;
  }
  throw Failure("{} redirects more than {} times; give the address of the wiki's api.php",
                named_.WithoutQuery(), kMostRedirects);
}

io::HttpResponse Connection::Ask(const ApiParameters& parameters) {
  reply_.reset();
  io::HttpRequest request{.url = url()};
  std::string form = FormEncoded(parameters);
  if (parameters.at("action") == "query" && form.size() <= kLongestGet) {
    request.url += '?' + form;
  } else {
    request.method = "POST";
    request.headers = {"Content-Type: application/x-www-form-urlencoded"};
    request.body = io::HttpBody::Of(std::move(form));
  }
  if (logs_in_ && MayLogIn(named_, api_)) request.session = &session_;
  io::HttpResponse response = Send(api_, std::move(request));
  const Json root = parser_.parse(response.body);
  if (!IsReply(root)) return response;
  if (const std::optional<Complaint> error = ErrorOf(root)) {
    if (const auto wait = error->WaitBeforeRetry()) {
      throw Busy(api_, error->Shown(), response.retry_after, *wait);
    }
  } else if (!response.ok()) {
    return response;
  }
  reply_ = root;
  return response;
}

io::HttpResponse Connection::Send(const io::WebAddress& address, io::HttpRequest request) {
  static std::atomic<bool> has_warned = false;
  if (contact_.empty() && IsWikimediaHost(address.host) && !has_warned.exchange(true)) {
    reporter_.Warn(fmt::format(
        "Wikimedia allows {} requests a minute to a client that does not name its operator; give "
        "an e-mail address or a user page with --contact for {}",
        kWikimediaRateUnnamed, kWikimediaRateNamed));
  }
  request.headers.push_back("User-Agent: " + io::UserAgent(contact_));
  request.accepts_compression = true;
  request.avoids_proxy = address.IsLoopback();
  request.most_bytes = kMaxWikiAnswerBytes;
  std::optional<std::chrono::steady_clock::time_point> start;
  request.while_waiting = [&] {
    ThrowIfStopRequested();
    const auto now = std::chrono::steady_clock::now();
    if (!start) start = now;
    if (now - *start > kLongestAnswer) {
      throw io::Transient(fmt::format("{} took over {} minutes to answer", address.WithoutQuery(),
                                      kLongestAnswer.count()));
    }
  };
  io::HttpResponse response = pacer_.Send(address, request);
  if (response.may_pass()) {
    const bool is_overloaded = response.status == 429 || response.status == 503;
    throw Busy(address, fmt::format("with status {}", response.status), response.retry_after,
               is_overloaded ? kWaitWhenBusy : std::chrono::seconds(0));
  }
  return response;
}

Error Connection::LoginElsewhere(const io::WebAddress& address) const {
  return UsageError(
      "{} leads to {}, and a password goes only to the server that you name; if you trust that "
      "one, give its address instead",
      named_.WithoutQuery(), address.WithoutQuery());
}

}  // namespace mwhist::sources::api
