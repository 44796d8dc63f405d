#pragma once

#include <array>
#include <optional>

#include "record/options.h"
#include "record/output/note.h"
#include "spool/region_events.h"

namespace warpglass::record {

// What a run has shown of the collector.
struct Sightings {
  bool collector = false;
  bool cuda = false;
  bool tracing = false;
  bool gpu_work = false;
  bool operators = false;
  bool silent_openmp_runtime = false;
  std::array<bool, spool::kParadigms> paradigms{};
  bool environment_cleared = false;
};

// Whether the running program has been started anew without our variables, as by `env -i` or `sudo`.
bool lacks_injection(int32_t pid);

// The one reason why a run has no GPU work in it, unless a process has given its own.
std::optional<Note> explain_missing_data(const Sources& sources, const Sightings& seen);

}  // namespace warpglass::record
