#include "iceberg/catalog/hive/connection.h"

#include <thrift/TApplicationException.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include <atomic>
#include <mutex>

#include "base/text.h"
#include "iceberg/catalog/hive/kerberos_transport.h"
#include "io/identity.h"

namespace mwhist::iceberg::hive {
namespace {

namespace thrift = apache::thrift;

constexpr int kConnectMillis = 10'000;
constexpr int kGreetingMillis = 30'000;
constexpr int kAnswerMillis = 120'000;

// As in Hadoop, `_HOST` stands for the server's name.
std::string PrincipalAt(std::string principal, const std::string& host) {
  constexpr std::string_view kHost = "_HOST";
  const std::size_t at = principal.find(kHost);
  return at == std::string::npos ? principal : principal.replace(at, kHost.size(), LowerCase(host));
}

}  // namespace

void Connection::Connect() {
  static std::atomic<std::size_t> last_to_answer = 0;
  const std::size_t first = last_to_answer;
  for (std::size_t tried = 0; !client_; ++tried) {
    server_ = (first + tried) % address_->servers.size();
    try {
      ConnectTo(address_->servers[server_]);
    } catch (const thrift::transport::TTransportException&) {
      if (tried + 1 == address_->servers.size()) throw;
    }
  }
  last_to_answer = server_;
}

void Connection::ConnectTo(const HiveAddress::Server& server) {
  // Thrift would also print what it throws.
  static std::once_flag silenced;
  std::call_once(silenced, [] { thrift::GlobalOutput.setOutputFunction([](const char*) {}); });

  const auto& [host, port] = server;
  const auto socket = std::make_shared<thrift::transport::TSocket>(host, port);
  socket->setConnTimeout(kConnectMillis);
  socket->setRecvTimeout(kGreetingMillis);
  socket->setSendTimeout(kAnswerMillis);
  socket->open();
  const bool plain = address_->principal.empty();
  auto client = std::make_unique<metastore::MetastoreClient>(
      std::make_shared<thrift::protocol::TBinaryProtocol>(
          plain ? std::make_shared<thrift::transport::TBufferedTransport>(socket)
                : LogInWithKerberos(socket, PrincipalAt(address_->principal, host))));
  // The server makes folders as this user.
  if (std::vector<std::string> groups; plain) client->set_ugi(groups, io::HadoopUser(), {});
  socket->setRecvTimeout(kAnswerMillis);
  client_ = std::move(client);
}

void Connection::Once(const Request& request) {
  const auto describe = [&](std::string_view what) {
    const auto& [host, port] = address_->servers.at(server_);
    return fmt::format("the metastore at {}:{} {}", host, port, what.substr(0, what.find('\n')));
  };
  try {
    if (!client_) Connect();
    request(*client_);
  } catch (const metastore::Invalid& refusal) {
    throw Refused(describe("refused: " + refusal.message));
  } catch (const metastore::Absent& refusal) {
    throw Refused(describe("refused: " + refusal.message));
  } catch (const metastore::Failed& failure) {
    // Its trouble with its own database, which Hive's client retries too.
    if (failure.message.contains("JDO") || failure.message.contains("TTransportException")) {
      throw io::Transient(describe("failed: " + failure.message));
    }
    throw Failure("{}", describe("failed: " + failure.message));
  } catch (const thrift::TApplicationException& failure) {
    client_.reset();
    const std::string message =
        describe(fmt::format("failed: {}; its own log says why", failure.what()));
    if (failure.getType() == thrift::TApplicationException::INTERNAL_ERROR)
      throw io::Transient(message);
    throw Failure("{}", message);
  } catch (const thrift::TException& failure) {
    using thrift::transport::TTransportException;
    const auto* broken = dynamic_cast<const TTransportException*>(&failure);
    const bool hung_up = !client_ && broken != nullptr && address_->principal.empty() &&
                         broken->getType() == TTransportException::END_OF_FILE;
    client_.reset();
    throw io::Transient(describe(
        hung_up ? "hung up; if it needs Kerberos, add ?principal=hive/_HOST@REALM to --catalog"
                : fmt::format("did not answer: {}", failure.what())));
  }
}

}  // namespace mwhist::iceberg::hive
