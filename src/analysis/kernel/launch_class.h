// What a report knows of the launches of one class, or of one launch.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "report/counter_tables.h"
#include "report/tables.h"

namespace warpglass::analysis {

// One metric of a class.
struct Estimate {
  std::string unit;
  double mean = 0;
  std::optional<double> total;  // nothing for a rate or a ratio
  std::optional<double> error;  // 95% half-width of `mean`; nothing from one sample
  int64_t launches = 0;
  int64_t measured = 0;
  std::map<int64_t, double> samples;  // by measurement, where it is estimated from a few; only read_kernels() fills it
};

// How the measurements were made.
struct Conditions {
  std::set<std::string> methods;
  std::set<std::string> caches;
  int64_t most_passes = 0;
  double most_disagreement = 0;

  void add(const report::Measurements::Row& measurement);
  // Passes that were spread over launches this unlike do not describe one launch.
  bool passes_disagree() const { return most_disagreement > 0.1; }
};

struct LaunchClass {
  std::string name;
  int64_t id = report::kNull;
  std::optional<int64_t> launch;  // set if this is just one launch: which of its name, from 1
  report::Kernels::Row shape;     // the device and the launch configuration; no text
  int64_t launches = 0;
  std::optional<double> time_ns;   // of all launches in the timeline, if that has them
  bool time_is_estimated = false;  // for one launch, whose own time could not be taken
  bool is_graph = false;
  std::map<std::string, Estimate, std::less<>> metrics;
  Conditions conditions;

  // The launches from which its best-known metric is estimated, and its least-known.
  int64_t most_measured() const;
  int64_t least_measured() const;
  // Those that the estimates stand for: fewer than `launches` if only some files of a run have counters.
  int64_t launches_estimated() const;
};

// "graph N", as whole graphs are named in the tables of counters.
std::string graph_name(int64_t graph);
bool is_graph_name(std::string_view name);

}  // namespace warpglass::analysis
