// What libFuzzer calls. Its own limits go by the clock, which says little on a busy machine, so
// these go by CPU time.

#include <sys/time.h>

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "fuzzer.h"

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  // At RLIMIT_CPU. libFuzzer takes SIGUSR1 as a request to print its figures and exit with 0.
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  // libFuzzer then keeps the input, and prints where it was stuck.
  std::signal(SIGPROF, [](int) { std::abort(); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr itimerval kLongestInput{.it_value = {.tv_sec = 20}};
  setitimer(ITIMER_PROF, &kLongestInput, nullptr);
  mwhist::fuzz::Succeeds([&] { mwhist::fuzz::Try({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
