// Each launch is logged, and followed by an inspection: so a fault is pinned to its launch, and nothing waits.
#include <algorithm>
#include <map>

#include "check/runtime/allocations.h"
#include "check/runtime/kernels.h"

namespace warpglass::check::runtime {
namespace {

// A kernel with its arguments, or all those of a graph.
struct Work {
  std::vector<uint32_t> kernels;
  std::vector<uint64_t> pointers;
  std::vector<uint64_t> written_unseen;

  void add(Gpu& gpu, CUfunction function, void** arguments, void** extra) {
    const std::shared_ptr<const Kernel> kernel = kernel_of(gpu, function);
    kernels.push_back(kernel->id);
    kernel->add_pointers(arguments, extra, pointers);
    if ((tools() & kInit) != 0 && !kernel->shows_its_writes) kernel->add_pointers(arguments, extra, written_unseen);
  }
};

struct Graphs {
  std::mutex mutex;
  std::map<CUgraphExec, std::shared_ptr<const Work>> works;
};

std::atomic<uint64_t> launches = 0;

template <class Start>
CUresult run(const Call& call, Gpu& gpu, const Work& work, uint32_t id, CUstream stream, const Start& start) {
  mark_all_written(work.written_unseen);
  if (is_capturing(stream)) return watched(call, start());
  release_what_is_done();
  const CUresult result = start();
  if (result != CUDA_SUCCESS) return watched(call, result);

  const Launch launch{++launches, reinterpret_cast<uint64_t>(stream), id, host_stack()};
  const auto place = static_cast<uint32_t>(std::atomic_ref(gpu.log->launches)++ % kRecentLaunches);
  gpu.log->recent[place] = launch;
  for (const uint32_t kernel : work.kernels) ++std::atomic_ref(gpu.log->kernel_launches[kernel]);
  inspect_after(gpu, stream, {.launch = launch.number, .culprit = uint64_t{id} << 32 | launch.stack, .place = place},
                work.pointers);
  return result;
}

template <class Start>
CUresult launch(const Call& call, CUfunction function, CUstream stream, void** arguments, void** extra,
                const Start& start) {
  const std::shared_ptr<Gpu> gpu = function == nullptr ? nullptr : Gpu::current();
  if (!gpu) return start();
  Work work;
  work.add(*gpu, function, arguments, extra);
  return run(call, *gpu, work, work.kernels[0], call.stream(stream), start);
}

void add_nodes(Gpu& gpu, CUgraph graph, Work& work) {
  size_t count = 0;
  DRIVER(cuGraphGetNodes)(graph, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  if (count == 0 || DRIVER(cuGraphGetNodes)(graph, nodes.data(), &count) != CUDA_SUCCESS) return;
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    DRIVER(cuGraphNodeGetType)(node, &type);
    CUgraph child = nullptr;
    CUDA_KERNEL_NODE_PARAMS kernel{};
    CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE, .dstMemoryType = CU_MEMORYTYPE_DEVICE};
    if (type == CU_GRAPH_NODE_TYPE_GRAPH && DRIVER(cuGraphChildGraphNodeGetGraph)(node, &child) == CUDA_SUCCESS) {
      add_nodes(gpu, child, work);
    } else if (type == CU_GRAPH_NODE_TYPE_KERNEL && DRIVER(cuGraphKernelNodeGetParams)(node, &kernel) == CUDA_SUCCESS) {
      work.add(gpu, kernel.func != nullptr ? kernel.func : reinterpret_cast<CUfunction>(kernel.kern),
               kernel.kernelParams, kernel.extra);
    } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY && DRIVER(cuGraphMemcpyNodeGetParams)(node, &copy) == CUDA_SUCCESS) {
      mark_written(copy.dstDevice + copy.dstXInBytes, copy.Height * copy.Depth > 1 ? ~uint64_t{0} : copy.WidthInBytes);
    } else if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
      report_gap(
          "Kernels in the conditional nodes of graphs are not listed, and are checked only if they were captured.");
    } else if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
      report_gap("Memory that a graph allocates has no guards and no known bounds.");
    }
  }
}

CUresult instantiated(CUresult result, const CUgraphExec* executable, CUgraph graph) {
  const std::shared_ptr<Gpu> gpu = result == CUDA_SUCCESS ? Gpu::current() : nullptr;
  if (!gpu) return result;
  const auto work = std::make_shared<Work>();
  add_nodes(*gpu, graph, *work);
  std::ranges::sort(work->pointers);
  work->pointers.erase(std::ranges::unique(work->pointers).begin(), work->pointers.end());
  const std::lock_guard lock(immortal<Graphs>().mutex);
  immortal<Graphs>().works[*executable] = work;
  return result;
}

template <class Start>
CUresult launch_graph(const Call& call, CUgraphExec executable, CUstream stream, const Start& start) {
  const std::shared_ptr<Gpu> gpu = Gpu::current();
  if (!gpu) return start();
  std::unique_lock lock(immortal<Graphs>().mutex);
  const std::shared_ptr<const Work> work = immortal<Graphs>().works[executable];
  lock.unlock();
  static const Work& none = *new Work();
  return run(call, *gpu, work ? *work : none, kGraphKernel, call.stream(stream), start);
}

CUresult destroyed(CUgraphExec executable, CUresult result) {
  const std::lock_guard lock(immortal<Graphs>().mutex);
  immortal<Graphs>().works.erase(executable);
  return result;
}

}  // namespace

HOOKS(cuLaunchKernel, _ptsz,
      (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y, unsigned z,
       unsigned shared, CUstream stream, void** arguments, void** extra),
      launch(call, function, stream, arguments, extra,
             [&] { return real(function, grid_x, grid_y, grid_z, x, y, z, shared, stream, arguments, extra); }));
HOOKS(cuLaunchCooperativeKernel, _ptsz,
      (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y, unsigned z,
       unsigned shared, CUstream stream, void** arguments),
      launch(call, function, stream, arguments, nullptr,
             [&] { return real(function, grid_x, grid_y, grid_z, x, y, z, shared, stream, arguments); }));
HOOKS(cuLaunchKernelEx, _ptsz, (const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra),
      launch(call, function, config == nullptr ? nullptr : config->hStream, arguments, extra,
             [&] { return real(config, function, arguments, extra); }));

HOOK(cuGraphInstantiateWithFlags, (CUgraphExec * executable, CUgraph graph, unsigned long long flags),
     instantiated(real(executable, graph, flags), executable, graph));
HOOK(cuGraphInstantiate_v2, (CUgraphExec * executable, CUgraph graph, CUgraphNode* node, char* log, size_t size),
     instantiated(real(executable, graph, node, log, size), executable, graph));
HOOKS(cuGraphInstantiateWithParams, _ptsz, (CUgraphExec * executable, CUgraph graph, void* parameters),
      instantiated(real(executable, graph, parameters), executable, graph));
HOOK(cuGraphExecUpdate_v2, (CUgraphExec executable, CUgraph graph, void* outcome),
     instantiated(real(executable, graph, outcome), &executable, graph));
HOOK(cuGraphExecDestroy, (CUgraphExec executable), destroyed(executable, real(executable)));
HOOKS(cuGraphLaunch, _ptsz, (CUgraphExec executable, CUstream stream),
      launch_graph(call, executable, stream, [&] { return real(executable, stream); }));

}  // namespace warpglass::check::runtime
