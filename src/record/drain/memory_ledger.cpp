#include "record/drain/memory_ledger.h"

namespace warpglass::record {

void MemoryLedger::add(const spool::Allocation& allocation) {
  constexpr size_t kMaxWaiting = 250'000;
  waiting_.emplace(allocation.time, std::pair(allocation, context_.widen_or_null(allocation.correlation)));
  if (waiting_.size() > kMaxWaiting) advance(waiting_.begin()->first + 1);
}

void MemoryLedger::advance(int64_t complete) {
  for (; !waiting_.empty() && waiting_.begin()->first < complete; waiting_.erase(waiting_.begin())) {
    write_held_at_window_starts(waiting_.begin()->first);
    write(waiting_.begin()->second.first, waiting_.begin()->second.second);
  }
  write_held_at_window_starts(complete);
}

void MemoryLedger::write(const spool::Allocation& allocation, int64_t correlation) {
  const auto bytes = static_cast<int64_t>(allocation.bytes);
  report::Allocations::Row row{allocation.time,
                               allocation.freed ? "free" : "allocate",
                               word_for(allocation.memory),
                               bytes,
                               static_cast<int64_t>(allocation.address),
                               context_.process,
                               context_.device(allocation.device),
                               id_or_null(allocation.stream),
                               correlation};
  if (row.device != report::kNull) {
    int64_t& live = live_bytes_[row.device];
    if (allocation.memory == spool::Memory::kDevice || allocation.memory == spool::Memory::kArray) {
      live += allocation.freed ? -bytes : bytes;
    }
    row.live_bytes = live;
  }
  context_.router.add(context_.process, row);
}

void MemoryLedger::write_held_at_window_starts(int64_t until) {
  for (const Window& window : context_.router.windows()) {
    if (window.serial <= last_window_serial_ || window.start > until || !window.applies_to(context_.process)) continue;
    last_window_serial_ = window.serial;
    for (const auto& [device, live] : live_bytes_) {
      if (live == 0) continue;
      window.recording->add(report::Allocations::Row{.start_ns = window.start,
                                                     .operation = "held",
                                                     .memory = "device",
                                                     .bytes = live,
                                                     .process = context_.process,
                                                     .device = device,
                                                     .live_bytes = live});
    }
  }
}

void MemoryLedger::close(int64_t time) {
  advance(kNever);
  for (const auto& [device, live] : std::exchange(live_bytes_, {})) {
    if (live == 0) continue;
    context_.router.add(context_.process, report::Allocations::Row{.start_ns = time,
                                                                   .operation = "exit",
                                                                   .memory = "device",
                                                                   .bytes = live,
                                                                   .process = context_.process,
                                                                   .device = device,
                                                                   .live_bytes = 0});
  }
}

}  // namespace warpglass::record
