#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/shell/completions.h"
#include "cli/shell/manual.h"

namespace warpglass::cli {
namespace {

// CLI11 reads a word such as "[a,b]" as a list, in ways that differ between its versions. A NUL, which no real word
// can hold, hides each bracket from it.
std::string shield(std::string_view word) {
  std::string shielded;
  for (const char c : word) {
    if (c == '[') shielded += '\0';
    shielded += c;
  }
  return shielded;
}

std::string unshield(std::string word) {
  std::erase(word, '\0');
  return word;
}

void parse(CLI::App& app, const std::vector<std::string>& words) {
  std::vector<std::string> reversed;
  for (auto word = words.rbegin(); word != words.rend(); ++word) reversed.push_back(shield(*word));
  try {
    app.parse(reversed);
  } catch (const CLI::ExtrasError&) {  // whose own text has them backwards, and differs between CLI11's versions
    std::vector<std::string> extras;
    for (const std::string& word : app.remaining()) {
      if (word != "--") extras.push_back(unshield(word));
    }
    if (extras.empty()) throw;
    throw CLI::ExtrasError("not expected: " + shell_join(extras), CLI::ExitCodes::ExtrasError);
  }
}

}  // namespace

void Arguments::flag(const std::string& names, bool& target, const std::string& help) {
  app_.add_flag(names, target, help);
}

void Arguments::flag_with_value(const std::string& name, const std::string& usual, std::string& target,
                                const std::string& help) {
  app_.add_flag(name + '{' + usual + '}', target, help)->transform(unshield);
}

void Arguments::option(const std::string& names, const std::string& value_name, std::string& target,
                       const std::string& help) {
  app_.add_option(names, target, help)->type_name(value_name)->transform(unshield);
}

void Arguments::option(const std::string& names, const std::string& value_name, std::optional<int64_t>& target,
                       const std::string& help) {
  app_.add_option_function<int64_t>(names, [&target](int64_t value) { target = value; }, help)->type_name(value_name);
}

void Arguments::repeated(const std::string& names, const std::string& value_name, std::vector<std::string>& target,
                         const std::string& help) {
  app_.add_option_function<std::string>(
          names, [&target](const std::string& value) { target.push_back(unshield(value)); }, help)
      ->type_name(value_name)
      ->trigger_on_parse();
}

void Arguments::suggest(std::vector<std::string> words) {
  suggestions_[app_.get_options().back()->get_name()] = std::move(words);
}

void Arguments::positionals(const std::string& name, std::vector<std::string>& target, const std::string& help) {
  // Without extra arguments CLI11 fills a positional only up to its least count, which TakeAll does not enforce.
  app_.add_option(name, target, help)
      ->type_name("")
      ->transform(unshield)
      ->allow_extra_args(false)
      ->expected(CLI::detail::expected_max_vector_size, CLI::detail::expected_max_vector_size)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void Arguments::program(std::vector<std::string>& target) {
  positionals("PROGRAM", target, "The program to run, and its arguments");
  app_.positionals_at_end();
}

void Arguments::footer(const std::string& text) { app_.footer(text); }

void parse_words(const std::vector<std::string>& words, const std::function<void(Arguments&)>& declare) {
  CLI::App app;
  Arguments arguments(app);
  declare(arguments);
  try {
    parse(app, words);
  } catch (const CLI::CallForHelp&) {
    throw Error("--help is not taken here; run `warpglass record --help`");
  } catch (const CLI::ParseError& error) {
    throw Error("{}", error.what());
  }
}

namespace {

std::string overview(const std::vector<Command>& commands) {
  std::string text = "Warpglass, a GPU profiler\nUsage: warpglass COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command& command : commands) {
    if (command.summary != nullptr) text += fmt::format("  {:<11}{}\n", command.name, command.summary);
  }
  return text + "\nStart with `warpglass record -- ./app`. `warpglass COMMAND --help` lists a command's options.\n" +
         "`warpglass --manual` prints the manual page, and `--completions bash|zsh|fish` a script for the shell.\n";
}

OptionOutline outline_of(const CLI::Option& option, const Arguments& arguments) {
  OptionOutline outline{.help = option.get_description()};
  for (const std::string& name : option.get_snames()) outline.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) outline.names.push_back("--" + name);
  if (option.get_items_expected_max() > 0) outline.value_name = option.get_type_name();
  if (const auto found = arguments.suggestions().find(option.get_name()); found != arguments.suggestions().end())
    outline.suggestions = found->second;
  return outline;
}

CommandOutline outline_of(const Command& command) {
  CommandOutline outline{.name = command.name, .summary = command.summary};
  if (command.declare == nullptr) return outline;
  CLI::App app;
  Arguments arguments(app);
  const Action holds_the_targets = command.declare(arguments);
  for (const CLI::Option* option : app.get_options()) {
    if (option->nonpositional()) {
      outline.options.push_back(outline_of(*option, arguments));
    } else {
      outline.positionals.push_back({option->get_name(true), option->get_description()});
    }
  }
  outline.runs_program = app.get_positionals_at_end();
  outline.footer = app.get_footer();
  return outline;
}

Outline outline_of(const std::vector<Command>& commands) {
  Outline outline{.options = {{{"-h", "--help"}, "", "List the commands"},
                              {{"--version"}, "", "Print the version"},
                              {{"--completions"}, "bash|zsh|fish", "Print a script that completes in that shell"},
                              {{"--manual"}, "", "Print the manual page"}}};
  for (const Command& command : commands) {
    if (command.summary != nullptr) outline.commands.push_back(outline_of(command));
  }
  return outline;
}

int run(const Command& command, const std::vector<std::string>& words) {
  if (command.run_words != nullptr) return command.run_words(words);
  CLI::App app(command.summary, std::string("warpglass ") + command.name);
  Arguments arguments(app);
  const Action action = command.declare(arguments);
  try {
    parse(app, words);
  } catch (const CLI::CallForHelp&) {
    std::cout << app.help();
    return 0;
  } catch (const CLI::ParseError& error) {
    throw Error("{}; see `warpglass {} --help`", error.what(), command.name);
  }
  return action();
}

}  // namespace

int dispatch(const std::vector<Command>& commands, int argc, char** argv) try {
  const std::string_view called = argc > 0 ? argv[0] : "";
  for (const Command& command : commands) {
    if (command.run_words != nullptr && called.substr(called.rfind('/') + 1) == command.name)
      return run(command, {argv + 1, argv + argc});
  }
  if (argc < 2) {
    std::cerr << overview(commands);
    return kExitBadInput;
  }
  const std::string_view name = argv[1];
  if (name == "--help" || name == "-h" || name == "help") {
    std::cout << overview(commands);
    return 0;
  }
  if (name == "--version") {
    std::cout << "warpglass " << version() << '\n';
    return 0;
  }
  if (name == "--manual") {
    std::cout << manual_page(outline_of(commands));
    return 0;
  }
  if (name == "--completions") {
    std::cout << completion_script(argc == 3 ? argv[2] : "", outline_of(commands));
    return 0;
  }
  for (const Command& command : commands) {
    if (name == command.name) return run(command, {argv + 2, argv + argc});
  }
  throw Error("'{}' is not a command; see `warpglass --help`", name);
} catch (const std::exception& error) {
  tell(error.what());
  return kExitBadInput;
}

}  // namespace warpglass::cli
