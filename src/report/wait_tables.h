// What tells for whom a rank waited, beyond its messages and collectives. The rules of tables.h hold here too.
#pragma once

#include "report/schema.h"

namespace warpglass::report {

// clang-format off

// A call that is over sooner has not held its rank up.
constexpr int64_t kShortestHoldNs = 20'000;

#define WARPGLASS_JOINT_CALLS(C) \
  C(start_ns, Time, Row, "Start") \
  C(end_ns, Time, Row, "End") \
  C(name, Text, Shape, "The function") \
  C(process, Process, Shape, "Its process") \
  C(thread, Int, Shape, "The calling thread") \
  C(communicator, Int, Shape, "As in `communicators`; for a window or file, the one that it was made with") \
  C(object, Int, Shape, "That communicator's windows and files count from 1; 0 is for a call on itself") \
  C(sequence, Int, Row, "Joint calls that this rank made on that object before")
WARPGLASS_TABLE(JointCalls, 110, "joint_calls", 0, WARPGLASS_JOINT_CALLS,
                "MPI calls that all ranks of a communicator make, other than `collectives`: `MPI_Init`, those that "
                "make a communicator, window or file, fences and collective I/O");

#define WARPGLASS_COMPLETIONS(C) \
  C(start_ns, Time, Row, "Start of the call that completed it") \
  C(begun_ns, Time, Row, "Start of the call that began it, as in `messages.send_ns` or `collectives.start_ns`") \
  C(process, Process, Shape, "Its process") \
  C(thread, Int, Shape, "The thread that completed it")
WARPGLASS_TABLE(Completions, 111, "completions", 0, WARPGLASS_COMPLETIONS,
                "Non-blocking sends, collectives and joint calls that a test completed, or a wait of 20 us or more");

// clang-format on

}  // namespace warpglass::report
