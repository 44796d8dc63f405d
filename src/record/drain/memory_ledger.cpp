#include "record/drain/memory_ledger.h"

#include "report/format.h"

namespace warpglass::record {
namespace {

// Sizes come from the spool, which the program may have written over.
int64_t change_by(int64_t& total, int64_t bytes, bool freed) {
  return total = freed ? report::wrapping_subtract(total, bytes) : report::wrapping_add(total, bytes);
}

}  // namespace

using report::Allocations;
using report::kNull;

void MemoryLedger::add(const spool::Allocation& allocation) {
  constexpr size_t kMaxWaiting = 250'000;
  waiting_.emplace(allocation.time, Change{allocation, context_.widen_or_null(allocation.correlation)});
  if (waiting_.size() > kMaxWaiting) advance(waiting_.begin()->first + 1);
}

void MemoryLedger::context_destroyed(uint32_t context, int64_t time) {
  waiting_.emplace(time, Change{.allocation = {.time = time, .context = context}, .whole_context = true});
}

void MemoryLedger::advance(int64_t complete) {
  for (; !waiting_.empty() && waiting_.begin()->first < complete; waiting_.erase(waiting_.begin())) {
    write_held_at_window_starts(waiting_.begin()->first);
    write(waiting_.begin()->second);
  }
  write_held_at_window_starts(complete);
}

void MemoryLedger::write(const Change& change) {
  const spool::Allocation& allocation = change.allocation;
  if (change.whole_context) {
    const auto held = context_bytes_.extract(allocation.context);
    if (held) release(context_.device_of_context(allocation.context), held.mapped(), allocation.time);
    return;
  }
  const auto bytes = static_cast<int64_t>(allocation.bytes);
  Allocations::Row row{allocation.time,
                       allocation.freed ? "free" : "allocate",
                       word_for(allocation.memory),
                       bytes,
                       static_cast<int64_t>(allocation.address),
                       context_.process,
                       context_.device(allocation.device),
                       id_or_null(allocation.stream),
                       change.correlation};
  if (row.device != kNull) {
    const bool on_device = allocation.memory == spool::Memory::kDevice || allocation.memory == spool::Memory::kArray;
    const int64_t counted = on_device ? bytes : 0;
    if (row.stream == kNull) change_by(context_bytes_[allocation.context], counted, allocation.freed);
    row.live_bytes = change_by(live_bytes_[row.device], counted, allocation.freed);
  }
  context_.router.add(context_.process, row);
}

void MemoryLedger::release(int64_t device, int64_t bytes, int64_t time) {
  if (device == kNull || bytes <= 0) return;
  context_.router.add(context_.process, Allocations::Row{.start_ns = time,
                                                         .operation = "released",
                                                         .memory = "device",
                                                         .bytes = bytes,
                                                         .process = context_.process,
                                                         .device = device,
                                                         .live_bytes = change_by(live_bytes_[device], bytes, true)});
}

void MemoryLedger::write_held_at_window_starts(int64_t until) {
  for (const Window& window : context_.router.windows()) {
    if (window.serial <= last_window_serial_ || window.start > until || !window.applies_to(context_.process)) continue;
    last_window_serial_ = window.serial;
    for (const auto& [device, live] : live_bytes_) {
      if (live == 0) continue;
      window.recording->add(Allocations::Row{.start_ns = window.start,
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
  for (const auto& [device, live] : live_bytes_) release(device, live, time);
}

}  // namespace warpglass::record
