#include "collect/measure/graph_copy.h"

#include <map>
#include <set>

namespace warpglass::collect::measure {

std::unique_ptr<GraphCopy> GraphCopy::of(const Api& api, CUgraph graph, CUcontext context, uint32_t context_id) try {
  CUgraph clone = nullptr;
  WARPGLASS_DRIVER_CALL(api, cuGraphClone, &clone, graph);
  auto copy = std::make_unique<GraphCopy>(api, clone);
  for (CUgraphNode node : copy->in_order()) {
    if (!copy->add(node, context, context_id)) return nullptr;
  }
  return copy;
} catch (const chip::Refusal&) {
  return nullptr;
}

// Of the nodes that are ready, the one that was added first: for a captured graph, the order of the program's calls.
std::vector<CUgraphNode> GraphCopy::in_order() {
  size_t count = 0;
  WARPGLASS_DRIVER_CALL(api_, cuGraphGetNodes, clone_, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  if (count > 0) WARPGLASS_DRIVER_CALL(api_, cuGraphGetNodes, clone_, nodes.data(), &count);
  WARPGLASS_DRIVER_CALL(api_, cuGraphGetEdges_v2, clone_, nullptr, nullptr, nullptr, &count);
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<CUgraphEdgeData> kinds(count);
  if (count > 0) WARPGLASS_DRIVER_CALL(api_, cuGraphGetEdges_v2, clone_, from.data(), to.data(), kinds.data(), &count);

  std::map<CUgraphNode, size_t> index_of;
  std::set<size_t> ready;
  for (size_t i = 0; i < nodes.size(); ++i) ready.insert(index_of[nodes[i]] = i);
  std::vector<std::vector<size_t>> followers(nodes.size());
  std::vector<size_t> waits_for(nodes.size());
  for (size_t edge = 0; edge < count; ++edge) {
    followers[index_of[from[edge]]].push_back(index_of[to[edge]]);
    ++waits_for[index_of[to[edge]]];
    ready.erase(index_of[to[edge]]);
  }
  std::vector<CUgraphNode> ordered;
  while (!ready.empty()) {
    has_branches_ |= ready.size() > 1;
    const size_t next = ready.extract(ready.begin()).value();
    ordered.push_back(nodes[next]);
    for (const size_t follower : followers[next]) {
      if (--waits_for[follower] == 0) ready.insert(follower);
    }
  }
  return ordered;
}

bool GraphCopy::add(CUgraphNode node, CUcontext context, uint32_t context_id) {
  CUgraphNodeType type{};
  WARPGLASS_DRIVER_CALL(api_, cuGraphNodeGetType, node, &type);
  if (type == CU_GRAPH_NODE_TYPE_KERNEL) return add_kernel(node, context, context_id);
  if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    CUDA_MEMCPY3D copy{};  // NOLINT(bugprone-invalid-enum-default-initialization)
    WARPGLASS_DRIVER_CALL(api_, cuGraphMemcpyNodeGetParams, node, &copy);
    nodes_.emplace_back(copy);
    return true;
  }
  if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
    CUDA_MEMSET_NODE_PARAMS fill{};
    WARPGLASS_DRIVER_CALL(api_, cuGraphMemsetNodeGetParams, node, &fill);
    nodes_.emplace_back(fill);
  }
  return type == CU_GRAPH_NODE_TYPE_MEMSET || type == CU_GRAPH_NODE_TYPE_EMPTY;
}

bool GraphCopy::add_kernel(CUgraphNode node, CUcontext context, uint32_t context_id) {
  CUDA_KERNEL_NODE_PARAMS given{};
  WARPGLASS_DRIVER_CALL(api_, cuGraphKernelNodeGetParams_v2, node, &given);
  if (given.ctx != nullptr && given.ctx != context) return false;
  Kernel kernel{{.context = context,
                 .context_id = context_id,
                 .config = {given.gridDimX, given.gridDimY, given.gridDimZ, given.blockDimX, given.blockDimY,
                            given.blockDimZ, given.sharedMemBytes},
                 .function = given.func != nullptr ? given.func : reinterpret_cast<CUfunction>(given.kern),
                 .parameters = given.kernelParams,
                 .extra = given.kernelParams == nullptr ? given.extra : nullptr}};
  WARPGLASS_DRIVER_CALL(api_, cuFuncGetName, &kernel.work.symbol, kernel.work.load(api_));
  api_.tracing->cuptiGetGraphNodeId(node, &kernel.node);
  // The attributes that change what a kernel does. Each is a number, or starts with one, that is 0 when it is not set.
  for (const auto id : {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                        CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE}) {
    CUlaunchAttribute attribute{.id = id};
    if (api_.cuGraphKernelNodeGetAttribute(node, id, &attribute.value) != CUDA_SUCCESS) continue;
    if (attribute.value.cooperative != 0) kernel.attributes.push_back(attribute);
  }
  kernel.work.config.attrs = kernel.attributes.data();
  kernel.work.config.numAttrs = static_cast<unsigned>(kernel.attributes.size());
  nodes_.emplace_back(std::move(kernel));
  return true;
}

void GraphCopy::launch(const CUDA_MEMCPY3D& copy, CUstream stream) const {
  WARPGLASS_DRIVER_CALL(api_, cuMemcpy3DAsync_v2, &copy, stream);
}

void GraphCopy::launch(const CUDA_MEMSET_NODE_PARAMS& fill, CUstream stream) const {
  const size_t pitch = fill.height > 1 ? fill.pitch : fill.width * fill.elementSize;
  if (fill.elementSize == 1) {
    WARPGLASS_DRIVER_CALL(api_, cuMemsetD2D8Async, fill.dst, pitch, fill.value, fill.width, fill.height, stream);
  } else if (fill.elementSize == 2) {
    WARPGLASS_DRIVER_CALL(api_, cuMemsetD2D16Async, fill.dst, pitch, fill.value, fill.width, fill.height, stream);
  } else {
    WARPGLASS_DRIVER_CALL(api_, cuMemsetD2D32Async, fill.dst, pitch, fill.value, fill.width, fill.height, stream);
  }
}

}  // namespace warpglass::collect::measure
