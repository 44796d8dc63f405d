// What is kept of a run to compare it with others.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/compare/tally.h"
#include "analysis/scan.h"

namespace warpglass::analysis {
struct RunKernels;
}

namespace warpglass::analysis::compare {

struct Run {
  std::string label;  // its file or folder
  std::shared_ptr<const report::Report> report;
};

enum Kind : uint8_t { kKernels, kCopies, kMemsets, kRanges, kGpuRanges, kCalls };
struct KindName {
  std::string_view table;  // as in `stats`
  std::string_view title;
  std::string_view rule_key;
};
constexpr auto kKinds = std::to_array<KindName>({{"kernels", "Kernels", "kernel"},
                                                 {"copies", "Copies", "copy"},
                                                 {"memsets", "Memsets", "memset"},
                                                 {"ranges", "Ranges on the CPU", "range"},
                                                 {"gpu_ranges", "Ranges on the GPU", "gpu_range"},
                                                 {"api_calls", "CUDA calls", "call"}});

// The figures of a whole run. Those from kStartup on are the causes of the wall time, and add up to it.
enum Part : uint8_t {
  kWall,
  kSpan,
  kBusy,
  kStartup,
  kKernelTime,
  kCopyTime,
  kMemsetTime,
  kOverlap,
  kGaps,
  kProfiler,
  kExit
};
struct PartName {
  std::string_view name;
  std::string_view title;
};
constexpr auto kParts = std::to_array<PartName>({{"wall", "Wall time"},
                                                 {"gpu_span", "First to last GPU work"},
                                                 {"gpu_busy", "GPU busy"},
                                                 {"startup", "Before the first GPU work"},
                                                 {"kernel_time", "Kernels"},
                                                 {"copy_time", "Copies"},
                                                 {"memset_time", "Memsets"},
                                                 {"overlap", "Saved by overlap"},
                                                 {"gaps", "GPU idle in between"},
                                                 {"profiler", "GPU idle for the profiler"},
                                                 {"exit", "After the last GPU work"}});

// The events of one name.
struct Item {
  Tally tally;
  std::vector<std::string> shape;  // that which takes most time, as "grid 8", "block 256" and so on
};

struct Profile {
  std::string label;
  std::array<std::map<std::string, Item, std::less<>>, kKinds.size()> items;
  std::array<bool, kKinds.size()> folded{};  // there were too many names to keep
  std::array<Sample, kParts.size()> parts;   // GPU times are means over the GPUs used
  std::optional<Sample> peak_memory;
  bool has_whole_graphs = false;

  size_t gpu_count = 0;
  std::set<std::string> gpu_models;
  std::set<std::string> gpu_uuids;
  std::optional<double> sm_clock_mhz;  // the mean from the first GPU work to the last
  std::string sources;                 // what was recorded
  std::set<int64_t> ranks;
  int64_t world_size = 0;  // as far as the report tells
  std::vector<report::Warning> warnings;

  std::shared_ptr<const RunKernels> counters;  // null if it has none. Its text lives as long as the report

  bool is_empty() const;
};

// With `range`, only of the events inside ranges that match it, and of the time from their first GPU work to the last.
Profile read_profile(const Run& run, const Pattern& range = {}, const Progress& progress = {});

// The profiles of the baseline's runs and of those set against it.
struct Sides {
  std::vector<Profile> before;
  std::vector<Profile> after;
};

}  // namespace warpglass::analysis::compare
