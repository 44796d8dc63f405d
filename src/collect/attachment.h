// This process's link to `record`. It holds no descriptor, file or thread, so there is none for the program to trip
// over. A forked child drops its parent's spool and attaches with its first event.
#pragma once

#include <mutex>
#include <string_view>

#include "spool/events.h"
#include "spool/layout.h"

namespace warpglass::collect {

// Attaches on first use. Null if `record` cannot be reached: nothing is collected then.
spool::Spool* attached_spool();

// Sends a name that later events refer to, and sends it again from any forked child.
void define_name(spool::Named kind, uint64_t id, std::string_view name);

// Guards the collector's rarely changed state. It is held across fork, so the child finds that state whole.
std::recursive_mutex& state_mutex();

// Tells `record` that the process is ending, and what it used. Safe in a signal handler.
void announce_exit();

}  // namespace warpglass::collect
