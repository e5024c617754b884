#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "analytics/metric.h"
#include "cli/commands.h"
#include "cli/session.h"

namespace mwhist::cli {
namespace {

using Vocabulary = std::map<std::string, std::vector<std::string>>;

// The last command on the line decides. Where no word fits, the shell offers files.
std::string BashScript(const Vocabulary& vocabulary) {
  std::string cases;
  std::vector<std::string> shared = vocabulary.at("");
  std::erase_if(shared, [](const std::string& word) { return !word.starts_with("--"); });
  for (const auto& [command, words] : vocabulary) {
    if (command.empty()) continue;
    cases += fmt::format("      {}) words=\"{} $shared\" ;;\n", command, fmt::join(words, " "));
  }
  return fmt::format(R"(_mwhist() {{
  local word typed=${{COMP_WORDS[COMP_CWORD]}} shared="{}" words="{}"
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case $word in
{}    esac
  done
  COMPREPLY=()
  for word in $(compgen -W "$words" -- "$typed" | sort -u); do
    [[ $word == -* && $typed != -* ]] || COMPREPLY+=("$word")
  done
}}
complete -o default -F _mwhist mwhist
)",
                     fmt::join(shared, " "), fmt::join(vocabulary.at(""), " "), cases);
}

std::string FishScript(const Vocabulary& vocabulary) {
  std::string script;
  for (const auto& [command, words] : vocabulary) {
    for (const std::string& word : words) {
      const bool is_option = word.starts_with("--");
      std::string condition =
          command.empty() ? "" : fmt::format(" -n '__fish_seen_subcommand_from {}'", command);
      if (command.empty() && !is_option) condition = " -n __fish_use_subcommand";
      script += fmt::format("complete -c mwhist{} {}\n", condition,
                            is_option ? "-l " + word.substr(2) : "-a " + word);
    }
  }
  return script;
}

}  // namespace

void AddCompletion(Command& program) {
  const auto shell = std::make_shared<std::string>();
  Command command = program.Subcommand("completion", "Print a script that completes commands");
  command.Value("shell", "SHELL", *shell, "bash, zsh or fish")
      .OneOf({"bash", "zsh", "fish"})
      .Required();
  command.Footer("  eval \"$(mwhist completion bash)\"");
  command.Run([shell, program](Session& session) {
    Vocabulary vocabulary = program.Vocabulary();
    for (const analytics::Metric& metric : analytics::Metric::All())
      vocabulary["metric"].push_back(metric.name);
    std::string script = *shell == "fish" ? FishScript(vocabulary) : BashScript(vocabulary);
    if (*shell == "zsh") script.insert(0, "autoload -U +X bashcompinit && bashcompinit\n");
    session.Print({{"script", script}}, script);
  });
}

}  // namespace mwhist::cli
