#include <filesystem>

#include "base/error.h"
#include "check/results/present.h"
#include "check/session/compiler_wrapper.h"
#include "check/session/run.h"
#include "cli/commands.h"

namespace warpglass::cli {
namespace {

struct Flags {
  std::vector<std::string> command;
  std::vector<std::string> tools;
  std::vector<std::string> kernels;
  std::vector<std::string> skipped_kernels;
  bool guards_only = false;
  bool compile = false;
  check::PresentFlags present;
};

// For the assembler that the compiler starts.
std::vector<std::string> compile_again(const Flags& flags) {
  std::vector<std::string> words = {std::filesystem::read_symlink("/proc/self/exe"), "check", "--compile"};
  for (const std::string& tool : flags.tools) words.insert(words.end(), {"--tool", tool});
  for (const std::string& pattern : flags.kernels) words.insert(words.end(), {"--kernel", pattern});
  for (const std::string& pattern : flags.skipped_kernels) words.insert(words.end(), {"--skip-kernel", pattern});
  words.emplace_back("--");
  return words;
}

int run(const Flags& flags) {
  const check::Options options{flags.command,
                               check::parse_tools(flags.tools),
                               {flags.kernels, flags.skipped_kernels},
                               flags.guards_only,
                               flags.present.leaks};
  if (flags.command.empty()) {
    throw Error("{}", flags.compile ? "give the compiler's command: `warpglass check --compile nvcc app.cu -o app`"
                                    : "give a program to check: `warpglass check -- ./app`");
  }
  if (flags.compile) {
    const check::PresentFlags& present = flags.present;
    if (flags.guards_only || present.leaks ||
        !(present.format + present.log + present.report + present.suppress).empty())
      throw Error("--compile takes only --tool, --kernel and --skip-kernel; give the rest when you check the program");
    return check::compile(options, compile_again(flags));
  }
  if (flags.guards_only && options.tools != check::kMemory)
    throw Error("race, init and sync need checks inside the kernels; leave out --guards-only");
  const check::PresentOptions present = check::validate(flags.present);
  return check::present(check::run(options), present);
}

}  // namespace

Action declare_check(Arguments& arguments) {
  const auto flags = std::make_shared<Flags>();
  arguments.repeated("--tool", "LIST", flags->tools, "memory (the default), race, init, sync or all");
  arguments.suggest({"memory", "race", "init", "sync", "all"});
  arguments.repeated("--kernel", "REGEX", flags->kernels, "Check only the kernels that match, also in libraries");
  arguments.repeated("--skip-kernel", "REGEX", flags->skipped_kernels, "Leave out the kernels that match");
  arguments.flag("--guards-only", flags->guards_only, "Leave all kernels as they are: the cheapest check");
  arguments.flag("--leaks", flags->present.leaks, "Count memory that is never freed as a finding");
  arguments.option("--suppress", "FILE", flags->present.suppress, "Findings to pass over, in TOML");
  arguments.option("--format", "text|json|sarif", flags->present.format, "Text by default");
  arguments.option("--log", "FILE", flags->present.log, "Write the results there, not to standard error");
  arguments.option("-o,--output", "REPORT", flags->present.report,
                   "Also keep them in a report, for `stats`, `query` and `view`");
  arguments.flag("--compile", flags->compile, "PROGRAM is nvcc: build the checks into its machine code");
  arguments.program(flags->command);
  arguments.footer(
      "The exit status is 1 if there is a finding, and otherwise the program's own.\n"
      "Compile with -lineinfo for the lines of kernels, and with -g for those of the host.");
  return [flags] { return run(*flags); };
}

}  // namespace warpglass::cli
