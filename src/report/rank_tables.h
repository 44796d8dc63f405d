// The tables of what ranks say to each other. The rules of tables.h hold here too.
#pragma once

#include "report/schema.h"

namespace warpglass::report {

// clang-format off

#define WARPGLASS_MESSAGES(C) \
  C(send_ns, Time, Row, "When it was sent; NULL if the send was not recorded") \
  C(receive_ns, Time, Row, "When it was received; NULL if that was not recorded") \
  C(sender, Int, Shape, "World rank") \
  C(receiver, Int, Shape, "World rank") \
  C(tag, Int, Shape, "Message tag") \
  C(bytes, Int, Shape, "Size") \
  C(wait_ns, Time, Row, "When the receiver entered the call that completed the receive") \
  C(communicator, Int, Shape, "As in `communicators`") \
  C(send_thread, Int, Shape, "The sending thread") \
  C(receive_thread, Int, Shape, "The thread that completed the receive")
WARPGLASS_TABLE(Messages, 48, "messages", 0, WARPGLASS_MESSAGES, "Messages between ranks, each send with its receive");

#define WARPGLASS_COLLECTIVES(C) \
  C(start_ns, Time, Row, "Start: of its kernel if it has a `device`, and otherwise of the call") \
  C(end_ns, Time, Row, "End") \
  C(operation, Text, Shape, "As its library calls it, in lower case: `allreduce`, `barrier` and so on") \
  C(process, Process, Shape, "Its process") \
  C(thread, Int, Shape, "The calling thread, if it is timed on the CPU") \
  C(device, Device, Shape, "The GPU, if it is timed there") \
  C(stream, Int, Shape, "CUDA stream") \
  C(correlation, Int, Row, "With `process`, identifies its kernel and call") \
  C(range, Id, Row, "Innermost range open at the call") \
  C(range_path, Text, Shape, "Names of all ranges open at the call, joined by `/`") \
  C(input_bytes, Int, Shape, "What this rank put in") \
  C(output_bytes, Int, Shape, "What this rank got out") \
  C(data_type, Text, Shape, "Type of the elements") \
  C(group_name, Text, Shape, "The process group or communicator") \
  C(group_size, Int, Shape, "Ranks in it") \
  C(root, Int, Shape, "The root's rank in that group") \
  C(library, Text, Shape, "`mpi` or `nccl`, where that is known") \
  C(communicator, Int, Shape, "Number of the communicator, the same on all its ranks") \
  C(sequence, Int, Row, "Collectives that this rank began on that communicator before; with it, identifies the operation")
WARPGLASS_TABLE(Collectives, 14, "collectives", 0, WARPGLASS_COLLECTIVES,
                "Collective operations, once for each rank that took part");

#define WARPGLASS_COMMUNICATORS(C) \
  C(communicator, Int, Row, "Its number, the same on all its ranks; 0 is `MPI_COMM_WORLD`") \
  C(name, Text, Row, "Its name, or the call that made it") \
  C(size, Int, Row, "Ranks in it") \
  C(ranks, Text, Row, "Their world ranks, in its own order, as in `0-3,8`; NULL if some are of another job") \
  C(first_group, Int, Row, "For an intercommunicator, how many of those are in its first group")
WARPGLASS_TABLE(Communicators, 90, "communicators", 1, WARPGLASS_COMMUNICATORS, "MPI's communicators");

// clang-format on

}  // namespace warpglass::report
