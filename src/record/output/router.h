#pragma once

#include <algorithm>
#include <limits>
#include <list>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "record/options.h"
#include "record/output/output_name.h"
#include "record/output/recording.h"

namespace warpglass::record {

constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

// A time during which recording was on. It lives on after its end, until the GPU has finished what it launched.
struct Window {
  int64_t serial;
  Recording* recording;
  int64_t process;  // kNull for all
  int64_t start;
  int64_t end = kNever;

  bool applies_to(int64_t other) const { return process == report::kNull || process == other; }
  bool overlaps(int64_t other, int64_t from, int64_t to) const {
    return applies_to(other) && from < end && to >= start;
  }

  void saw_gpu_work(int64_t launched, int64_t work_start, int64_t work_end);
  int64_t first_work_start = kNever;
  int64_t first_work_launched = 0;
  int64_t last_work_end = 0;
  // A launch that is blocked as the window ends hands its work to CUPTI later.
  int64_t last_launch_returned = 0;
  // Its work is all in once a process is complete up to here.
  int64_t awaited() const { return std::max(end, last_launch_returned + 1); }
};

// Sends each row to the report of the window that it falls in. Several can be open at once, since a window's GPU work
// may finish after the next has begun.
class Router {
 public:
  // Claims the first report's name. Throws Error if that is taken or cannot be written.
  Router(const Options& options, int64_t program_pid);
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;
  // Removes the first report if it was never begun.
  ~Router();

  // Nothing, with a message, if its report cannot be created or the program has opened too many.
  Window* open_window(int64_t process, int64_t start);
  std::list<Window>& windows() { return windows_; }
  Window* window_at(int64_t process, int64_t time);
  bool any_window_opened() const { return last_serial_ > 0; }
  bool accepts_captures() const { return reports_begun_ < options_.windows.max_captures; }

  // Into the window that holds the row's start.
  template <class Row>
  void add(int64_t process, const Row& row) {
    if (const Window* window = window_at(process, row.start_ns)) window->recording->add(row);
  }

  // Whether the report has a window that this span touches.
  bool touches(const Recording& recording, int64_t process, int64_t start, int64_t end) const;

  // Every report that has a window which the span touches.
  template <class Visit>
  void for_each_report(int64_t process, int64_t start, int64_t end, Visit visit) {
    for (Report& report : reports_) {
      if (touches(report, process, start, end)) visit(*report.recording);
    }
  }
  template <class Row>
  void add_span(const Row& row) {
    for_each_report(row.process, row.start_ns, row.end_ns, [&](Recording& recording) { recording.add(row); });
  }

  // For the reports that are open, and all later ones.
  template <class Row>
  void define(const Row& row) {
    definitions_.set(row);
    for (Report& report : reports_) report.recording->definitions().set(row);
  }
  void note(int64_t process, const Note& note);
  // Why data is going missing, for all that is known so far.
  std::set<std::string> alarms() const;
  // Later reports will not mention the process.
  void retire(int64_t process) { definitions_.forget_process(process); }

  // For the reports that are open.
  void count_loss(int64_t process, const Note& note, int64_t lost);
  void checkpoint(int64_t complete);

  // Writes the window's row and drops it.
  void settle(const Window& window);
  bool has_windows(const Recording& recording) const;
  std::vector<Recording*> open_reports();
  OutputFile finish(Recording& recording);

  // With -f, a later window's report from an earlier run, which this run has not replaced.
  std::optional<std::string> leftover() const;

  report::Recordings::Row& facts() { return facts_; }

 private:
  struct Report {
    std::unique_ptr<Recording> recording;
    std::vector<Window> settled;  // the last one of each process
  };

  OutputFile create_file();
  Recording* recording_for(int64_t process);
  bool touches(const Report& report, int64_t process, int64_t start, int64_t end) const {
    const auto overlaps = [&](const Window& window) {
      return window.recording == report.recording.get() && window.overlaps(process, start, end);
    };
    return std::ranges::any_of(windows_, overlaps) || std::ranges::any_of(report.settled, overlaps);
  }
  std::list<Report>::iterator find(const Recording& recording);

  const Options& options_;
  OutputName name_;
  int64_t last_number_ = 0;
  std::optional<OutputFile> first_file_;
  int64_t reports_begun_ = 0;
  bool told_of_limit_ = false;
  int64_t last_serial_ = 0;
  std::shared_ptr<int64_t> next_kernel_id_ = std::make_shared<int64_t>(1);
  report::Recordings::Row facts_;
  Definitions definitions_;
  std::map<std::string_view, std::string> alarms_;  // by code
  std::list<Report> reports_;
  std::list<Window> windows_;
};

}  // namespace warpglass::record
