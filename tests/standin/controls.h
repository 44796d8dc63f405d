// How `replay` makes things happen inside the stand-in for CUPTI.
#pragma once

#include <cupti.h>

#include <cstdint>
#include <ctime>

namespace standin {

// The clock of captures and of `replay`. The stand-in converts to its client's.
inline uint64_t now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

constexpr uint64_t kNever = UINT64_MAX;

// A handle of a graph, node or stream is its id. That of a context has its device in the upper half.
template <class Handle>
Handle handle_of(uint64_t id, uint64_t device = 0) {
  return reinterpret_cast<Handle>(device << 32 | id);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace standin

extern "C" {

// Calls the subscriber, if it asked for this callback.
void standin_notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);

// Buffers the record, if its kind is enabled, and returns whether it is. The buffer is held back until `finished`.
bool standin_add_record(CUpti_Activity* record, uint64_t finished);

bool standin_is_enabled(CUpti_ActivityKind kind);

// Counts a record that found no room.
void standin_drop_record();

// Makes the next record one that cannot be read or stepped over.
void standin_spoil_next_record();

// Returns the buffers, and then finds no room for so many records.
void standin_starve(int records);

// From now on every flush gives this result.
void standin_fail_flushes(int result);

// Tells the subscriber, returns the buffers and detaches. A forced flush after that is printed.
void standin_fail_fatally(int result);
}
