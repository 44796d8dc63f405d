// A narrow front for CLI11, whose header is too slow to compile once for each command.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace warpglass::cli {

constexpr int kExitFailedCheck = 1;
constexpr int kExitBadInput = 2;

// Declares a command's arguments. Targets must outlive parsing. `names` is as in "-o,--output".
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(app) {}

  void flag(const std::string& names, bool& target, const std::string& help);
  // Takes a value only after "=", and gives `usual` without one.
  void flag_with_value(const std::string& name, const std::string& usual, std::string& target, const std::string& help);
  void option(const std::string& names, const std::string& value_name, std::string& target, const std::string& help);
  void option(const std::string& names, const std::string& value_name, std::optional<int64_t>& target,
              const std::string& help);
  // May be given several times, with one value each time.
  void repeated(const std::string& names, const std::string& value_name, std::vector<std::string>& target,
                const std::string& help);
  // What a shell offers as the value of the option declared last. A value name such as "cold|warm" needs none.
  void suggest(std::vector<std::string> words);
  void positionals(const std::string& name, std::vector<std::string>& target, const std::string& help);
  // Everything from the first word that is no option, or after "--", goes to `target` untouched.
  void program(std::vector<std::string>& target);
  // Printed after the options in --help.
  void footer(const std::string& text);

  // By the option's name.
  const std::map<std::string, std::vector<std::string>>& suggestions() const { return suggestions_; }

 private:
  CLI::App& app_;
  std::map<std::string, std::vector<std::string>> suggestions_;
};

// Runs after parsing, and returns the exit status.
using Action = std::function<int()>;

struct Command {
  const char* name;
  const char* summary;  // null if it is not listed
  Action (*declare)(Arguments&);
  // In place of `declare`, for another tool's command line. A link of that name runs it too.
  int (*run_words)(const std::vector<std::string>&) = nullptr;
};

// Reads `words` into the targets that `declare` names. Throws Error.
void parse_words(const std::vector<std::string>& words, const std::function<void(Arguments&)>& declare);

// Parses the command line and runs the command that it names. Errors are printed, and give kExitBadInput.
int dispatch(const std::vector<Command>& commands, int argc, char** argv);

}  // namespace warpglass::cli
