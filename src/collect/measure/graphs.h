#pragma once

#include <map>

#include "collect/measure/graph_copy.h"
#include "collect/measure/measurer.h"

namespace warpglass::collect::measure {

// Measures the kernels in the program's graphs. When one of them is chosen, the graph's nodes are launched one by one,
// and the driver is handed an empty graph in place of the program's.
class Graphs {
 public:
  Graphs(const Api& api, Measurer& measurer) : api_(api), measurer_(measurer) {}

  // `graph` is what `executable` now runs, or null if that is no longer known.
  void describe(CUgraphExec executable, CUgraph graph, const CUpti_CallbackData& call);

  // Before a launch. Returns false if the graph can only be measured as a whole. Otherwise `executable`, which is in
  // the call's parameters, may have been replaced.
  bool launch(const Work& whole, CUgraphExec& executable);

  // For a launch that we make ourselves.
  static void on_own_launch(CUgraphExec& executable);

 private:
  struct Known {
    std::unique_ptr<GraphCopy> copy;
    std::vector<std::pair<uint64_t, uint64_t>> launches;  // by class key
  };

  CUgraphExec empty_graph(const Work& whole);
  bool unroll(const GraphCopy& copy, const Work& whole);
  void launch_node(const GraphCopy::Kernel& kernel, const Work& whole);

  const Api& api_;
  Measurer& measurer_;
  std::mutex mutex_;
  std::map<CUgraphExec, std::shared_ptr<const Known>> known_;
  std::map<uint32_t, CUgraphExec> empty_graphs_;  // by context; null where they cannot stand in
};

}  // namespace warpglass::collect::measure
