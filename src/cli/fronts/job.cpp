#include "cli/fronts/job.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/temporary.h"
#include "base/text.h"
#include "cli/fronts/files.h"
#include "cli/record.h"
#include "cli/render/progress.h"
#include "formats/import/import.h"
#include "record/job/job.h"
#include "record/output/output_name.h"
#include "report/report.h"

namespace warpglass::fronts {
namespace {

namespace fs = std::filesystem;

void join_windows(Words& paths) {
  const std::string joined = fmt::format("{}.joined-{}", paths.front(), getpid());
  std::error_code ignored;
  try {
    formats::convert_to_report(paths, joined);
    fs::rename(joined, paths.front());
  } catch (const std::exception& error) {
    fs::remove(joined, ignored);
    return warn(fmt::format("the windows stay in reports of their own: {}", error.what()));
  }
  tell(fmt::format("the {} windows are joined into one report", paths.size()));
  for (; paths.size() > 1; paths.pop_back()) fs::remove(paths.back(), ignored);
}

void show_reports(Words paths, const Job& job, std::optional<PrivateFolder>& folder, int64_t pid,
                  const std::function<void(const Recorded&)>& show) try {
  if (paths.empty() || !fs::is_regular_file(paths.front())) return;
  if (job.joins_windows && paths.size() > 1) join_windows(paths);
  // From here on it needs no name, so nothing is left however we end.
  Descriptor file;
  if (folder && paths.size() == 1 && (file = Descriptor(open(paths[0].c_str(), O_RDONLY | O_CLOEXEC)))) {
    paths[0] = fmt::format("/proc/self/fd/{}", file.get());
    folder.reset();
  }
  const report::Report report(paths);
  show({report, job.output ? paths : Words(), pid});
} catch (const std::exception& error) {
  tell(error.what());
}

Words command_for(CommandLine& line, const Job& job) {
  Words words;
  if (job.output) words = {"-o", stem_of(*job.output)};
  if (job.output && job.force) words.emplace_back("-f");
  words.insert(words.end(), job.words.begin(), job.words.end());
  for (std::string& word : line.record_words()) {
    if (std::ranges::count(words, word) == 0) words.push_back(std::move(word));
  }
  words.emplace_back("--");
  words.insert(words.end(), line.operands().begin(), line.operands().end());
  return words;
}

}  // namespace

int run_job(CommandLine& line, const Job& job, const std::function<void(const Recorded&)>& show) {
  if (line.operands().empty()) throw Error("no program was given; put it after the flags, or see --help");
  const Words words = command_for(line, job);
  record::Options options = cli::record_options(words);
  const bool dry = line.has("--dry-run");
  line.warn_of_the_rest();
  if (dry) {
    fmt::print("warpglass record {}\n", shell_join(words));
    return 0;
  }

  std::optional<PrivateFolder> folder;
  if (!job.output) options.output = record::as_pattern(folder.emplace().path()) + "/run";
  cli::ProgressLine progress_line;
  bool ended = false;
  const auto follow = [&](const record::Progress& progress) {
    progress_line.update_measured(progress.launches_measured, progress.classes_measured);
    const bool is_over = (job.end_after_reports > 0 && progress.reports_finished >= job.end_after_reports) ||
                         (job.end_after_launches > 0 && progress.launches_measured >= job.end_after_launches);
    if (ended || !is_over) return;
    tell(fmt::format("recording is over, so the program gets signal {}", job.end_signal));
    ended = kill(progress.program, job.end_signal) == 0;
  };
  const Words flags(words.begin(), words.end() - std::ssize(options.command));
  const record::Outcome outcome =
      options.sources.mpi && job.output ? record::record_job(options, flags, follow) : record::record(options, follow);
  progress_line.stop();
  show_reports(outcome.reports, job, folder, outcome.pid, show);
  folder.reset();
  return ended && outcome.signal == job.end_signal ? 0 : cli::end_as_program(outcome);
}

// The other tools take ECMAScript's expressions, and the collector POSIX's.
std::string kernel_pattern(std::string_view expression, std::string_view base) {
  std::string pattern = base == "demangled" ? "" : fmt::format("{}=", base);
  bool in_brackets = false;
  for (std::string_view rest = expression; !rest.empty();) {
    size_t taken = rest[0] == '\\' ? std::min<size_t>(2, rest.size()) : 1;
    if (rest.starts_with("\\d")) {
      pattern += in_brackets ? "0-9" : "[0-9]";
    } else if (rest.starts_with("\\w") && in_brackets) {
      pattern += "[:alnum:]_";
    } else if (rest.starts_with("(?:") && !in_brackets) {
      pattern += '(';
      taken = 3;
    } else if ((rest.starts_with("(?") && !in_brackets) || rest.starts_with("\\D")) {
      throw Error("'{}' is refused: look-arounds and \\D cannot be matched; see `warpglass record --exclude-kernel`",
                  expression);
    } else {
      in_brackets = rest[0] == '[' || (in_brackets && rest[0] != ']');
      pattern += rest.substr(0, taken);
    }
    rest.remove_prefix(taken);
  }
  return pattern;
}

std::string exactly(std::string_view name) {
  std::string expression = "^";
  for (const char c : name) {
    if (std::string_view("\\^$.|?*+()[{").find(c) != std::string_view::npos) expression += '\\';
    expression += c;
  }
  return expression + '$';
}

KernelId::KernelId(std::string_view text, std::string_view flag) {
  const Words parts = split(text, ':');
  const auto is_any = [](const std::string& part) { return part.empty() || part == ".*"; };
  if (parts.size() < 4) throw Error("{}: write '{}' as ::NAME:INVOCATION, where either may be empty", flag, text);
  if (!is_any(parts[0]) || !is_any(parts[1]))
    throw Error("{} {} is refused: launches cannot be chosen by context or stream; leave both empty", flag, text);
  const size_t start = parts[0].size() + parts[1].size() + 2;
  name = text.substr(start, text.rfind(':') - start);
  if (is_any(parts.back())) return;
  if (parts.back().find_first_not_of("0123456789") != std::string::npos)
    throw Error("{} {} is refused: the invocation must be one number, not a pattern", flag, text);
  invocation = whole_number(parts.back(), flag, 1);
}

std::string selection_tag(bool exact) { return fmt::format("--tag={}={}", kSelectionTag, exact ? "exact" : "sample"); }

}  // namespace warpglass::fronts
