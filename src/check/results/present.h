// Shows the results of a checked run as the command line asks.
#pragma once

#include <string>
#include <vector>

#include "check/results/results.h"
#include "check/results/suppressions.h"

namespace warpglass::check {

// The flags as they were typed. An empty one was not given.
struct PresentFlags {
  std::string format;
  std::string log;
  std::string report;
  std::string suppress;
  bool leaks = false;
};

struct PresentOptions {
  enum class Format : uint8_t { kText, kJson, kSarif };

  Format format = Format::kText;
  std::string log;
  std::string report;
  std::vector<Suppression> rules;
  bool leaks = false;
};

// Call it before the program runs: it throws Error for whatever would fail afterwards. It then empties the files of an
// earlier check, so that nobody takes them for this one's.
PresentOptions validate(const PresentFlags& flags);

// Returns the exit status: 1 for a finding, else 2 if a file could not be written, else the program's own.
int present(Results results, const PresentOptions& options);

}  // namespace warpglass::check
