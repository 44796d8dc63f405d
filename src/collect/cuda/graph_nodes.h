// Follows graph nodes from their capture to the copies that run, so that a replayed kernel can be given the ranges
// that were open when it was captured.
#pragma once

#include "collect/cuda/libraries.h"

namespace warpglass::collect::cuda {

// For the callbacks of a node that is created, cloned or destroyed.
void on_graph_node(const Cupti& cupti, CUpti_CallbackId id, const CUpti_GraphData& graph);

// On entering and leaving cuGraphInstantiate.
void on_instantiation(const Cupti& cupti, bool entering);

}  // namespace warpglass::collect::cuda
