#pragma once

#include <functional>
#include <list>
#include <vector>

#include "record/control/listener.h"
#include "record/control/window_schedule.h"
#include "record/process_set.h"

namespace warpglass::record {

// Takes windows through their lives: opens one once every process is tracing, closes it, waits for the GPU to finish
// its work, and finishes its report. It answers `start` and `stop` when their step is done.
class WindowKeeper {
 public:
  WindowKeeper(const WindowOptions& options, RunContext& run, ProcessSet& processes);

  void command(Arrival arrival);
  void step();
  // Whether a step is due soon.
  bool busy() const;

  // Finishes the open reports at once, for a program that is stuck; and begins a new one when it no longer is.
  void interrupt();
  void resume();

  // The program has ended.
  void close_all(int64_t time);
  void finish_all();

  // The reports that have reached the disk since the last call.
  std::vector<OutputFile::Result> take_finished();
  bool writing() const { return !writing_.empty(); }

 private:
  struct Writing {
    OutputFile file;
    std::vector<Arrival> stops;
  };

  void follow_schedule(int64_t now);
  void open(int64_t time);
  void settle(const Window& window);
  void finish(Recording& recording);

  const WindowOptions& options_;
  RunContext& run_;
  Router& router_;
  ProcessSet& processes_;
  WindowSchedule schedule_;
  Window* open_ = nullptr;  // the window for all processes
  std::optional<int64_t> opening_since_;
  int64_t closed_at_ = 0;
  std::vector<Arrival> starts_;
  std::multimap<const Recording*, Arrival> stops_;
  std::list<Writing> writing_;
  bool ended_ = false;
};

}  // namespace warpglass::record
