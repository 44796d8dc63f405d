#include "cli/shell/completions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"

namespace warpglass::cli {
namespace {

enum class Value : uint8_t { kNone, kChoice, kFile, kFolder, kOther };

Value value_of(const OptionOutline& option) {
  const std::string& name = option.value_name;
  if (name.empty()) return Value::kNone;
  if (!option.suggestions.empty() || name.find('|') != std::string::npos) return Value::kChoice;
  if (name == "FILE" || name == "PATH" || name == "OUT" || name == "REPORT") return Value::kFile;
  return name == "DIR" ? Value::kFolder : Value::kOther;
}

std::string choices(const OptionOutline& option) {
  if (!option.suggestions.empty()) return fmt::format("{}", fmt::join(option.suggestions, " "));
  std::string words = option.value_name;
  std::ranges::replace(words, '|', ' ');
  return words;
}

// With a backslash before each of `special`, and on one line.
std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c == '\n' ? ' ' : c;
  }
  return result;
}

constexpr const char* kBashStart = R"bash(# Completes warpglass in bash. `warpglass --completions bash` prints this.
_warpglass() {
  local word=${COMP_WORDS[COMP_CWORD]} command= first=1 options= commands= runs_program= option= at
  local -A values=()  # what follows an option: words to choose from, or file, folder or any
  if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} != -* ]]; then command=${COMP_WORDS[1]} first=2; fi
  case $command in
)bash";

// bash makes a word of each "=" and ":".
constexpr const char* kBashEnd = R"bash(  esac

  local program=
  for ((at = first; at < COMP_CWORD; ++at)); do
    if [[ ${COMP_WORDS[at]} == [=:] ]]; then
      [[ $option ]] || option=any
    elif [[ $option ]]; then
      option=
    elif [[ ${COMP_WORDS[at]} == -?* && ${values[${COMP_WORDS[at]}]:-} ]]; then
      option=${COMP_WORDS[at]}
    elif [[ $runs_program && ${COMP_WORDS[at]} != -* ]]; then
      program=$at
      break
    elif [[ $runs_program && ${COMP_WORDS[at]} == -- ]]; then
      program=$((at + 1))
      break
    fi
  done

  local kind=(-f)
  if [[ $program ]] && declare -F _command_offset >/dev/null; then
    _command_offset "$program"
    return
  elif [[ $program ]]; then
    ((program < COMP_CWORD)) || kind=(-c)
  elif [[ $option ]]; then
    [[ $word != = ]] || word=
    case ${values[$option]:-any} in
      file) ;;
      folder) kind=(-d) ;;
      any) kind=(-W '') ;;
      *) kind=(-W "${values[$option]}") ;;
    esac
  elif [[ $word == -* ]]; then
    kind=(-W "$options")
  elif [[ $commands ]]; then
    kind=(-W "$commands")
  elif [[ $runs_program ]]; then
    kind=(-c)
  fi
  [[ ${kind[0]} == -W ]] || compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "${kind[@]}" -- "$word")
}
complete -F _warpglass warpglass
)bash";

std::string bash_value(const OptionOutline& option) {
  const Value value = value_of(option);
  if (value == Value::kChoice) return choices(option);
  if (value == Value::kFile) return "file";
  return value == Value::kFolder ? "folder" : "any";
}

std::string bash_case(const std::string& command, const std::vector<OptionOutline>& options, const std::string& more) {
  std::string names;
  std::string values;
  for (const OptionOutline& option : options) {
    for (const std::string& name : option.names) {
      names += ' ' + name;
      if (value_of(option) != Value::kNone) values += fmt::format(" [{}]='{}'", name, bash_value(option));
    }
  }
  return fmt::format("    '{}')\n      options='{}'{}\n      values=({} )\n      ;;\n", command, names, more, values);
}

std::string bash_script(const Outline& outline) {
  std::string commands;
  std::string cases;
  for (const CommandOutline& command : outline.commands) {
    commands += ' ' + command.name;
    cases += bash_case(command.name, command.options, command.runs_program ? " runs_program=1" : "");
  }
  return kBashStart + bash_case("", outline.options, " commands='" + commands + "'") + cases + kBashEnd;
}

std::string zsh_word(std::string_view text) { return '"' + escaped(text, "\\\"$`") + '"'; }

std::string zsh_options(const std::vector<OptionOutline>& options) {
  std::string lines;
  for (const OptionOutline& option : options) {
    const Value value = value_of(option);
    std::string action = value == Value::kNone ? "" : ':' + escaped(option.value_name, ":") + ':';
    if (value == Value::kChoice) action += '(' + choices(option) + ')';
    if (value == Value::kFile) action += "_files";
    if (value == Value::kFolder) action += "_files -/";
    for (const std::string& name : option.names) {
      const char* joint = name.starts_with("--") ? "=" : "+";
      const std::string word =
          fmt::format("*{}{}[{}]{}", name, value == Value::kNone ? "" : joint, escaped(option.help, "\\[]:"), action);
      lines += " \\\n      " + zsh_word(word);
    }
  }
  return lines;
}

std::string zsh_script(const Outline& outline) {
  std::string commands;
  std::string cases;
  for (const CommandOutline& command : outline.commands) {
    commands += "  " + zsh_word(command.name + ':' + command.summary) + '\n';
    cases += fmt::format(
        "  {})\n    _arguments -S{} \\\n      {}\n    ;;\n", command.name, zsh_options(command.options),
        command.runs_program ? "'(-)1:program:_command_names -e' '*::argument:_normal'" : "'*:file:_files'");
  }
  return fmt::format(
      "#compdef warpglass\n# `warpglass --completions zsh` prints this.\n"
      "local -a names=(\n{})\n"
      "if ((CURRENT == 2)) && [[ $words[2] != -* ]]; then\n  _describe command names\n  return\n"
      "elif [[ $words[2] == -* ]]; then\n  _arguments{}\n  return\nfi\n"
      "shift words\n((CURRENT--))\ncase $words[1] in\n{}esac\n",
      commands, zsh_options(outline.options), cases);
}

std::string fish_word(std::string_view text) { return '\'' + escaped(text, "\\'") + '\''; }

std::string fish_options(const std::string& start, const std::vector<OptionOutline>& options) {
  std::string lines;
  for (const OptionOutline& option : options) {
    lines += start;
    for (const std::string& name : option.names) {
      lines += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    }
    const Value value = value_of(option);
    if (value != Value::kNone) lines += value == Value::kFile ? " -r -F" : " -x";
    if (value == Value::kChoice) lines += " -a " + fish_word(choices(option));
    if (value == Value::kFolder) lines += " -a '(__fish_complete_directories (commandline -ct))'";
    lines += " -d " + fish_word(option.help) + '\n';
  }
  return lines;
}

constexpr const char* kFishStart = R"fish(# Completes warpglass in fish. `warpglass --completions fish` prints this.
function __warpglass_in
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; and not contains -- -- $words
end
function __warpglass_program
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; and set -l at (contains -i -- -- $words); or return
    set -e words[1..$at]
    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))
end
)fish";

std::string fish_script(const Outline& outline) {
  const std::string first = "complete -c warpglass -n __fish_use_subcommand";
  std::string script = kFishStart + fish_options(first, outline.options);
  for (const CommandOutline& command : outline.commands) {
    script += fmt::format("{} -f -a {} -d {}\n", first, command.name, fish_word(command.summary));
    script += fish_options(fmt::format("complete -c warpglass -n '__warpglass_in {}'", command.name), command.options);
    if (command.runs_program)
      script += fmt::format("complete -c warpglass -a '(__warpglass_program {})'\n", command.name);
  }
  return script;
}

}  // namespace

std::string completion_script(std::string_view shell, const Outline& outline) {
  if (shell == "bash") return bash_script(outline);
  if (shell == "zsh") return zsh_script(outline);
  if (shell == "fish") return fish_script(outline);
  throw Error("--completions takes bash, zsh or fish");
}

}  // namespace warpglass::cli
