// An outcome as a report.
#include <fmt/format.h>
#include <sys/utsname.h>

#include <chrono>
#include <random>
#include <set>

#include "base/text.h"
#include "base/version.h"
#include "check/results/names.h"
#include "check/results/render.h"
#include "check/results/wording.h"
#include "report/check_tables.h"
#include "report/source_tables.h"
#include "report/writer.h"

namespace warpglass::check {
namespace {

using report::kNull;
using report::or_null;

constexpr int64_t kLinesAround = 3;

int64_t positive(uint64_t value) {
  return value == 0 ? kNull : static_cast<int64_t>(std::min<uint64_t>(value, INT64_MAX));
}
int64_t part(const std::optional<Index>& index, size_t axis) { return index ? (*index)[axis] : kNull; }

class Store {
 public:
  Store(const Outcome& outcome, const std::string& path) : outcome_(outcome), file_(path) {
    std::random_device random;
    id_ = fmt::format("{:08x}{:08x}", random(), random());
  }

  void write() {
    add_run();
    int64_t number = 0;
    for (const FoldedFinding& finding : outcome_.findings) add_finding(++number, finding);
    add_coverage();
    file_.finish();
  }

 private:
  void add_run() {
    const Results& run = outcome_.run;
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    utsname system{};
    uname(&system);
    file_.add(report::Recordings::Row{.recording = id_,
                                      .run = id_,
                                      .host = system.nodename,
                                      .command = shell_join(run.command),
                                      .origin_unix_ns = now.count() - run.wall_ns,
                                      .start_ns = 0,
                                      .end_ns = run.wall_ns,
                                      .exit_code = run.exit_code ? *run.exit_code : kNull,
                                      .signal = run.signal ? *run.signal : kNull,
                                      .sources = "check",
                                      .version = version()});
    file_.add(report::Checks::Row{.recording = id_,
                                  .verdict = verdict(outcome_),
                                  .tools = fmt::format("{}", fmt::join(tool_names(run.tools), ",")),
                                  .findings = std::ssize(outcome_.findings),
                                  .suppressed = outcome_.suppressed(),
                                  .complete = outcome_.is_complete() ? 1 : 0,
                                  .precise_kernels = outcome_.kernels_at(Level::kPrecise),
                                  .guarded_kernels = outcome_.kernels_at(Level::kGuards),
                                  .unchecked_kernels = outcome_.kernels_at(Level::kUnchecked),
                                  .cuda_processes = run.cuda_processes});
  }

  void add_finding(int64_t number, const FoldedFinding& finding) {
    const Place place = main_place(finding);
    const Use use = finding.use.value_or(Use());
    const Use other = finding.other.value_or(Use());
    const Object object = finding.object.value_or(Object());
    file_.add(report::CheckFindings::Row{.recording = id_,
                                         .finding = number,
                                         .kind = about(finding.kind).name,
                                         .tool = tool_names(about(finding.kind).tool).front(),
                                         .message = headline(finding),
                                         .detail = or_null(finding.detail),
                                         .count = positive(finding.count),
                                         .processes = finding.processes,
                                         .pid = finding.pid,
                                         .kernel = or_null(finding.kernel),
                                         .launch = finding.launch.value_or(kNull),
                                         .file = or_null(place.file),
                                         .line = positive(place.line),
                                         .action = or_null(use.action),
                                         .thread_x = part(use.thread, 0),
                                         .thread_y = part(use.thread, 1),
                                         .thread_z = part(use.thread, 2),
                                         .block_x = part(finding.block, 0),
                                         .block_y = part(finding.block, 1),
                                         .block_z = part(finding.block, 2),
                                         .other_file = or_null(other.place.file),
                                         .other_line = positive(other.place.line),
                                         .other_action = or_null(other.action),
                                         .other_thread_x = part(other.thread, 0),
                                         .other_thread_y = part(other.thread, 1),
                                         .other_thread_z = part(other.thread, 2),
                                         .space = or_null(finding.space),
                                         .address = or_null(finding.address ? hex(*finding.address) : ""),
                                         .bytes = positive(finding.bytes),
                                         .object = or_null(object.name),
                                         .object_address = or_null(finding.object ? hex(object.address) : ""),
                                         .object_bytes = finding.object ? static_cast<int64_t>(object.bytes) : kNull,
                                         .object_offset = offset_of(finding).value_or(kNull),
                                         .whereabouts = or_null(whereabouts(finding))});
    add_source(place, kLinesAround);
    add_source(other.place, kLinesAround);
    add_stack(number, stack_role(finding), finding.stack);
    add_stack(number, "allocated", object.allocated);
    add_stack(number, "freed", object.freed);
  }

  void add_stack(int64_t finding, std::string_view role, const Stack& stack) {
    int64_t depth = 0;
    for (const Place& place : stack) {
      file_.add(report::CheckStacks::Row{id_, finding, role, depth++, or_null(place.function), or_null(place.file),
                                         positive(place.line), or_null(place.binary)});
      if (is_users_line(place)) add_source(place, 0);
    }
  }

  void add_source(const Place& place, int64_t around) {
    for (int64_t line = place.line - around; place.line > 0 && line <= place.line + around; ++line) {
      const std::optional<std::string_view> text = outcome_.source.find(place.file, line);
      if (text && stored_lines_.emplace(place.file, line).second)
        file_.add(report::SourceText::Row{place.file, line, *text});
    }
  }

  void add_coverage() {
    using report::CheckNotes;
    int64_t kernels = 0;
    int64_t notes = 0;
    for (const Coverage& kernel : outcome_.run.kernels) {
      file_.add(report::CheckKernels::Row{id_, ++kernels, kernel.kernel, level_name(kernel.level),
                                          or_null(kernel.reason), static_cast<int64_t>(kernel.launches),
                                          std::ssize(kernel.unfollowed)});
      for (const Unfollowed& one : kernel.unfollowed) {
        file_.add(CheckNotes::Row{id_, ++notes, "unfollowed", one.instruction, kernel.kernel, or_null(one.place.file),
                                  positive(one.place.line)});
      }
    }
    for (const std::string& gap : outcome_.run.gaps) file_.add(CheckNotes::Row{id_, ++notes, "gap", gap});
    for (const std::string& remark : remarks(outcome_)) file_.add(CheckNotes::Row{id_, ++notes, "remark", remark});
  }

  const Outcome& outcome_;
  report::FileWriter file_;
  std::string id_;
  std::set<std::pair<std::string, int64_t>> stored_lines_;
};

}  // namespace

void write_report(const Outcome& outcome, const std::string& path) { Store(outcome, path).write(); }

}  // namespace warpglass::check
