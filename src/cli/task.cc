#include "load/task.h"

#include <iostream>

#include "cli/commands.h"
#include "cli/session.h"

namespace mwhist::cli {

void AddTask(Command& program) {
  Command command = program.Subcommand("task", "Do one task of a job that runs on Spark");
  command.Footer("The driver, mwhist.spark, calls this with the task on standard input.");
  command.Run([](Session& session) {
    std::string message;
    std::getline(std::cin, message);
    fmt::println("{}", load::DoTask(message, session.runtime()));
  });
}

}  // namespace mwhist::cli
