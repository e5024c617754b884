#pragma once

#include <Metastore.h>

#include <functional>
#include <memory>
#include <string>

#include "iceberg/catalog/server_catalogs.h"
#include "io/retry.h"

namespace mwhist::iceberg::hive {

// A connection to one of a metastore's servers, made again whenever it breaks. Not thread-safe.
class Connection {
 public:
  using Request = std::function<void(metastore::MetastoreClient&)>;

  // The server gave a reason that is certain to have changed nothing.
  class Refused : public Error {
   public:
    explicit Refused(const std::string& message)
        : Error(ErrorKind::kFailed, message, Cause::kRefused) {}
  };

  explicit Connection(const HiveAddress& address) : address_(&address) {}

  // Sends the request once. Throws io::Transient if no answer came, and another Error for each
  // exception of the server's that `request` does not catch.
  void Once(const Request& request);
  // For a request that is safe to repeat.
  void Retrying(const Request& request) {
    io::Retrying([&] { Once(request); });
  }

 private:
  // Tries each server, from the one that last answered.
  void Connect();
  void ConnectTo(const HiveAddress::Server& server);

  const HiveAddress* address_;
  std::size_t server_ = 0;
  std::unique_ptr<metastore::MetastoreClient> client_;
};

}  // namespace mwhist::iceberg::hive
