#include <fstream>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/following.h"
#include "io/input_files.h"

namespace mwhist::cli {
namespace {

struct FollowArguments : FollowingOptions {
  std::optional<std::string> brokers;
  std::optional<std::string> kafka_file;
  std::vector<std::string> kafka_options;
};

std::string WithoutSpaces(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kSpaces) + 1));
}

// The text may be a secret, so an error names only its place.
void AddKafkaSetting(std::string_view text, std::string_view place,
                     std::map<std::string, std::string>& settings) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) throw UsageError("{}: expected name=value", place);
  settings[WithoutSpaces(text.substr(0, equals))] = WithoutSpaces(text.substr(equals + 1));
}

std::map<std::string, std::string> KafkaSettings(const FollowArguments& options) {
  std::map<std::string, std::string> settings;
  if (options.kafka_file) {
    std::ifstream file(*options.kafka_file);
    if (!file) throw UsageError("cannot read {}", *options.kafka_file);
    int number = 0;
    for (std::string line; std::getline(file, line);) {
      ++number;
      if (line.starts_with(io::kByteOrderMark)) line.erase(0, io::kByteOrderMark.size());
      line = WithoutSpaces(line);
      if (line.empty() || line.starts_with('#')) continue;
      AddKafkaSetting(line, fmt::format("{}:{}", *options.kafka_file, number), settings);
    }
  }
  for (const std::string& option : options.kafka_options) {
    AddKafkaSetting(option, "--kafka-option", settings);
  }
  return settings;
}

}  // namespace

void AddFollow(Command& program) {
  const auto options = std::make_shared<FollowArguments>();
  Command command = program.Subcommand("follow", "Keep the table fresh from EventStreams or Kafka");
  command.List("--wiki", "NAME", options->wikis, "Take and cover only these wikis");
  const Option url = options->Declare(command).url;
  const Option kafka =
      command.Value("--kafka", "BROKERS", options->brokers, "Read Kafka, and so all four streams")
          .Excludes(url);
  command
      .Value("--kafka-config", "FILE", options->kafka_file,
             "librdkafka's settings, such as for TLS and SASL: one name=value a line")
      .Needs(kafka);
  command.Value("--kafka-option", "NAME=VALUE", options->kafka_options, "One more such setting")
      .Needs(kafka);
  command.List("--streams", "NAME", options->request.required_streams,
               "The streams that make a day complete [all that the source has]");
  command.Value("--since", "TIME", options->request.since,
                "Where to begin, if before the first start [the baseline's end, or else now]");
  command.Flag("--catch-up", options->request.until_caught_up, "Exit on reaching the present");
  command.Footer(
      "Goes on from the positions stored in the table. SIGTERM or Ctrl-C publishes what it has.\n\n"
      "  mwhist follow --wiki simplewiki --contact you@example.org");
  command.Run([options](Session& session) {
    load::LiveRequest request = options->ToRequest(session, !options->brokers);
    if (options->brokers)
      request.follow.feed = sources::OpenKafka(*options->brokers, KafkaSettings(*options));
    const load::LiveReport report = load::FollowAndFill(session.OpenWorkspace(), request);
    session.PrintRun(JsonOf(report), TextOf(report));
  });
}

}  // namespace mwhist::cli
