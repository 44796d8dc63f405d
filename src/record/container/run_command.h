// The user's own command line for a container engine, taken apart so that words can be added to it.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace warpglass::record {

using Words = std::vector<std::string>;

struct Mount {
  std::string source;
  std::string target;
  bool writable = false;
};

struct RunCommand {
  enum class Engine : uint8_t { kDocker, kPodman, kApptainer };
  struct Option {
    std::string name;  // as in "-v" or "--rm"
    std::string value;
  };

  // Throws Error if it is no command that runs a container.
  static RunCommand parse(const Words& words);

  // The last value of either option. A flag has "true", unless it was given another after "=".
  std::optional<std::string> value(std::string_view name, std::string_view short_name = {}) const;
  bool has(std::string_view flag, std::string_view short_name = {}) const;

  // To ask for the image's configuration as JSON, and to fetch the image as the command itself would.
  Words inspect_command() const;
  Words pull_command() const;

  struct Additions {
    std::vector<Mount> mounts;
    Words variables;  // as NAME=VALUE
    bool counters = false;
  };
  // The same command, which runs `program` in place of the image's entry point and the user's arguments.
  Words running(const Words& program, const Additions& additions) const;

  Engine engine = Engine::kDocker;
  Words engine_words;  // all before the verb, such as `sudo podman --runtime runc`
  Words verb;
  Words option_words;  // as given, but for --entrypoint
  std::vector<Option> options;
  std::string image;
  Words arguments;
};

}  // namespace warpglass::record
