#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/runtime.h"
#include "cli/command.h"
#include "store/table/workspace.h"

namespace mwhist::cli {

using Json = nlohmann::ordered_json;

// The options of every command.
struct Settings {
  std::optional<std::string> warehouse;
  std::string catalog;
  std::optional<std::string> table;
  std::optional<int> threads;
  Size memory_limit{Runtime().memory_limit};
  std::optional<std::string> index_dir;
  std::optional<std::string> scratch_dir;
  std::optional<std::chrono::milliseconds> lock_timeout;
  std::vector<std::string> webhdfs_urls;
  std::optional<std::chrono::milliseconds> retry_timeout;
  std::optional<int> cluster_socket;
  bool logs_json = false;
  bool json = false;
  bool verbose = false;

  void Declare(Command& program);
};

class Terminal;

// What a running command has at hand.
class Session {
 public:
  // Runs `action`, reports what it throws, and returns the exit code.
  static int Run(const Settings& settings, const Command::Action& action);

  Settings& settings() { return settings_; }
  Runtime runtime() const;
  // Opens the catalog. Creates nothing.
  store::Workspace OpenWorkspace() const;

  // Prints the command's result: `object` under --json, else `text`.
  void Print(const Json& object, std::string_view text) const;
  // The same for a command that may create the table. Its JSON says whether it has.
  void PrintRun(Json object, std::string_view text) const;
  // Prints a line of progress at once, unless under --json.
  void Say(std::string_view text) const;
  // The same for what a user must not miss. Under --json it goes to standard error.
  void Announce(std::string_view text) const;
  // Takes the progress bar off the terminal, before other output.
  void EndProgress() const;

  // For a command that prints its result, and has failed all the same.
  int exit_code = 0;

 private:
  Session(Settings settings, Terminal& terminal)
      : settings_(std::move(settings)), terminal_(&terminal) {}

  void NoteCreated(const store::NewTable& table) const;

  Settings settings_;
  Terminal* terminal_;
  std::unique_ptr<Cluster> cluster_;
  mutable std::optional<store::NewTable> created_;
};

}  // namespace mwhist::cli
