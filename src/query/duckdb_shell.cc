#include "query/duckdb_shell.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

#include "base/error.h"
#include "base/installation.h"
#include "base/parallel.h"
#include "base/posix_io.h"

namespace mwhist::query {
namespace {

constexpr int kStopCheckMilliseconds = 100;

Error CannotStart(const std::string& program) {
  return Failure("cannot start DuckDB's shell at {}: {}", program, LastSystemError().message());
}

// Ours, with loopback added to the hosts that no proxy may see. The first of two variables counts.
class Environment {
 public:
  Environment() {
    for (char** variable = environ; *variable != nullptr; ++variable)
      variables_.push_back(*variable);
    variables_.push_back(nullptr);
  }
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;

  char* const* variables() const { return variables_.data(); }

 private:
  static std::string NoProxy() {
    const char* others = std::getenv("no_proxy");
    if (others == nullptr) others = std::getenv("NO_PROXY");
    return fmt::format("no_proxy=127.0.0.1,{}", others != nullptr ? others : "");
  }

  std::string no_proxy_ = NoProxy();
  // DuckDB allocates a decompressor for each page, which makes glibc sweep its fast bins.
  std::string tunables_ = "GLIBC_TUNABLES=glibc.malloc.mxfast=0";
  std::vector<char*> variables_ = {no_proxy_.data(), tunables_.data()};
};

// The shell while it runs. It ends when this does, or when this process is killed.
class Child {
 public:
  // The script's path follows the options. Without `messages`, its standard error is ours.
  Child(std::vector<const char*> options, const DuckDbScript& script, bool captures_rows,
        const MemoryFile* messages) {
    const MemoryFile file(script.text);
    const std::string script_path = file.path();
    if (script.loads_extension) options.insert(options.begin(), "-unsigned");
    options.insert(options.begin(), "duckdb");
    options.insert(options.end(), {script_path.c_str(), nullptr});
    const Environment environment;
    std::array<int, 2> ends{};
    const std::string program = InstalledFile("bin/duckdb", MWHIST_DUCKDB);
    if (access(program.c_str(), X_OK) != 0 || pipe(ends.data()) != 0) throw CannotStart(program);
    std::fflush(stdout);
    id_ = fork();
    if (id_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      close(ends[0]);
      // Uncaptured, the pipe still tells by closing that the shell has ended.
      if (captures_rows) dup2(ends[1], STDOUT_FILENO);
      if (messages != nullptr) dup2(messages->descriptor(), STDERR_FILENO);
      std::signal(SIGPIPE, SIG_DFL);
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it only reads them.
      execve(program.c_str(), const_cast<char* const*>(options.data()), environment.variables());
      _exit(127);
    }
    close(ends[1]);
    output_ = ends[0];
    if (id_ < 0) throw CannotStart(program);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    close(output_);
    if (id_ <= 0) return;
    kill(id_, SIGKILL);
    Wait();
  }

  // Empty at the end of the output.
  std::string_view Read() {
    while (true) {
      ThrowIfStopRequested();
      pollfd waiting{output_, POLLIN};
      if (poll(&waiting, 1, kStopCheckMilliseconds) <= 0) continue;
      const ssize_t size = read(output_, buffer_.data(), buffer_.size());
      if (size >= 0) return {buffer_.data(), static_cast<std::size_t>(size)};
      if (errno != EINTR) throw Failure("cannot read from DuckDB: {}", LastSystemError().message());
    }
  }

  int Wait() {
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
    }
    id_ = 0;
    return status;
  }

 private:
  pid_t id_ = 0;
  int output_ = -1;
  std::array<char, 1 << 16> buffer_{};
};

}  // namespace

MemoryFile::MemoryFile(std::string_view content) : descriptor_(memfd_create("mwhist-sql", 0)) {
  if (const auto error = descriptor_ < 0 ? LastSystemError() : WriteAt(descriptor_, 0, content)) {
    close(descriptor_);
    throw Failure("cannot hand the query to DuckDB: {}", error.message());
  }
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::path() const { return fmt::format("/dev/fd/{}", descriptor_); }

void RunDuckDb(const DuckDbScript& script, const std::function<void(std::string_view)>& output) {
  const MemoryFile messages("");
  Child shell({"-batch", "-bail", "-no-init", "-f"}, script, output != nullptr, &messages);
  for (auto piece = shell.Read(); !piece.empty(); piece = shell.Read()) output(piece);
  const int status = shell.Wait();
  ThrowIfStopRequested();
  std::ifstream file(messages.path());
  const std::string said(std::istreambuf_iterator<char>(file), {});
  if (WIFEXITED(status) && WEXITSTATUS(status) != 0) {
    throw Failure("the query failed: {}", said.substr(0, said.find_last_not_of('\n') + 1));
  }
  std::cerr << said;
  if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE) {
    throw Failure("DuckDB was ended by signal {}", WTERMSIG(status));
  }
}

bool TryDuckDb(const DuckDbScript& script, const std::function<void(std::string_view)>& output) {
  const MemoryFile unread("");
  Child shell({"-batch", "-bail", "-no-init", "-f"}, script, /*captures_rows=*/true, &unread);
  for (auto piece = shell.Read(); !piece.empty(); piece = shell.Read()) output(piece);
  return shell.Wait() == 0;
}

void RunDuckDbShell(const DuckDbScript& setup) {
  Child shell({"-init"}, {".startup_text none\n" + setup.text, setup.loads_extension},
              /*captures_rows=*/false, nullptr);
  // Ctrl-C is for the shell, where it ends a query.
  std::signal(SIGINT, SIG_IGN);
  while (!shell.Read().empty()) {
  }
  shell.Wait();
}

}  // namespace mwhist::query
