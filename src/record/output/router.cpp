#include "record/output/router.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace warpglass::record {

using report::kNull;

void Window::saw_gpu_work(int64_t launched, int64_t work_start, int64_t work_end) {
  last_work_end = std::max(last_work_end, work_end);
  if (work_start >= first_work_start) return;
  first_work_start = work_start;
  first_work_launched = launched;
}

Router::Router(const Options& options, int64_t program_pid)
    : options_(options), name_(options.output, program_pid), first_file_(create_file()) {}

Router::~Router() {
  if (first_file_) first_file_->discard();
}

// Only the first name must be free: once the program runs, a later window takes the next number instead of failing.
OutputFile Router::create_file() {
  for (;;) {
    const std::string path = name_.path(++last_number_);
    if (auto file = OutputFile::create(path, options_.force && !name_.numbered(), options_.max_bytes)) return *file;
    if (!name_.numbered() && last_number_ == 1) refuse_taken_name(path, options_.force);
  }
}

std::optional<std::string> Router::leftover() const {
  std::string next = name_.path(last_number_ + 1);
  std::error_code ignored;
  if (!options_.force || name_.numbered() || !std::filesystem::is_regular_file(next, ignored)) return std::nullopt;
  return next;
}

// --duty has one report. A process joins the windows that others have opened, if it has none there yet.
Recording* Router::recording_for(int64_t process) {
  for (Report& report : reports_) {
    const bool joins = process != kNull && !touches(report, process, 0, kNever);
    if (options_.windows.duty || joins) return report.recording.get();
  }
  if (process != kNull && !accepts_captures()) {
    if (!std::exchange(told_of_limit_, true))
      tell(fmt::format("later windows are not recorded: there are {} reports, the limit of --max-windows",
                       reports_begun_));
    return nullptr;
  }
  try {
    OutputFile file = first_file_ ? *std::exchange(first_file_, std::nullopt) : create_file();
    ++reports_begun_;
    return reports_
        .emplace_back(Report{std::make_unique<Recording>(std::move(file), definitions_, facts_, next_kernel_id_)})
        .recording.get();
  } catch (const Error& error) {
    tell(fmt::format("a window goes unrecorded: {}", error.what()));
    return nullptr;
  }
}

Window* Router::open_window(int64_t process, int64_t start) {
  facts_.start_ns = start;
  Recording* recording = recording_for(process);
  if (recording == nullptr) return nullptr;
  recording->facts().start_ns = std::min(recording->facts().start_ns, start);
  return &windows_.emplace_back(Window{++last_serial_, recording, process, start});
}

Window* Router::window_at(int64_t process, int64_t time) {
  for (Window& window : windows_) {
    if (window.overlaps(process, time, time)) return &window;
  }
  return nullptr;
}

bool Router::touches(const Recording& recording, int64_t process, int64_t start, int64_t end) const {
  return std::any_of(reports_.begin(), reports_.end(), [&](const Report& report) {
    return report.recording.get() == &recording && touches(report, process, start, end);
  });
}

std::set<std::string> Router::alarms() const {
  std::set<std::string> messages;
  for (const auto& [code, message] : alarms_) messages.insert(message);
  for (const Report& report : reports_) {
    if (const int error = report.recording->file().write_error())
      messages.insert("the report cannot be written: " + errno_text(error));
  }
  return messages;
}

void Router::note(int64_t process, const Note& note) {
  if (note.incomplete) alarms_.emplace(note.code, note.message);
  define(report::Notes::Row{process, note.code, {}, note.message, note.incomplete ? 1 : 0});
}

void Router::count_loss(int64_t process, const Note& note, int64_t lost) {
  // Which of them lost it is not known, and the counts of a run's reports must add up.
  for (Report& report : reports_) report.recording->count_loss(process, note, &report == &reports_.back() ? lost : 0);
}

void Router::checkpoint(int64_t complete) {
  for (Report& report : reports_) report.recording->checkpoint(complete);
}

std::list<Router::Report>::iterator Router::find(const Recording& recording) {
  return std::find_if(reports_.begin(), reports_.end(),
                      [&](const Report& report) { return report.recording.get() == &recording; });
}

void Router::settle(const Window& window) {
  // An idle GPU starts work within microseconds of its launch.
  constexpr int64_t kQueuedNs = kMillisecond;
  Recording& recording = *window.recording;
  const bool queued = window.start > 0 && window.first_work_start != kNever &&
                      window.first_work_start - window.first_work_launched > kQueuedNs;
  const int64_t gpu_end = std::max(window.end, window.last_work_end);
  const bool whole_run = options_.windows.open_at_start() && window.start == 0 && window.end == facts_.end_ns;
  if (!whole_run) {
    recording.add(report::Windows::Row{window.start, window.end, window.process,
                                       queued ? window.first_work_start : window.start, gpu_end});
  }
  recording.facts().end_ns = std::max(recording.facts().end_ns, gpu_end);

  std::vector<Window>& settled = find(recording)->settled;
  std::erase_if(settled, [&](const Window& earlier) { return earlier.process == window.process; });
  settled.push_back(window);
  windows_.remove_if([serial = window.serial](const Window& live) { return live.serial == serial; });
}

bool Router::has_windows(const Recording& recording) const {
  return std::any_of(windows_.begin(), windows_.end(),
                     [&](const Window& live) { return live.recording == &recording; });
}

std::vector<Recording*> Router::open_reports() {
  std::vector<Recording*> open;
  for (Report& report : reports_) open.push_back(report.recording.get());
  return open;
}

OutputFile Router::finish(Recording& recording) {
  recording.facts().exit_code = facts_.exit_code;
  recording.facts().signal = facts_.signal;
  if (options_.windows.duty) recording.facts().end_ns = std::max(recording.facts().end_ns, facts_.end_ns);
  OutputFile file = recording.finish();
  reports_.erase(find(recording));
  return file;
}

}  // namespace warpglass::record
