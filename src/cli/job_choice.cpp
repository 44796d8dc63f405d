#include "cli/job_choice.h"

#include <list>
#include <map>

#include "base/error.h"
#include "base/temporary.h"
#include "cli/open_report.h"
#include "cli/render/progress.h"
#include "formats/import/run/frame_output.h"
#include "report/job/one_job.h"

namespace warpglass::cli {
namespace {

// By the path of a job's temporary copy.
std::map<std::string, std::string>& names_of_copies() {
  static std::map<std::string, std::string> names;
  return names;
}

std::string copy_job(const report::Report& report, const report::Jobs& jobs, int64_t index) {
  static std::list<TemporaryFile> copies;
  TemporaryFile& file = copies.emplace_back();
  ProgressLine progress;
  importer::FrameOutput output([&](std::string_view bytes) { file.append(bytes); });
  report::write_one_job(report, jobs, index, [&](const report::Frame& frame) {
    output.add(frame);
    progress.update_elapsed();
  });
  output.finish();
  return file.path();
}

}  // namespace

void JobChoice::declare(Arguments& arguments) {
  arguments.option("--job", "N", number, "Only that job, from 1, where a script has launched several");
}

std::vector<std::string> JobChoice::narrow(std::span<const std::string> files) const {
  if (!number) return {files.begin(), files.end()};
  const auto report = open_report(files);
  const report::Jobs jobs(*report);
  const int64_t count = std::max<int64_t>(std::ssize(jobs.all()), 1);
  if (*number < 1 || *number > count)
    throw Error("--job: there is no job {}; this run has {}, numbered from 1", *number, count);
  if (!jobs.several()) return {files.begin(), files.end()};
  const std::string copy = copy_job(*report, jobs, *number - 1);
  names_of_copies()[copy] = fmt::format("{} job {}", files.front(), *number);
  return {copy};
}

void name_chosen_jobs(std::span<analysis::compare::Run> runs) {
  for (analysis::compare::Run& run : runs) {
    if (const auto name = names_of_copies().find(run.label); name != names_of_copies().end()) run.label = name->second;
  }
}

std::vector<analysis::compare::Run> split_into_jobs(std::span<const analysis::compare::Run> runs) {
  std::vector<analysis::compare::Run> split;
  for (const analysis::compare::Run& run : runs) {
    const report::Jobs jobs(*run.report);
    if (!jobs.several()) split.push_back(run);
    for (int64_t index = 0; jobs.several() && index < std::ssize(jobs.all()); ++index) {
      const std::string path = copy_job(*run.report, jobs, index);
      split.push_back({fmt::format("{} job {}", run.label, index + 1), open_report({&path, 1})});
    }
  }
  return split;
}

}  // namespace warpglass::cli
