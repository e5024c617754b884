#include "sources/wiki/pace.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <string>

#include "base/parallel.h"
#include "sources/wiki/wikimedia_hosts.h"

namespace mwhist::sources::api {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kDefaultRate = 300;
constexpr Seconds kSlowAnswer{1};

// A server's turn, for as long as this lives.
class Turn {
 public:
  explicit Turn(const io::WebAddress& address)
      : server_(ServerOf(address)), lock_(server_.mutex, std::defer_lock) {
    while (!lock_.try_lock()) {
      io::SleepUntil(Clock::now() + std::chrono::milliseconds(10));
      ThrowIfStopRequested();
    }
  }

  void Await() const {
    // Another thread may withdraw the stop request that ended the sleep.
    do {
      io::SleepUntil(server_.next);
      ThrowIfStopRequested();
    } while (Clock::now() < server_.next);
  }

  void DelayNext(Clock::time_point from, Seconds time) {
    server_.next = std::max(server_.next, from + std::chrono::ceil<Clock::duration>(time));
  }

 private:
  struct Server {
    std::mutex mutex;
    Clock::time_point next;
  };

  static Server& ServerOf(const io::WebAddress& address) {
    static std::mutex mutex;
    static std::map<std::string, Server> servers;
    const std::scoped_lock lock(mutex);
    return servers[IsWikimediaHost(address.host) ? "Wikimedia" : address.Origin()];
  }

  Server& server_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace

PaceRule PaceRule::For(const io::WebAddress& address, bool has_contact,
                       std::optional<double> requests_per_minute) {
  constexpr Seconds kMinute{60};
  if (IsWikimediaHost(address.host)) {
    const double limit = has_contact ? kWikimediaRateNamed : kWikimediaRateUnnamed;
    return {kMinute / std::min(limit, requests_per_minute.value_or(limit)), Seconds(5)};
  }
  if (address.IsLoopback() && !requests_per_minute) return {};
  return {kMinute / requests_per_minute.value_or(kDefaultRate)};
}

Seconds PaceRule::Period(Seconds took) const {
  return std::max(interval, took > kSlowAnswer ? took + rest_after_slow_answer : took);
}

io::HttpResponse Pacer::Send(const io::WebAddress& address, const io::HttpRequest& request) {
  const PaceRule rule = PaceRule::For(address, has_contact_, requests_per_minute_);
  Turn turn(address);
  turn.Await();
  const Clock::time_point start = Clock::now();
  const auto finish = [&] {
    const Seconds period = rule.Period(Clock::now() - start);
    turn.DelayNext(start, period);
    periods_ += period;
    ++requests_;
  };
  try {
    io::HttpResponse response = io::Send(request);
    finish();
    return response;
  } catch (const Error&) {
    finish();
    throw;
  }
}

void Pacer::Postpone(const io::WebAddress& address, Seconds time) {
  Turn(address).DelayNext(Clock::now(), time);
}

}  // namespace mwhist::sources::api
