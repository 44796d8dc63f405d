#include "collect/measure/graphs.h"

#include "collect/settings.h"

namespace warpglass::collect::measure {
namespace {

constinit thread_local CUgraphExec own_replacement = nullptr;

}  // namespace

void Graphs::describe(CUgraphExec executable, CUgraph graph, const CUpti_CallbackData& call) {
  const OwnCalls own;
  auto known = std::make_shared<Known>();
  if (graph != nullptr) known->copy = GraphCopy::of(api_, graph, call.context, call.contextUid);
  std::map<uint64_t, uint64_t> launches;
  for (size_t i = 0; known->copy && i < known->copy->nodes().size(); ++i) {
    const auto* kernel = std::get_if<GraphCopy::Kernel>(&known->copy->nodes()[i]);
    if (kernel != nullptr) ++launches[kernel->work.key()];
    if (kernel != nullptr && is_collective(kernel->work.symbol)) measurer_.hazards().note_peers();
  }
  known->launches.assign(launches.begin(), launches.end());
  const std::lock_guard lock(mutex_);
  known_.erase(executable);
  if (known->copy) known_[executable] = std::move(known);
}

void Graphs::on_own_launch(CUgraphExec& executable) {
  if (own_replacement != nullptr) executable = own_replacement;
}

// Nothing promises that the driver heeds a parameter that a callback has changed, so that is tried first: a launch of
// no graph at all succeeds only if it does.
CUgraphExec Graphs::empty_graph(const Work& whole) {
  const auto [entry, is_new] = empty_graphs_.try_emplace(whole.context_id, nullptr);
  if (!is_new) return entry->second;
  const OwnCalls own;
  CUgraph graph = nullptr;
  if (api_.cuGraphCreate(&graph, 0) != CUDA_SUCCESS) return nullptr;
  if (api_.cuGraphInstantiateWithFlags(&own_replacement, graph, 0) == CUDA_SUCCESS &&
      api_.cuGraphLaunch(nullptr, whole.config.hStream) == CUDA_SUCCESS) {
    entry->second = own_replacement;
  }
  own_replacement = nullptr;
  api_.cuGraphDestroy(graph);
  return entry->second;
}

bool Graphs::launch(const Work& whole, CUgraphExec& executable) {
  if (settings().has(spool::kWholeGraphs)) return false;
  std::unique_lock lock(mutex_);
  const auto found = known_.find(executable);
  if (found == known_.end()) return false;
  const std::shared_ptr<const Known> known = found->second;
  // Branches may have to run at the same time as another process's.
  if (known->copy->has_branches() && measurer_.hazards().has_peers()) return false;
  CUgraphExec empty = empty_graph(whole);
  lock.unlock();
  if (empty == nullptr) return false;
  if (measurer_.chooser().pass_by(known->launches)) {
    measurer_.take_turns();
  } else if (unroll(*known->copy, whole)) {
    executable = empty;
  }
  return true;
}

void Graphs::launch_node(const GraphCopy::Kernel& kernel, const Work& whole) {
  Work work = kernel.work;
  work.config.hStream = whole.config.hStream;
  work.correlation = whole.correlation;
  emit(spool::NodeUnrolled{cuda::kernel_name_id(work.symbol), kernel.node, whole.graph_id, whole.correlation});
  std::unique_ptr<Measurer::Visit> visit = measurer_.before(work);
  try {
    work.launch(api_);
  } catch (const chip::Refusal&) {
    if (visit) measurer_.after(std::move(visit), work, false);
    throw;
  }
  if (visit) measurer_.after(std::move(visit), work, true);
}

// Returns whether any of it was launched.
bool Graphs::unroll(const GraphCopy& copy, const Work& whole) {
  const OwnCalls own;
  bool begun = false;
  for (const GraphCopy::Node& node : copy.nodes()) {
    try {
      if (const auto* kernel = std::get_if<GraphCopy::Kernel>(&node)) launch_node(*kernel, whole);
      if (const auto* transfer = std::get_if<CUDA_MEMCPY3D>(&node)) copy.launch(*transfer, whole.config.hStream);
      if (const auto* fill = std::get_if<CUDA_MEMSET_NODE_PARAMS>(&node)) copy.launch(*fill, whole.config.hStream);
      begun = true;
    } catch (const chip::Refusal& refusal) {
      measurer_.chooser().stop();
      report_trouble(begun ? spool::Problem::kRestoreFailed : spool::Problem::kCountersFailed, 0,
                     api_.tracing->describe(refusal.what(), refusal.result) + " for a node of a graph");
      break;
    }
  }
  return begun;
}

}  // namespace warpglass::collect::measure
