#include "cli/container_program.h"

#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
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
      "cannot learn what the image '{}' runs, for the engine's reason above. Mend that, pull it first, or name the "
      "program with --entrypoint. If that is not the image, write the flag before it as --flag=true",
      command.image);
}

// It fetches nothing, and needs no engine.
Image inspect_for_dry_run(const RunCommand& command) {
  const std::string& engine = command.engine_words.front();
  const bool has_engine = find_program(engine).has_value();
  if (const std::optional<Image> image = has_engine ? inspect(command, Child::kOurs) : std::nullopt) return *image;
  tell(fmt::format("{} {}, so ENTRYPOINT and CMD stand for those of '{}'", engine,
                   has_engine ? "could not inspect the image" : "is not on PATH", command.image));
  return {{"ENTRYPOINT"}, {"CMD"}};
}

}  // namespace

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

}  // namespace warpglass::cli
