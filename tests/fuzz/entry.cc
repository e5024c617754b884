// What libFuzzer calls. Its own limits go by the clock, which says little on a busy machine, so
// these go by CPU time.

#include <sys/time.h>

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "fuzzer.h"

namespace {
thread_local std::size_t allocated_bytes = 0;
}  // namespace

std::size_t mwhist::fuzz::AllocatedBytes() { return allocated_bytes; }

// AddressSanitizer calls this on each allocation.
extern "C" void __sanitizer_malloc_hook(const volatile void* /*memory*/, std::size_t size) {
  allocated_bytes += size;
}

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
