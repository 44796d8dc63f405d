#include "collect/cuda/graph_nodes.h"

#include <memory>
#include <unordered_map>
#include <utility>

#include "collect/cpu/launch_stacks.h"
#include "collect/lane.h"

namespace warpglass::collect::cuda {
namespace {

using ClonedNodes = std::unordered_map<CUgraphNode, uint64_t>;
constinit thread_local ClonedNodes* instantiating = nullptr;

}  // namespace

// Instantiation moves the nodes of child graphs into their parent, under new ids and with no callback. So the nodes
// that it cloned are asked for their ids again at its end.
void on_instantiation(const Cupti& cupti, bool entering) {
  const std::unique_ptr<ClonedNodes> cloned(std::exchange(instantiating, entering ? new ClonedNodes : nullptr));
  if (entering || !cloned) return;
  for (const auto& [handle, old_id] : *cloned) {
    uint64_t node = 0;
    if (cupti.cuptiGetGraphNodeId(handle, &node) != CUPTI_SUCCESS || node == old_id) continue;
    emit(spool::NodeCloned{node, old_id});
    emit(spool::NodeDestroyed{old_id});
  }
}

void on_graph_node(const Cupti& cupti, CUpti_CallbackId id, const CUpti_GraphData& graph) {
  uint64_t node = 0;
  uint64_t original = 0;
  if (cupti.cuptiGetGraphNodeId(graph.node, &node) != CUPTI_SUCCESS) return;
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) {
    emit(spool::NodeCreated{node, cpu::launch_stack()});
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING) {
    if (instantiating != nullptr) instantiating->erase(graph.node);
    emit(spool::NodeDestroyed{node});
  } else if (cupti.cuptiGetGraphNodeId(graph.originalNode, &original) == CUPTI_SUCCESS) {
    if (instantiating != nullptr) (*instantiating)[graph.node] = node;
    emit(spool::NodeCloned{node, original});
  }
}

}  // namespace warpglass::collect::cuda
