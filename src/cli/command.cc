#include "cli/command.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "base/error.h"
#include "base/unknown_name.h"
#include "cli/session.h"

namespace mwhist::cli {
namespace {

// Set if the line names no command, and has another word where one would stand.
std::optional<Error> UnknownCommand(const CLI::App& app) {
  const std::vector<std::string> words = app.remaining();
  if (!app.get_subcommands().empty() || words.empty() || words[0].starts_with('-')) {
    return std::nullopt;
  }
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands(nullptr)) names.push_back(command->get_name());
  return UnknownName("command", words[0], names);
}

// CLI11 lets its configuration file beat the environment. Users expect the reverse, so variables
// become arguments, placed where the real ones override them.
std::vector<std::string> ArgumentsFromEnvironment(const CLI::App& app) {
  std::vector<std::string> arguments;
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_configurable()) continue;
    std::string variable = "MWHIST_" + option->get_single_name();
    std::ranges::transform(variable, variable.begin(), [](unsigned char letter) {
      return static_cast<char>(letter == '-' ? '_' : std::toupper(letter));
    });
    const char* value = std::getenv(variable.c_str());
    if (value != nullptr && *value != '\0') {
      arguments.push_back(fmt::format("--{}={}", option->get_single_name(), value));
    }
  }
  return arguments;
}

// Takes `memory_limit` for `memory-limit`, as TOML keys are usually spelled.
class SettingsFile : public CLI::ConfigTOML {
  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    std::vector<CLI::ConfigItem> items = CLI::ConfigTOML::from_config(input);
    for (CLI::ConfigItem& item : items) std::ranges::replace(item.name, '_', '-');
    return items;
  }
};

}  // namespace

Option Option::Required() { return Option(option_->required()); }
Option Option::Hidden() { return Option(option_->group("")); }
Option Option::OneOf(const std::vector<std::string>& choices) {
  return Option(option_->transform(CLI::IsMember(choices, CLI::ignore_case)));
}
Option Option::CommaSeparated() { return Option(option_->delimiter(',')); }
Option Option::Excludes(Option other) { return Option(option_->excludes(other.option_)); }
Option Option::Needs(Option other) { return Option(option_->needs(other.option_)); }

Command Command::Subcommand(const std::string& name, const std::string& summary) {
  CLI::App* app = app_->add_subcommand(name, summary)->group("Commands");
  app->footer("`mwhist --help` lists the options that every command takes.");
  return {app, chosen_};
}

void Command::Footer(const std::string& text) { app_->footer(text + "\n\n" + app_->get_footer()); }

Option Command::Flag(const std::string& name, bool& value, const std::string& help) {
  return Option(app_->add_flag(name, value, help)->take_last());
}

Option Command::Add(const std::string& name, const std::string& placeholder,
                    const std::string& help, bool repeatable,
                    std::function<void(const std::string&)> take) {
  const auto take_all = [name, take = std::move(take)](const CLI::results_t& texts) {
    try {
      std::ranges::for_each(texts, take);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
    return true;
  };
  CLI::Option* option = app_->add_option(name, take_all, help)->type_name(placeholder);
  if (!repeatable) return Option(option->take_last());
  // A repeatable option takes one value each time, so that it cannot swallow positional arguments.
  if (!name.starts_with('-')) option->expected(1, -1)->allow_extra_args();
  return Option(option->take_all());
}

void Command::Run(Action action) {
  app_->preparse_callback(
      [chosen = chosen_, action = std::move(action)](std::size_t) { *chosen = action; });
}

std::map<std::string, std::vector<std::string>> Command::Vocabulary() const {
  std::map<std::string, std::vector<std::string>> vocabulary;
  for (std::vector<CLI::App*> waiting = {app_}; !waiting.empty();) {
    CLI::App* app = waiting.back();
    waiting.pop_back();
    std::vector<std::string>& words = vocabulary[app == app_ ? "" : app->get_name()];
    for (CLI::App* subcommand : app->get_subcommands({})) {
      words.push_back(subcommand->get_name());
      waiting.push_back(subcommand);
    }
    for (const CLI::Option* option : app->get_options()) {
      if (option->get_group().empty()) continue;
      for (const std::string& name : option->get_lnames()) words.push_back("--" + name);
    }
  }
  return vocabulary;
}

int RunProgram(int argc, char** argv, std::span<void (*const)(Command&)> commands) {
  CLI::App app("The whole editing history of MediaWiki wikis, in one Apache Iceberg table.",
               "mwhist");
  app.fallthrough()->require_subcommand(0, 1);
  app.set_version_flag("--version", "mwhist " MWHIST_VERSION);
  const char* named = std::getenv("MWHIST_CONFIG");
  const std::string settings_file = named != nullptr ? named : "mwhist.toml";
  app.set_config("--config", settings_file, "Settings file, with these options' names as keys",
                 named != nullptr);
  app.config_formatter(std::make_shared<SettingsFile>());
  app.allow_config_extras(CLI::config_extras_mode::error);
  app.get_formatter()->enable_footer_formatting(false);
  app.footer(
      "Options may also come from MWHIST_* variables, such as MWHIST_MEMORY_LIMIT.\n"
      "Exit codes: 0 done, 1 failed, 2 wrong usage, 65 bad input, 75 not yet (try again).\n"
      "New here? Run: mwhist demo");

  Command::Action chosen;
  Command root(&app, &chosen);
  Settings settings;
  settings.Declare(root);
  for (const auto add : commands) add(root);

  std::vector<std::string> arguments = ArgumentsFromEnvironment(app);
  arguments.insert(arguments.end(), argv + 1, argv + argc);
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
    if (chosen) return Session::Run(settings, chosen);
    std::cerr << app.help();
  } catch (const CLI::ConfigError& error) {
    std::cerr << fmt::format("error: in the settings file {}: {}; `mwhist --help` lists the keys\n",
                             app.get_config_ptr()->as<std::string>(), error.what());
  } catch (const CLI::ParseError& error) {
    if (const auto unknown = UnknownCommand(app); unknown && error.get_exit_code() != 0) {
      std::cerr << "error: " << unknown->what() << '\n';
    } else if (app.exit(error) == 0) {
      return 0;
    }
  }
  return static_cast<int>(ErrorKind::kUsage);
}

}  // namespace mwhist::cli
