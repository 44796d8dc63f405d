// The process's side of the conversation with `warpglass check`.
#pragma once

#include <cuda.h>

#include "check/device/abi.h"
#include "check/protocol.h"
#include "collect/guard.h"

namespace warpglass::check::runtime {

// None if the process does not run under `check`: all hooks then pass their calls on.
ToolSet tools();
bool is_guards_only();
std::string program_path();

Message message(Topic topic);
// Fails quietly if `check` has gone.
void tell(const Message& message, int descriptor = -1);
Message ask(const Message& message, int& descriptor);

// The id of the calling thread's stack.
uint32_t host_stack();

void report(Kind kind, std::string_view detail, uint64_t address = 0, uint64_t bytes = 0, uint32_t slot = kNoSlot);
// Something that goes unchecked. Each is said once.
void report_gap(const std::string& sentence);

using collect::immortal;

}  // namespace warpglass::check::runtime
