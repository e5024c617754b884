#pragma once

// How often a wiki may be asked.

#include <chrono>
#include <cstdint>
#include <optional>

#include "io/http.h"
#include "io/web_address.h"

namespace mwhist::sources::api {

using Seconds = std::chrono::duration<double>;

inline constexpr int kWikimediaRateUnnamed = 10;  // Requests a minute.
inline constexpr int kWikimediaRateNamed = 200;

struct PaceRule {
  Seconds interval{0};  // From the start of one request to that of the next.
  Seconds rest_after_slow_answer{0};

  static PaceRule For(const io::WebAddress& address, bool has_contact,
                      std::optional<double> requests_per_minute);
  // From the start of a request that took so long to the start of the next.
  Seconds Period(Seconds took) const;
};

// Sends requests in turn with all others of this process to the same server. All of Wikimedia's
// wikis count as one.
class Pacer {
 public:
  Pacer(bool has_contact, std::optional<double> requests_per_minute)
      : has_contact_(has_contact), requests_per_minute_(requests_per_minute) {}

  io::HttpResponse Send(const io::WebAddress& address, const io::HttpRequest& request);
  // Holds back every request to that server.
  static void Postpone(const io::WebAddress& address, Seconds time);

  std::int64_t requests() const { return requests_; }
  Seconds MeanPeriod() const { return requests_ == 0 ? Seconds(0) : periods_ / requests_; }

 private:
  bool has_contact_;
  std::optional<double> requests_per_minute_;
  std::int64_t requests_ = 0;
  Seconds periods_{0};
};

}  // namespace mwhist::sources::api
