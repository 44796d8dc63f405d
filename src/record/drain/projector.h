#pragma once

#include <map>
#include <tuple>

#include "record/drain/call_log.h"

namespace warpglass::record {

// One kernel, copy, memset or whole graph, with its call found.
struct PlacedWork {
  const spool::GpuWork& work;
  int64_t correlation;
  int64_t device;
  Recording& recording;
  const ScopeRef& launch_scope;
  const ScopeRef& full_scope;  // with the ranges from its graph node's capture on top
  uint64_t launch_stack;
  std::string_view kernel;  // its name, if it is one
};

// Adds GPU work up into the rows of `gpu_ranges`, `gpu_operators` and `graph_launches`, and writes each when nothing
// more can join it.
class Projector {
 public:
  explicit Projector(ProcessContext& context) : context_(context) {}

  void add(const PlacedWork& placed);
  void add_graph_node(const PlacedWork& placed);

  // All work launched before `complete` has been added.
  void advance(int64_t complete);
  size_t size() const { return projections_.size() + graph_launches_.size(); }
  void write_all(const Recording* recording);

 private:
  struct Extent {
    int64_t start = kNever;
    int64_t end = 0;
    int64_t operations = 0;
    int64_t busy = 0;
    void add(const spool::GpuWork& work);
  };
  struct Projection {
    RangeRef range;
    Recording* recording;
    int64_t device;
    Extent extent;
    // Of an operator: the work that counts for it.
    Extent own;
    Path own_path;
    bool used_tf32 = false;
  };
  // By range id, device and report.
  using Projections = std::map<std::tuple<int64_t, int64_t, const Recording*>, Projection>;

  struct GraphLaunch {
    report::GraphLaunches::Row row;
    ScopeRef scope;
    Recording* recording;
    Extent extent;
    Projections captured;
  };

  static Projection& project(const RangeRef& range, const PlacedWork& placed, Projections& projections);
  void write(const Projection& projection, int64_t correlation) const;
  void write_operator(const Projection& projection, int64_t correlation) const;
  void write(GraphLaunch& launch) const;
  template <class Done>
  void write_where(Done done);

  ProcessContext& context_;
  int64_t complete_ = 0;
  Projections projections_;
  std::map<int64_t, GraphLaunch> graph_launches_;  // by correlation
};

// The columns that kernels, copies, memsets and graph launches share.
template <class Row>
void fill_gpu_work(Row& row, const PlacedWork& placed, int64_t process) {
  row.start_ns = placed.work.start;
  row.end_ns = placed.work.end;
  row.process = process;
  row.device = placed.device;
  row.context = placed.work.context;
  row.stream = placed.work.stream;
  row.correlation = placed.correlation;
  row.range = innermost_id(placed.launch_scope);
  row.range_path = path_of(placed.full_scope);
  if (placed.work.graph != 0) row.graph = placed.work.graph;
}

}  // namespace warpglass::record
