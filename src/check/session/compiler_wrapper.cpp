#include "check/session/compiler_wrapper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/demangle.h"
#include "base/error.h"
#include "base/file.h"
#include "base/temporary.h"
#include "base/text.h"
#include "check/device/abi.h"
#include "check/ptx/rewriter.h"
#include "check/session/rewriting.h"
#include "record/launch/program.h"
#include "record/launch/signal_relay.h"
#include "record/source/run_tool.h"

namespace warpglass::check {
namespace {

namespace fs = std::filesystem;

int run_to_end(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables = {}) {
  record::Program program("", command, variables);
  record::SignalRelay signals(program.pid());
  if (const int error = program.release()) throw Error("{}", record::why_not_run(command[0], error));
  while (!program.has_ended()) {
    pollfd watched{signals.descriptor(), POLLIN, 0};
    if (poll(&watched, 1, 100) > 0) signals.relay();
  }
  const int status = program.collect().status;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void write_file(const fs::path& path, std::string_view text) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700));
  if (const int error = file ? write_all(file.get(), text) : errno)
    throw Error("cannot write {}: {}; set TMPDIR to another folder", path.string(), errno_text(error));
}

bool has_any(const std::vector<std::string>& words, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(words, [&](const std::string& word) {
    return std::ranges::any_of(
        starts, [&](std::string_view start) { return word == start || word.starts_with(std::string(start) + '='); });
  });
}

fs::path program_named(const std::string& name) {
  if (const auto path = find_program(name)) return fs::absolute(*path);
  throw Error("cannot find {}; give its path, or add its folder to PATH", name);
}

int run_ptxas(const Options& options) {
  std::vector<std::string> command = options.command;
  const auto input = std::ranges::find_if(command, [](const std::string& word) { return word.ends_with(".ptx"); });
  const std::optional<std::string> source = input == command.end() ? std::nullopt : read_file(*input);
  if (!source) return run_to_end(command);

  // The compiler's own messages come from this run, and so does the fallback.
  if (const int status = run_to_end(command)) return status;
  const auto output = std::ranges::find(command, "-o");
  const std::string unchecked = command.end() - output > 1 ? read_file(output[1]).value_or("") : "";

  const PrivateFolder folder(PrivateFolder::Path::kPlain);
  const bool is_relocatable = has_any(command, {"-c", "--compile-only"});
  const std::string name = fs::path(*input).filename();
  try {
    const std::string checked = ptx::rewrite(
        *source, options.tools,
        [&](std::string_view symbol) { return options.filter.passes(demangle(std::string(symbol))); },
        is_relocatable ? ptx::Registers() : registers_in(unchecked));
    if (checked.empty()) return 0;
    const std::string checked_file = *input = folder.path() + "/" + name;
    write_file(checked_file, checked);
    // A kernel cannot be linked to a function with more registers than it has.
    if (is_relocatable && !has_any(command, {"-maxrregcount", "--maxrregcount"}))
      command.emplace_back("--maxrregcount=64");
    command.emplace_back("--disable-warnings");
    if (run_to_end(command) == 0) return 0;
    if (!checked.ends_with(kStandardCalls)) {
      tell(fmt::format("trying {} again, with slower calls to the checks", name));
      fs::remove(checked_file);
      write_file(checked_file, checked + kStandardCalls);
      if (run_to_end(command) == 0) return 0;
    }
    throw Error("ptxas refused it with the checks");
  } catch (const Error& error) {
    tell(fmt::format("{} is compiled without checks, because {}", name, error.what()));
    return run_to_end(options.command);
  }
}

// Debian's nvcc, and many a container's, is a script that starts the real one. That names its folder in a dry run.
fs::path real_nvcc(const fs::path& named) {
  if (fs::path file = fs::canonical(named); fs::exists(file.parent_path() / "nvcc.profile")) return file;
  constexpr std::string_view kMark = "#$ _HERE_=";
  const std::string steps = record::run_tool({"/bin/sh", "-c", "\"$0\" --dryrun -E -x cu /dev/null 2>&1; true", named},
                                             "", record::Deadline::clock::now() + std::chrono::minutes(1));
  const size_t mark = steps.find(kMark);
  if (mark == std::string::npos) return named;
  const size_t folder = mark + kMark.size();
  return fs::absolute(steps.substr(folder, steps.find('\n', folder) - folder)) / "nvcc";
}

// nvcc finds its tools through the file nvcc.profile beside the name that it was started by.
int run_nvcc(std::vector<std::string> command, size_t position, std::vector<std::string> again) {
  const fs::path nvcc = real_nvcc(program_named(command[position]));
  if (has_any(command, {"-dlto", "--dlink-time-opt"}) || std::ranges::any_of(command, [](const std::string& word) {
        return word.find("lto_") != std::string::npos && word.find("code=") != std::string::npos;
      }))
    tell("code for link-time optimisation has no PTX and gets no checks; build without -dlto to check it");
  const fs::path home = nvcc.parent_path();
  std::optional<std::string> profile = read_file(home / "nvcc.profile");
  if (!profile)
    throw Error("{} has no nvcc.profile beside it; give the path of the CUDA toolkit's own nvcc", nvcc.string());
  constexpr std::string_view kHere = "$(_HERE_)";
  for (size_t at = 0; (at = profile->find(kHere, at)) != std::string::npos; at += home.native().size())
    profile->replace(at, kHere.size(), home.native());

  const PrivateFolder folder(PrivateFolder::Path::kPlain);
  const fs::path stage = folder.path();
  write_file(stage / "nvcc.profile", fmt::format("{}\nPATH += {}:\n", *profile, stage.string()));
  again.push_back(fs::exists(home / "ptxas") ? home / "ptxas" : program_named("ptxas"));
  write_file(stage / "ptxas", fmt::format("#!/bin/sh\nexec {} \"$@\"\n", shell_join(again)));
  for (const fs::directory_entry& entry : fs::directory_iterator(home)) {
    if (!fs::exists(stage / entry.path().filename())) fs::create_symlink(entry.path(), stage / entry.path().filename());
  }
  command[position] = stage / nvcc.filename();
  if (!has_any(command, {"-G", "--device-debug", "-lineinfo", "--generate-line-info"}))
    command.emplace_back("-lineinfo");
  // A cache of compiler output would give back what it has without the checks.
  return run_to_end(command, {{"CCACHE_DISABLE", "1"}});
}

}  // namespace

int compile(const Options& options, const std::vector<std::string>& again) {
  const std::vector<std::string>& command = options.command;
  const auto is = [](const std::string& word, std::string_view tool) { return fs::path(word).filename() == tool; };
  if (is(command[0], "ptxas")) return run_ptxas(options);
  const auto nvcc = std::ranges::find_if(command, [&](const std::string& word) { return is(word, "nvcc"); });
  if (nvcc == command.end()) throw Error("--compile wraps nvcc or ptxas, and `{}` is neither", command[0]);
  return run_nvcc(command, nvcc - command.begin(), again);
}

}  // namespace warpglass::check
