#include "analysis/peak_memory.h"

#include <algorithm>
#include <utility>

#include "analysis/time_order.h"
#include "base/error.h"

namespace warpglass::analysis {
namespace {

using namespace report;

constexpr size_t kMostHolders = 1'000'000;

// Follows what each process holds on each device. A process's memory is freed when it ends.
class Ledger {
 public:
  Ledger(const Report& report, int64_t from) : from_(from) {
    for (const Processes::Row& process : report.rows<Processes>()) {
      if (process.end_ns != kNull && process.ending != "running") endings_.emplace(process.end_ns, process.process);
    }
  }

  void set(int64_t time, int64_t process, int64_t device, int64_t bytes) {
    if (time >= from_) start_counting();
    end_processes_before(time);
    change(held_[{process, device}], device, bytes);
    if (held_.size() > kMostHolders)
      throw Error("the report is past the limit of {} processes with memory", kMostHolders);
    if (counting_) note_level(device);
  }

  PeakMemory finish() && {
    start_counting();
    return std::move(peak_);
  }

 private:
  void change(int64_t& held, int64_t device, int64_t bytes) {
    const Total difference = Total{bytes} - std::exchange(held, bytes);
    levels_[device] += difference;
    level_ += difference;
  }

  void end_processes_before(int64_t time) {
    for (; !endings_.empty() && endings_.begin()->first < time; endings_.erase(endings_.begin())) {
      const int64_t process = endings_.begin()->second;
      for (auto at = held_.lower_bound({process, kNull}); at != held_.end() && at->first.first == process; ++at) {
        change(at->second, at->first.second, 0);
      }
    }
  }

  // What was allocated before the chosen time, and is still held, counts too.
  void start_counting() {
    if (std::exchange(counting_, true)) return;
    end_processes_before(from_);
    for (const auto& [device, level] : levels_) note_level(device);
  }

  void note_level(int64_t device) {
    peak_.by_device[device] = std::max(peak_.by_device[device], levels_[device]);
    peak_.all_devices = std::max(peak_.all_devices.value_or(0), level_);
  }

  int64_t from_;
  bool counting_ = false;
  std::multimap<int64_t, int64_t> endings_;
  std::map<std::pair<int64_t, int64_t>, int64_t> held_;
  std::map<int64_t, Total> levels_;
  Total level_ = 0;
  PeakMemory peak_;
};

}  // namespace

PeakMemory peak_memory(const Report& report, const Filter& filter) {
  Filter from_the_start = filter;
  from_the_start.time.start = Span().start;
  Ledger ledger(report, filter.time.start);
  const ColumnSet wanted = columns({Allocations::process, Allocations::device, Allocations::live_bytes});
  visit_in_time_order(report, from_the_start, Allocations::kTable, wanted, [&](const Frame& frame, size_t row) {
    const auto value = [&](size_t position) { return frame.column(position)[row]; };
    if (value(Allocations::live_bytes) >= 0) {
      ledger.set(value(Allocations::start_ns), value(Allocations::process), value(Allocations::device),
                 value(Allocations::live_bytes));
    }
    return true;
  });
  return std::move(ledger).finish();
}

}  // namespace warpglass::analysis
