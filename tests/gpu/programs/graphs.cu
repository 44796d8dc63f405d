// Steps that build and replay one CUDA graph.
#include "steps.h"

__device__ int iterations;

__global__ void count_iteration(cudaGraphConditionalHandle loop, int limit) {
  cudaGraphSetConditional(loop, ++iterations < limit);
}

namespace {

cudaGraph_t graph;
cudaGraphExec_t executable;

cudaStream_t graph_stream() {
  static cudaStream_t stream = nullptr;
  if (stream == nullptr) CHECK(cudaStreamCreate(&stream));
  return stream;
}

void begin_capture() {
  current_stream() = graph_stream();
  CHECK(cudaStreamBeginCapture(graph_stream(), cudaStreamCaptureModeGlobal));
}

void end_capture() {
  CHECK(cudaStreamEndCapture(graph_stream(), &graph));
  current_stream() = nullptr;
}

void replace_by_clone() {
  cudaGraph_t original = graph;
  CHECK(cudaGraphClone(&graph, original));
  CHECK(cudaGraphDestroy(original));
}

void replace_by_parent() {
  cudaGraph_t child = graph;
  cudaGraphNode_t node = nullptr;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
  CHECK(cudaGraphDestroy(child));
}

// Destroys the source graph, as PyTorch does.
void instantiate() {
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphDestroy(graph));
}

void update() {
  cudaGraphExecUpdateResultInfo result;
  CHECK(cudaGraphExecUpdate(executable, graph, &result));
}

void replay_without_waiting(int count) {
  for (int i = 0; i < count; ++i) CHECK(cudaGraphLaunch(executable, graph_stream()));
}

void replay(int count) {
  replay_without_waiting(count);
  CHECK(cudaStreamSynchronize(graph_stream()));
}

// A graph whose one node runs a tick that many times.
void build_while_loop(int limit) {
  CHECK(cudaGraphCreate(&graph, 0));
  cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
  CHECK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
  CHECK(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif
  cudaGraph_t body = loop.conditional.phGraph_out[0];
  CHECK(cudaStreamBeginCaptureToGraph(graph_stream(), body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  launch_tick(graph_stream());
  count_iteration<<<1, 1, 0, graph_stream()>>>(loop.conditional.handle, limit);
  CHECK(cudaStreamEndCapture(graph_stream(), &body));
}

}  // namespace

Steps graph_steps() {
  return {{"begin_capture", begin_capture},
          {"end_capture", end_capture},
          {"clone", replace_by_clone},
          {"nest", replace_by_parent},
          {"instantiate", instantiate},
          {"update", update},
          {"replay", replay},
          {"replay_without_waiting", replay_without_waiting},
          {"while_loop", build_while_loop}};
}
