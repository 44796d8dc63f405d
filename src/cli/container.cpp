#include "record/container/container.h"

#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/record.h"
#include "formats/import/chrome/json_cursor.h"
#include "record/launch/child.h"

namespace warpglass::cli {
namespace {

using importer::JsonCursor;
using importer::JsonValue;
using record::Child;
using record::RunCommand;
using record::Words;

struct Image {
  Words entrypoint;
  Words arguments;
};

std::optional<Words> json_words(std::string_view json) {
  const std::string text = importer::padded(json);
  Words words;
  const bool is_list =
      JsonCursor(text.c_str()).array([&](const JsonValue& word) { words.push_back(word.unescaped()); });
  return is_list ? std::optional(words) : std::nullopt;
}

std::optional<Image> inspect(const RunCommand& command, int errors) {
  const auto [status, json] = record::output_of(command.inspect_command(), errors);
  const std::string text = importer::padded(json);
  Image image;
  const auto read = [&](std::string_view key, const JsonValue& value) {
    if (key == "Entrypoint") image.entrypoint = json_words(value.raw).value_or(Words());
    if (key == "Cmd") image.arguments = json_words(value.raw).value_or(Words());
  };
  return status == 0 && JsonCursor(text.c_str()).object(read) ? std::optional(image) : std::nullopt;
}

Image pull_and_inspect(const RunCommand& command) {
  const std::string policy = command.value("--pull").value_or("missing");
  std::optional<Image> image;
  if (policy != "always" && policy != "newer") image = inspect(command, Child::kNothing);
  if (!image && policy != "never")
    Child(command.pull_command(), {{Child::kNothing, STDERR_FILENO, Child::kOurs}}).wait();
  if (!image) image = inspect(command, Child::kOurs);
  if (image) return *image;
  throw Error(
      "cannot learn what the image '{}' runs; pull it first, or name the program with --entrypoint. If that is not the "
      "image, write the flag before it as --flag=true",
      command.image);
}

// It fetches nothing, and needs no engine.
Image inspect_for_dry_run(const RunCommand& command) {
  std::optional<Image> image;
  if (find_program(command.engine_words.front())) image = inspect(command, Child::kNothing);
  if (image) return *image;
  tell(fmt::format("the image '{}' is not here, so ENTRYPOINT and CMD stand for its own", command.image));
  return {{"ENTRYPOINT"}, {"CMD"}};
}

// All that the container would run.
Words program_of(const RunCommand& command, bool dry_run) {
  Image image;
  if (command.engine == RunCommand::Engine::kApptainer) {
    const std::optional<std::string> app = command.value("--app");
    if (command.verb.back() == "run")
      image.entrypoint = {app ? "/scif/apps/" + *app + "/scif/runscript" : "/.singularity.d/runscript"};
  } else if (const std::optional<std::string> given = command.value("--entrypoint")) {
    const auto list = command.engine == RunCommand::Engine::kPodman ? json_words(*given) : std::nullopt;
    if (!given->empty()) image.entrypoint = list.value_or(Words{*given});
  } else if (!command.has("--rootfs")) {
    image = dry_run ? inspect_for_dry_run(command) : pull_and_inspect(command);
  }
  Words program = image.entrypoint;
  if (program == Words{""}) program.clear();  // how an image undoes its base's
  const Words& arguments = command.arguments.empty() ? image.arguments : command.arguments;
  program.insert(program.end(), arguments.begin(), arguments.end());
  if (program.empty()) throw Error("'{}' has no program of its own; name one after it", command.image);
  return program;
}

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
  arguments.flag("--dry-run", *dry_run, "Print the engine's command, and run nothing");
  const std::function<RecordRequest()> read = declare_record_elsewhere(arguments);
  arguments.footer(
      "Example: warpglass container -o run -- docker run --rm --gpus all IMAGE python train.py\n"
      "The options are those of `record`. The exit status is the engine's.");
  return [read, dry_run] { return run(read(), *dry_run); };
}

}  // namespace warpglass::cli
