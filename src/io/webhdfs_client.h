#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "io/http.h"

namespace mwhist::io {

struct HdfsEntry {
  std::string name;  // Within the folder listed.
  bool is_folder = false;
  std::int64_t bytes = 0;
  Timestamp modified;
};

// One HDFS, through the REST API of its name nodes or of an HttpFS gateway. It logs in with the
// Kerberos ticket cache if it is asked to. Calls retry what may pass, on each name node in turn.
// Safe to use from several threads.
class WebHdfsClient {
 public:
  explicit WebHdfsClient(std::vector<std::string> name_nodes);

  // Nothing if there is no such file or folder.
  std::optional<HdfsEntry> Stat(const std::string& path);
  // Empty if there is no such folder.
  std::vector<HdfsEntry> List(const std::string& folder);
  // `data_node` starts empty, and remembers where this file was read, to save a request each time.
  std::string Read(const std::string& path, std::int64_t offset, std::int64_t length,
                   std::string& data_node);
  // Makes missing folders, and replaces what an earlier attempt left.
  void Write(const std::string& path, const HttpBody& content);
  // Replaces a file at `to`.
  void Rename(const std::string& from, const std::string& to);
  void Delete(const std::string& path);

 private:
  HttpResponse AskNameNode(const std::string& method, const std::string& path,
                           std::string_view query);
  HttpResponse AskDataNode(HttpRequest request) const;

  std::vector<std::string> name_nodes_;
  std::string user_;
  std::atomic<std::size_t> active_ = 0;
  std::atomic<bool> negotiate_ = false;
};

}  // namespace mwhist::io
