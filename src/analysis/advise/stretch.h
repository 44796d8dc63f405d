// A run is analysed in stretches: up to some hundred thousand consecutive calls of one process, with the work that they
// launched. That bounds the memory, and lets threads share the job.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/advise/communication.h"
#include "analysis/filter.h"
#include "analysis/recorded_time.h"

namespace warpglass::analysis::advise {

using report::kNull;

enum class Kind : uint8_t {
  kKernel,
  kCollective,
  kWholeGraph,
  kCopy,
  kMemset,
  // Calls.
  kSync,
  kStreamWait,
  kAllocate,
  kFree,
  kOtherCall,
};

// What the events of one shape in a frame share.
struct Label {
  Kind kind = Kind::kOtherCall;
  std::string_view name;  // a copy's is its direction
  std::string_view range_path;
  int64_t stack = kNull;

  int64_t thread = kNull;
  bool synchronous = false;  // a call such as cudaMemcpy, which uses the default stream

  uint64_t token = 0;  // a hash of the name
  int64_t launch_class = kNull;
  int64_t device = kNull;
  int64_t stream = kNull;
  int64_t bytes = 0;
  double fill = 1;              // the share of the SMs that a kernel has blocks for
  double bus_bytes_per_ns = 0;  // what a copy from or to pinned memory usually reaches on this generation of GPU
  bool to_device = false;
  bool to_host = false;
  bool pageable = false;
  bool in_graph = false;
  bool measured = false;

  bool on_gpu() const { return kind <= Kind::kMemset; }
  bool computes() const { return kind == Kind::kKernel || kind == Kind::kWholeGraph; }
  bool crosses_bus() const { return to_device || to_host; }
};

// Stands for the class where an imported file has none.
int64_t class_key(int64_t launch_class, std::string_view name);

struct Event {
  int64_t start;
  int64_t end;
  int64_t correlation;
  uint32_t label;
};

// A row of `syncs` or `event_records`.
struct Signal {
  enum Kind : uint8_t { kRecord, kStreamWaits, kWaitForEvent, kWaitForStream, kWaitForContext };

  int64_t correlation;
  Kind kind;
  int64_t device;
  int64_t stream;
  int64_t event;
  int64_t event_record;
};

struct ClockSample {
  int64_t time;
  double of_peak;  // 1 unless the GPU was throttled
  std::string_view reason;
};

struct Migration {
  int64_t time;
  int64_t bytes;
  bool to_host;
};

struct Stretch {
  std::vector<Label> labels;    // the first is of no event
  std::vector<Event> calls;     // by start
  std::vector<Event> work;      // by correlation, then start
  std::vector<Signal> signals;  // by correlation

  Intervals profiler;
  Intervals loading;     // the driver compiling or loading code
  Intervals cpu_paging;  // unified memory moving for the CPU
  Intervals gpu_paging;
  std::vector<Migration> migrations;                   // those that nobody asked for
  std::map<int64_t, std::vector<ClockSample>> clocks;  // by device, in order
  const Communication* communication = nullptr;
  const RecordedTime* windows = nullptr;  // null if recording was always on

  std::vector<std::shared_ptr<const report::Frame>> frames;  // they hold the text

  int64_t unrecorded(int64_t start, int64_t end) const {
    return windows == nullptr || end <= start ? 0 : end - start - windows->part_of(start, end);
  }
  // The part of a time on the host that is not the program's doing.
  int64_t foreign(int64_t start, int64_t end) const { return profiler.within(start, end) + unrecorded(start, end); }
};

struct StretchPlan {
  int64_t process;
  bool by_time;  // the keys are starts, for want of correlations
  Span keys;
  size_t rows;

  bool is_first() const { return keys.start == Span().start; }
};

// Every method may be called from several threads at once.
class StretchReader {
 public:
  StretchReader(const report::Report& report, size_t rows_in_a_stretch);

  // By process, then in order. Processes without GPU work have none.
  const std::vector<StretchPlan>& plans() const { return plans_; }
  const RecordedTime& time() const { return time_; }
  const ranks::Members& members() const { return members_; }
  const RunCommunication& communication() const { return communication_; }

  Stretch read(const StretchPlan& plan) const;
  // By thread, the ranges that touch `span` and whose names match.
  std::map<int64_t, Intervals> ranges(int64_t process, Span span, const Pattern& pattern) const;

 private:
  using Frames = std::vector<const report::FrameInfo*>;

  void plan(int64_t process, const Frames& frames, size_t rows_in_a_stretch);
  template <class T, class Visit>
  void for_each_in(int64_t process, Span span, Stretch* keeper, Visit visit) const;
  void read_surroundings(int64_t process, Stretch& stretch) const;

  const report::Report& report_;
  RecordedTime time_;
  std::map<int64_t, Frames> frames_;  // by process
  std::map<int64_t, report::Devices::Row> devices_;
  ranks::Members members_;
  RunCommunication communication_;
  Communication no_communication_;
  std::vector<StretchPlan> plans_;
};

}  // namespace warpglass::analysis::advise
