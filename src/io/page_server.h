#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace mwhist::io {

struct Page {
  int status = 200;
  std::string type = "text/plain; charset=utf-8";
  std::string body;
};

// By path. They are called on the server's threads.
using Pages = std::map<std::string, std::function<Page()>>;

// Answers GET requests for as long as it lives.
class PageServer {
 public:
  // Throws if the address cannot be had.
  PageServer(const std::string& host, int port, const Pages& pages);
  ~PageServer();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace mwhist::io
