#pragma once

#include <cstdint>
#include <optional>

#include "record/options.h"

namespace warpglass::record {

// Says when `record` itself wants a window open: by --delay, --duration, --duty, and `start` and `stop`.
class WindowSchedule {
 public:
  explicit WindowSchedule(const WindowOptions& options);

  bool wants_open(int64_t now) const;

  // A window did open, which may be a little after it was wanted, or close.
  void opened(int64_t now);
  void closed(int64_t now);

  void start(int64_t now);
  void stop() { active_from_.reset(); }
  // Whether windows are being recorded, or with --duty taken in turns.
  bool active(int64_t now) const;

 private:
  const WindowOptions& options_;
  std::optional<int64_t> active_from_;
  std::optional<int64_t> first_opened_;  // since it became active: --duration counts from here
  std::optional<int64_t> turn_opened_;
  int64_t next_turn_ = 0;
};

}  // namespace warpglass::record
