// The command line as plain data, read from the commands' own declarations.
#pragma once

#include <string>
#include <vector>

namespace warpglass::cli {

struct OptionOutline {
  std::vector<std::string> names;  // with their dashes
  std::string value_name;          // such as "FILE" or "cold|warm"; empty for a flag
  std::string help;
  std::vector<std::string> suggestions = {};  // values that its value name does not list
};

struct PositionalOutline {
  std::string name;
  std::string help;
};

struct CommandOutline {
  std::string name;
  std::string summary;
  std::vector<OptionOutline> options;  // none for a command that takes another tool's command line
  std::vector<PositionalOutline> positionals;
  bool runs_program = false;
  std::string footer;
};

struct Outline {
  std::vector<OptionOutline> options;  // those in place of a command
  std::vector<CommandOutline> commands;
};

}  // namespace warpglass::cli
