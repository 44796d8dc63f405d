// What each rank records by itself, and the reader makes one run of. The rules of tables.h hold here too.
#pragma once

#include "report/schema.h"

namespace warpglass::report {

// clang-format off

#define WARPGLASS_ENVELOPE(C) \
  C(process, Process, Shape, "Its process") \
  C(thread, Int, Shape, "The calling thread") \
  C(job, Int, Shape, "As `mpi_ranks.job`") \
  C(sender, Int, Shape, "World rank") \
  C(receiver, Int, Shape, "World rank") \
  C(communicator, Int, Shape, "As in `communicators`") \
  C(tag, Int, Shape, "Message tag") \
  C(bytes, Int, Shape, "Size") \
  C(sequence, Int, Row, "Earlier messages with the same ranks, communicator and tag, also those outside any window")

#define WARPGLASS_SENDS(C) \
  C(start_ns, Time, Row, "Start of the call") \
  WARPGLASS_ENVELOPE(C)
WARPGLASS_TABLE(Sends, 91, "sends", 0, WARPGLASS_SENDS,
                "The sending side of `messages`, as recorded; empty once the ranks' files have been joined");

#define WARPGLASS_RECEIVES(C) \
  C(start_ns, Time, Row, "Start of the call that completed it") \
  C(end_ns, Time, Row, "End of that call") \
  WARPGLASS_ENVELOPE(C)
WARPGLASS_TABLE(Receives, 92, "receives", 0, WARPGLASS_RECEIVES, "The receiving side, likewise");

#define WARPGLASS_MPI_RANKS(C) \
  C(process, Process, Row, "Its process") \
  C(job, Int, Row, "A hash of what the launcher calls the job; 0 if it does not say") \
  C(rank, Int, Row, "Its rank in `MPI_COMM_WORLD`") \
  C(world_size, Int, Row, "Ranks there") \
  C(library, Text, Row, "The MPI library and its version") \
  C(finalize_ns, Time, Row, "When `MPI_Finalize` returned") \
  C(abort_ns, Time, Row, "When it called `MPI_Abort`") \
  C(abort_code, Int, Row, "The code that it gave") \
  C(last_call, Text, Row, "The MPI call that its first thread was in when it ended")
WARPGLASS_TABLE(MpiRanks, 93, "mpi_ranks", 1, WARPGLASS_MPI_RANKS, "The processes that `--trace mpi` recorded");

#define WARPGLASS_JOB_PARTS(C) \
  C(run, Text, Row, "As `recordings.run`, before any joining") \
  C(job, Int, Row, "The same for all parts of one job; NULL if its launcher does not name it") \
  C(rank, Int, Row, "The rank that the launcher gave that `record`; NULL for one that ran the launcher") \
  C(host, Text, Row, "Host name") \
  C(clock, Int, Row, "Identifies the monotonic clock of that host") \
  C(origin_ns, Int, Row, "That clock's reading when the program was started")
WARPGLASS_TABLE(JobParts, 94, "job_parts", 1, WARPGLASS_JOB_PARTS, "The `record` commands that shared a job");

#define WARPGLASS_CLOCK_CORRECTIONS(C) \
  C(job, Int, Row, "As in `job_parts`") \
  C(clock, Int, Row, "As in `job_parts`") \
  C(host, Text, Row, "Host name") \
  C(offset_ns, Int, Row, "What was added to its wall clock at its start, to agree with the job's first host") \
  C(drift_ppm, Real, Row, "Nanoseconds added to each of its milliseconds") \
  C(error_ns, Int, Row, "How far it may still be off: half of the quickest round trips to that host. NULL without any")
WARPGLASS_TABLE(ClockCorrections, 95, "clock_corrections", 2, WARPGLASS_CLOCK_CORRECTIONS,
                "How the times of a job's hosts were aligned; all other tables have the corrected ones");

// clang-format on

}  // namespace warpglass::report
