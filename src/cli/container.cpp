#include "record/container/container.h"

#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/container_program.h"
#include "cli/record.h"

namespace warpglass::cli {
namespace {

using record::RunCommand;

int run(const RecordRequest& request, bool dry_run) {
  const RunCommand command = RunCommand::parse(request.options.command);
  if (command.value("--restart").value_or("no") != "no") {
    throw Error(
        "`container` records one run: leave out --restart, or set WARPGLASS_RECORD in the container, which records "
        "each: see docs/containers.md");
  }
  const record::ContainerRun planned{command, program_of(command, dry_run), request.options, request.words};
  if (dry_run) return write_all(STDOUT_FILENO, shell_join(record::dry_run(planned)) + '\n') == 0 ? 0 : kExitBadInput;
  const record::Outcome outcome = record::record_in_container(planned);
  present(outcome, request);
  return end_as_program(outcome);
}

}  // namespace

Action declare_container(Arguments& arguments) {
  const auto dry_run = std::make_shared<bool>(false);
  arguments.flag("--dry-run", *dry_run, "Print the engine's command, and start no container");
  const std::function<RecordRequest()> read = declare_record_in_container(arguments);
  arguments.footer(
      "Example: warpglass container -o run -- docker run --rm --gpus all IMAGE python train.py\n"
      "The options are those of `record`. The exit status is the engine's.");
  return [read, dry_run] { return run(read(), *dry_run); };
}

}  // namespace warpglass::cli
