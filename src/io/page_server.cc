#include "io/page_server.h"

#include <httplib.h>

#include <thread>

#include "base/error.h"

namespace mwhist::io {

struct PageServer::Parts {
  httplib::Server http;
  std::jthread listener;
};

PageServer::PageServer(const std::string& host, int port, const Pages& pages)
    : parts_(std::make_unique<Parts>()) {
  httplib::Server& http = parts_->http;
  http.new_task_queue = [] { return new httplib::ThreadPool(2); };
  http.set_keep_alive_max_count(1);
  http.set_payload_max_length(0);
  // The library's default would let two programs share the port.
  http.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
  for (const auto& [path, make] : pages) {
    http.Get(path, [make](const httplib::Request&, httplib::Response& response) {
      const Page page = make();
      response.status = page.status;
      response.set_content(page.body, page.type);
    });
  }
  if (!http.bind_to_port(host, port)) {
    throw Failure("cannot listen on {}:{}, which is in use or not this machine's", host, port);
  }
  parts_->listener = std::jthread([&http] { http.listen_after_bind(); });
  http.wait_until_ready();
}

PageServer::~PageServer() { parts_->http.stop(); }

}  // namespace mwhist::io
