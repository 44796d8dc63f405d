// Time by call stack, or by nested ranges, laid out as a flame graph.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/cpu/stack_tree.h"

namespace warpglass::analysis {

struct FlameGraph {
  // `kind` is "own" for the user's code, a frame's kind for that of libraries, "gpu" or "range".
  using Name = std::pair<std::string, std::string>;  // its kind, and its text
  struct Box {
    size_t name = 0;  // in `names`
    int depth = 0;
    double left_ns = 0;
    double total_ns = 0;
    double self_ns = 0;
    int64_t count = 0;  // of samples, calls or GPU operations
  };

  std::vector<Name> names;
  // The first is the whole. Each is followed by those inside it, the widest first.
  std::vector<Box> boxes;
  bool estimated = false;
  std::vector<std::string> notes;
};

// Those of "gpu_stacks", "cpu_stacks", "wait_stacks" and "gpu_ranges" that the report has data for.
std::vector<std::string> flame_kinds(const report::Report& report);

// Which frames get a box. The time of the others goes to their callers.
enum class FlameFrames : uint8_t { kAll, kNoNativeLibraries, kOwn };

// Throws Error for a kind that it has none for.
FlameGraph flame_graph(const report::Report& report, const std::string& kind, FlameFrames frames);

std::string flame_label(const CodeFrame& frame);

}  // namespace warpglass::analysis
