#include <arrow/filesystem/s3fs.h>

#include <cstdlib>
#include <utility>

#include "base/arrow_status.h"
#include "io/file_systems.h"
#include "io/retry.h"
#include "io/uri.h"

namespace mwhist::io {
namespace {

thread_local Cause last_failure = Cause::kTransient;

// The SDK asks for the delay before it asks whether to retry, so the pause is taken with the
// answer.
class RetryStrategy final : public arrow::fs::S3RetryStrategy {
 public:
  bool ShouldRetry(const AWSErrorDetail& error, std::int64_t retries) override {
    // One thread makes all the attempts at a request.
    thread_local Backoff backoff;
    if (retries == 0) backoff = {};
    // The SDK gives up on codes that it does not know, as MinIO's are.
    const bool is_busy = error.exception_name.starts_with("SlowDown") ||
                         error.exception_name == "XMinioServerNotInitialized";
    const bool may_pass = error.should_retry || is_busy;
    last_failure = may_pass ? Cause::kTransient : Cause::kRefused;
    if (error.exception_name == "NoSuchKey") last_failure = Cause::kNotFound;
    return may_pass && backoff.Pause("S3: " + error.message);
  }

  std::int64_t CalculateDelayBeforeNextRetry(const AWSErrorDetail& /*error*/,
                                             std::int64_t /*retries*/) override {
    return 0;
  }
};

std::string FirstSet(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') return value;
  }
  return "";
}

}  // namespace

std::shared_ptr<arrow::fs::FileSystem> MakeS3() {
  Check(arrow::fs::EnsureS3Initialized(), "S3");
  arrow::fs::S3Options options = arrow::fs::S3Options::Defaults();
  options.region = FirstSet({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (const std::string url = FirstSet({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}); !url.empty()) {
    const Uri endpoint = Uri::Parse(IsRemote(url) ? url : "https://" + url);
    options.scheme = endpoint.scheme;
    options.endpoint_override = endpoint.authority;
    if (options.region.empty()) options.region = "us-east-1";
  }
  options.tls_ca_file_path = FirstSet({"AWS_CA_BUNDLE", "SSL_CERT_FILE"});
  options.connect_timeout = kConnectSeconds;
  options.request_timeout = kSilentSeconds;
  options.retry_strategy = std::make_shared<RetryStrategy>();
  // Else parts that wait to be sent would pile up in memory.
  options.background_writes = false;
  // A small file then takes one request, not three.
  options.allow_delayed_open = true;
  return Unwrap(arrow::fs::S3FileSystem::Make(options), "S3");
}

Cause TakeLastS3Failure() { return std::exchange(last_failure, Cause::kTransient); }

void FinishS3() {
  if (arrow::fs::IsS3Initialized()) std::ignore = arrow::fs::FinalizeS3();
}

}  // namespace mwhist::io
