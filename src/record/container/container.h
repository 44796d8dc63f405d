// `record` runs inside the container, in front of its program, where paths, pids and symbols mean what they mean to
// that. It writes to a mounted folder, from which we copy the reports as the user. See docs/containers.md.
#pragma once

#include "record/container/run_command.h"
#include "record/record.h"

namespace warpglass::record {

struct ContainerRun {
  RunCommand command;
  Words program;  // all that the container would have run
  Options options;
  Words words;  // that gave those
};

// What would be run, but for the name of the folder for reports.
Words dry_run(const ContainerRun& run);

// The status is the engine's. If that leaves the container running, a process in the background brings its reports.
// Throws Error before the engine starts.
Outcome record_in_container(const ContainerRun& run);

}  // namespace warpglass::record
