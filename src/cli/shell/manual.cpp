#include "cli/shell/manual.h"

#include <fmt/core.h>

#include <sstream>

#include "base/version.h"

namespace warpglass::cli {
namespace {

constexpr const char* kIntroduction = R"(.SH NAME
warpglass \- profile CUDA programs
.SH SYNOPSIS
.B warpglass
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
.B warpglass record \-\- ./app
records a program, with no rebuild and no privileges, into one file, and says where the time went.
The other commands read that file on any Linux machine.
.SH OPTIONS
)";

constexpr const char* kEnding = R"(.SH EXIT STATUS
0 for success, 1 for a check that failed, and 2 for wrong use or bad input.
.B record
gives the program's own.
.SH SEE ALSO
The whole manual is in
.IR share/doc/warpglass/docs ,
beside the
.I bin
folder that holds the program.
)";

// One line that is shown as it is, whatever it starts with.
std::string escaped(std::string_view text) {
  std::string line = "\\&";
  for (const char c : text) {
    if (c == '\\') {
      line += "\\e";
    } else if (c == '-') {
      line += "\\-";
    } else if (c == '\'') {
      line += "\\(aq";
    } else if (c == '`') {
      line += "\\(ga";
    } else {
      line += c == '\n' ? ' ' : c;
    }
  }
  return line;
}

std::string entry(const OptionOutline& option) {
  std::string names;
  for (const std::string& name : option.names) {
    names += fmt::format("{}\\fB{}\\fR", names.empty() ? "" : ", ", escaped(name));
  }
  if (!option.value_name.empty()) names += fmt::format(" \\fI{}\\fR", escaped(option.value_name));
  return fmt::format(".TP\n{}\n{}\n", names, escaped(option.help));
}

std::string section(const CommandOutline& command) {
  std::string text = fmt::format(".SS warpglass {}\n{}.\n", command.name, escaped(command.summary));
  for (const auto& [name, help] : command.positionals) {
    text += fmt::format(".TP\n\\fI{}\\fR\n{}\n", escaped(name), escaped(help));
  }
  for (const OptionOutline& option : command.options) text += entry(option);
  if (command.footer.empty()) return text;
  text += ".PP\n.nf\n";
  std::istringstream footer(command.footer);
  for (std::string line; std::getline(footer, line);) text += escaped(line) + '\n';
  return text + ".fi\n";
}

}  // namespace

std::string manual_page(const Outline& outline) {
  std::string page = fmt::format(".TH WARPGLASS 1 \"\" \"Warpglass {}\"\n{}", version(), kIntroduction);
  for (const OptionOutline& option : outline.options) page += entry(option);
  page += ".SH COMMANDS\n";
  for (const CommandOutline& command : outline.commands) page += section(command);
  return page + kEnding;
}

}  // namespace warpglass::cli
