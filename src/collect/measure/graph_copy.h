#pragma once

#include <memory>
#include <variant>

#include "collect/measure/work.h"

namespace warpglass::collect::measure {

// Our own copy of an executable graph, whose nodes can be launched one at a time. That is the only way to count for
// each kernel: CUPTI's counters see a graph launch as a whole.
class GraphCopy {
 public:
  struct Kernel {
    Work work;  // without a stream or a correlation
    uint64_t node;
    std::vector<CUlaunchAttribute> attributes;
  };
  using Node = std::variant<Kernel, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS>;

  // Null unless the graph has only kernels, copies and memsets, all of this context.
  static std::unique_ptr<GraphCopy> of(const Api& api, CUgraph graph, CUcontext context, uint32_t context_id);

  GraphCopy(const Api& api, CUgraph clone) : api_(api), clone_(clone) {}
  GraphCopy(const GraphCopy&) = delete;
  GraphCopy& operator=(const GraphCopy&) = delete;
  ~GraphCopy() { api_.cuGraphDestroy(clone_); }

  // Each after all that it depends on.
  const std::vector<Node>& nodes() const { return nodes_; }
  bool has_branches() const { return has_branches_; }

  // Both throw Refusal.
  void launch(const CUDA_MEMCPY3D& copy, CUstream stream) const;
  void launch(const CUDA_MEMSET_NODE_PARAMS& fill, CUstream stream) const;

 private:
  std::vector<CUgraphNode> in_order();
  bool add(CUgraphNode node, CUcontext context, uint32_t context_id);
  bool add_kernel(CUgraphNode node, CUcontext context, uint32_t context_id);

  const Api& api_;
  CUgraph clone_;  // owns the kernels' parameters
  std::vector<Node> nodes_;
  bool has_branches_ = false;
};

}  // namespace warpglass::collect::measure
