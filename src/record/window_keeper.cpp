#include "record/window_keeper.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace warpglass::record {
namespace {

// For a process that is stopped, and for a kernel that runs on and on.
constexpr int64_t kObeyPatienceNs = 5 * kSecond;
constexpr int64_t kSettlePatienceNs = 15 * kSecond;
// Tracing stays on a little longer than its window, for a launch that is under way as that closes.
constexpr int64_t kClosingGraceNs = 5 * kMillisecond;
// An event is stamped just before it is published, and unified memory reports late.
constexpr int64_t kLingerNs = 20 * kMillisecond;

}  // namespace

WindowKeeper::WindowKeeper(const WindowOptions& options, RunContext& run, ProcessSet& processes)
    : options_(options), run_(run), router_(run.router), processes_(processes), schedule_(options) {
  const bool open_now = schedule_.wants_open(0);
  processes_.order(open_now || options.opened_by_program());
  if (open_now) open(0);
}

void WindowKeeper::open(int64_t time) {
  opening_since_.reset();
  open_ = router_.open_window(report::kNull, time);
  for (const Arrival& start : std::exchange(starts_, {})) {
    start.reply(open_ != nullptr,
                open_ != nullptr ? "" : "its report could not be created: see the messages of `record`");
  }
  if (open_ != nullptr) return schedule_.opened(time);
  schedule_.stop();
  processes_.order(false);
}

void WindowKeeper::command(Arrival arrival) {
  const int64_t now = spool::now();
  const bool starts = arrival.request.kind == spool::Request::kStart;
  if (options_.opened_by_program())
    return arrival.reply(false, "this recording's windows are opened by the program itself");
  if (ended_) return arrival.reply(false, "the program has ended");
  if (starts && schedule_.active(now))
    return arrival.reply(false, "it is recording already; end that with `warpglass stop`");
  if (!starts && (!schedule_.active(now) || router_.open_reports().empty())) {
    return arrival.reply(false, "it is not recording; begin with `warpglass start`");
  }
  if (starts) {
    follow_schedule(now);  // one whose time is just up
    schedule_.start(now);
    starts_.push_back(std::move(arrival));
  } else {
    schedule_.stop();
    stops_.emplace(router_.open_reports().back(), std::move(arrival));
  }
  follow_schedule(now);
}

void WindowKeeper::follow_schedule(int64_t now) {
  if (options_.opened_by_program()) {
    if (!router_.accepts_captures() && router_.open_reports().empty()) processes_.order(false);
    return;
  }
  const bool wanted = schedule_.wants_open(now);
  if (wanted && open_ == nullptr) {
    if (!opening_since_) opening_since_ = now;
    processes_.order(true);
    if (processes_.have_obeyed() || now - *opening_since_ > kObeyPatienceNs) open(spool::now());
  } else if (!wanted && (open_ != nullptr || opening_since_)) {
    if (open_ != nullptr) std::exchange(open_, nullptr)->end = now;
    for (const Arrival& start : std::exchange(starts_, {})) start.reply(false, "it was stopped before it had started");
    opening_since_.reset();
    schedule_.closed(now);
    closed_at_ = now;
  } else if (!wanted && now > closed_at_ + kClosingGraceNs) {
    processes_.order(false);
  }
}

void WindowKeeper::settle(const Window& window) {
  for (WatchedProcess& process : processes_.all()) {
    if (!window.applies_to(process.number())) continue;
    process.events().settle(window);
    if (process.complete() >= window.awaited()) continue;
    window.recording->count_loss(
        process.number(),
        {"window_unfinished",
         fmt::format("work launched after {:.3f} s may be missing: it was still running {} after the window closed",
                     static_cast<double>(std::min(process.complete(), window.end)) / kSecond,
                     format_duration(static_cast<double>(spool::now() - window.end)))},
        0);
  }
  router_.settle(window);
}

void WindowKeeper::finish(Recording& recording) {
  for (WatchedProcess& process : processes_.all()) {
    process.describe();
    process.events().finish(recording, recording.facts().end_ns);
  }
  run_.counters.finish(recording);
  std::vector<Arrival> stops;
  while (auto stop = stops_.extract(&recording)) stops.push_back(std::move(stop.mapped()));
  writing_.push_back({router_.finish(recording), std::move(stops)});
}

void WindowKeeper::step() {
  const int64_t now = spool::now();
  if (!ended_) follow_schedule(now);
  for (auto next = router_.windows().begin(); next != router_.windows().end();) {
    const Window& window = *next++;
    if (window.end > now - kLingerNs) continue;
    if (processes_.complete(window.process) >= window.awaited() || now - window.end > kSettlePatienceNs) settle(window);
  }
  // The turns of --duty share a report.
  if (options_.duty && schedule_.active(now) && stops_.empty()) return;
  for (Recording* recording : router_.open_reports()) {
    if (!router_.has_windows(*recording)) finish(*recording);
  }
}

bool WindowKeeper::busy() const {
  return opening_since_ || !writing_.empty() ||
         std::any_of(router_.windows().begin(), router_.windows().end(),
                     [](const Window& window) { return window.end != kNever; });
}

void WindowKeeper::interrupt() {
  schedule_.stop();
  open_ = nullptr;
  for (Window& window : router_.windows()) window.end = std::min(window.end, spool::now());
  while (!router_.windows().empty()) settle(router_.windows().front());
  for (Recording* recording : router_.open_reports()) finish(*recording);
}

void WindowKeeper::resume() { schedule_.start(spool::now()); }

void WindowKeeper::close_all(int64_t time) {
  ended_ = true;
  open_ = nullptr;
  for (Window& window : router_.windows()) window.end = std::min(window.end, std::max(time, window.start));
  processes_.order(false);
}

void WindowKeeper::finish_all() {
  if (!router_.any_window_opened()) {
    std::string cause = "the program ended before --delay had passed";
    if (options_.paused) cause = "`warpglass start` was never run";
    if (options_.capture_api) cause = "the program never called cudaProfilerStart";
    if (!options_.capture_range.empty())
      cause = fmt::format("the program opened no NVTX range named '{}'", options_.capture_range);
    router_.note(report::kNull, {"no_window", "nothing was recorded: " + cause, false});
    const int64_t end = router_.facts().end_ns;
    if (Window* empty = router_.open_window(report::kNull, end)) empty->end = end;
  }
  while (!router_.windows().empty()) settle(router_.windows().front());
  for (Recording* recording : router_.open_reports()) finish(*recording);
}

std::vector<OutputFile::Result> WindowKeeper::take_finished() {
  std::vector<OutputFile::Result> finished;
  for (std::optional<OutputFile::Result> result; !writing_.empty() && (result = writing_.front().file.result());
       writing_.pop_front()) {
    for (const Arrival& stop : writing_.front().stops) {
      stop.reply(result->problem.empty(),
                 result->problem.empty() ? std::filesystem::absolute(result->path).string() : result->problem);
    }
    finished.push_back(*result);
  }
  return finished;
}

}  // namespace warpglass::record
