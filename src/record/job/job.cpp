#include "record/job/job.h"

#include <poll.h>

#include <charconv>
#include <filesystem>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "record/job/front.h"
#include "record/job/launcher_stderr.h"
#include "record/job/part_folder.h"
#include "record/job/shared_report.h"
#include "record/output/output_name.h"
#include "record/output/recording.h"
#include "spool/clock.h"
#include "spool/handshake.h"
#include "spool/job.h"

namespace warpglass::record {
namespace {

namespace fs = std::filesystem;

// A launcher returns once its ranks have, but one that kills them does not wait for their reports.
constexpr int64_t kPatienceForPartsNs = 15 * kSecond;
// But no process of a step outlives `srun`.
constexpr int64_t kPatienceAfterSrunNs = 2 * kSecond;

bool names_each_rank(std::string_view pattern, bool number_counts) {
  for (size_t at = 0; (at = pattern.find('%', at)) != std::string_view::npos; at += 2) {
    const std::string_view placeholder = pattern.substr(at, 2);
    if (placeholder == "%p" || (placeholder == "%i" && number_counts)) return true;
    const std::string_view variable = placeholder == "%q" ? pattern.substr(at, pattern.find('}', at) - at) : "";
    for (const char* word : {"RANK", "PROCID", "LOCALID"}) {
      if (variable.find(word) != std::string_view::npos) return true;
    }
  }
  return false;
}

// Without MPI, %i gives each rank a number, and each window's report is due as soon as that closes.
bool shares_report(const Options& options) {
  const bool has_windows = !options.windows.open_at_start() || options.windows.duration_ns;
  std::error_code ignored;
  return (options.sources.mpi || !has_windows) && !names_each_rank(options.output, !options.sources.mpi) &&
         !fs::is_other(OutputName(options.output, 0).path(1), ignored);
}

void take_share_of_size(Options& options, int64_t ranks) {
  constexpr int64_t kSmallestShare = 100'000;
  if (options.max_bytes) options.max_bytes = std::max(kSmallestShare, *options.max_bytes / std::max<int64_t>(ranks, 1));
}

Outcome record_under_launcher(Options& options, const spool::Place& place, const ShowProgress& show_progress) {
  const bool shared = shares_report(options);
  if (!shared && !options.sources.mpi) return record(options, show_progress);
  const LauncherStderr launcher;
  options.job.front = step_behind_front();
  const auto record_own = [&] {
    Outcome outcome = record(options, show_progress);
    if (outcome.exit_code != 0 || outcome.signal != 0) launcher.take_over();
    return outcome;
  };
  if (!shared) {
    Outcome outcome = record_own();
    release_signals();
    outcome.is_one_rank = outcome.saw_mpi;
    return outcome;
  }
  SharedReport report(OutputName(options.output, 0), place, options.force, options.max_bytes);
  take_share_of_size(options, place.size);
  options.output = as_pattern(report.part_path());
  options.job.part_of_another = true;
  Outcome outcome;
  try {
    outcome = record_own();
  } catch (const Error&) {
    report.leave(true);
    throw;
  }
  outcome.reports = report.leave(outcome.saw_mpi || outcome.reports.empty());
  outcome.left_to_another = outcome.reports.empty();
  release_signals();
  return outcome;
}

bool is_launcher(const std::string& program) {
  const std::string name = fs::path(program).filename();
  return name.starts_with("mpirun") || name.starts_with("mpiexec") || name == "srun" || name == "orterun" ||
         name == "prterun";
}

// In hexadecimal, since launchers pass variables through shells and files.
std::string encode(const RankOrders& orders) {
  std::vector<std::string> fields = {std::to_string(orders.job), orders.folder};
  fields.insert(fields.end(), orders.words.begin(), orders.words.end());
  std::string text;
  for (const std::string& field : fields) {
    for (const char c : field) text += fmt::format("{:02x}", static_cast<uint8_t>(c));
    text += '.';
  }
  return text;
}

RankOrders decode(const std::string& text) {
  std::vector<std::string> fields;
  std::istringstream stream(text);
  for (std::string digits; std::getline(stream, digits, '.');) {
    std::string& field = fields.emplace_back();
    for (size_t at = 0; at + 2 <= digits.size(); at += 2) {
      uint8_t byte = 0;
      std::from_chars(&digits[at], &digits[at] + 2, byte, 16);
      field += static_cast<char>(byte);
    }
  }
  if (fields.size() < 2) throw Error("only Warpglass runs {}; use `warpglass record`", spool::kRankCommand);
  return {std::strtoll(fields[0].c_str(), nullptr, 10), fields[1], {fields.begin() + 2, fields.end()}};
}

void join_other_hosts(const PartFolder& folder, const Options& options, Outcome& outcome) try {
  const bool after_srun = fs::path(options.command.front()).filename() == "srun";
  const int64_t patience_ns = after_srun ? kPatienceAfterSrunNs : kPatienceForPartsNs;
  for (const int64_t start = spool::now(); folder.has_writers() && spool::now() - start < patience_ns;)
    poll(nullptr, 0, 20);
  if (folder.parts().empty()) return static_cast<void>(folder.remove_if_empty());
  if (outcome.reports.empty() || !fs::is_regular_file(outcome.reports.front()))
    return tell(fmt::format("the reports of the ranks on other hosts are in {}", folder.path()));
  const std::string target = fs::canonical(outcome.reports.front());
  folder.has_writers() ? folder.move_to(outcome.reports, target)
                       : folder.join(folder.parts(), outcome.reports, target, options.max_bytes);
  folder.remove_if_empty();
  outcome.reports.resize(1);
} catch (const std::exception& error) {
  tell(
      fmt::format("could not join the ranks on other hosts, whose reports are in {}: {}", folder.path(), error.what()));
}

Outcome record_around_launcher(Options& options, const std::vector<std::string>& words,
                               const ShowProgress& show_progress) {
  const std::string id = random_id();
  std::error_code error;
  fs::path place = fs::absolute(OutputName(options.output, 0).path(1), error);
  place = fs::is_other(place, error) || !fs::is_directory(place.parent_path(), error) ? fs::current_path(error)
                                                                                      : place.parent_path();
  const PartFolder folder(place / fmt::format("warpglass-{}.parts", id));
  options.job = {.job = spool::short_hash(id), .rank_orders = encode({spool::short_hash(id), folder.path(), words})};
  Outcome outcome = record(options, show_progress);
  join_other_hosts(folder, options, outcome);
  return outcome;
}

}  // namespace

Outcome record_job(Options options, const std::vector<std::string>& words, const ShowProgress& show_progress) {
  const spool::Place place = spool::place_in_job();
  const bool launches = is_launcher(options.command.front());
  if (place.size > 1 && !launches) {
    options.job = {.job = place.job, .rank = place.rank};
    if (place.job != 0) return record_under_launcher(options, place, show_progress);
  } else if (launches || options.sources.mpi) {
    return record_around_launcher(options, words, show_progress);
  }
  return record(options, show_progress);
}

RankOrders read_rank_orders() {
  const char* text = std::getenv(spool::kRankOrdersVariable);
  return decode(text == nullptr ? "" : text);
}

bool has_ranks_elsewhere(const JobOptions& job) {
  return !job.rank_orders.empty() && !PartFolder(decode(job.rank_orders).folder).parts().empty();
}

Outcome record_rank(Options options, const RankOrders& orders) {
  const int32_t rank = spool::rank_in_job().rank;
  options.job = {.job = orders.job, .rank = rank, .front = step_behind_front(), .part_of_another = true};
  // A script may launch several jobs, each with this rank.
  const PartFolder::Writer writer(PartFolder(orders.folder), fmt::format("rank-{}-{}", rank, random_id()));
  options.output = as_pattern(writer.path());
  options.session_name.clear();
  take_share_of_size(options, spool::rank_in_job().size);
  return record(options, [](const Progress&) {});
}

void run_unrecorded(const std::string& file, std::vector<std::string> command) {
  unsetenv(spool::kSocketVariable);
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execv(file.c_str(), words.data());
}

}  // namespace warpglass::record
