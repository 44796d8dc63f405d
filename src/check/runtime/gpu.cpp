#include "check/runtime/gpu.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <chrono>
#include <map>
#include <thread>
#include <utility>

#include "check/device/embedded.h"
#include "check/runtime/allocations.h"
#include "check/runtime/kernels.h"
#include "check/runtime/last_error.h"

namespace warpglass::check::runtime {
namespace {

struct Gpus {
  std::mutex mutex;
  std::map<CUcontext, std::shared_ptr<Gpu>> by_context;  // null where setting up failed
  uint32_t logs = 0;
  pid_t owner = 0;
};

void finish_all() {
  if (immortal<Gpus>().owner != getpid()) return;  // a forked child has no use of CUDA
  for (const std::shared_ptr<Gpu>& gpu : Gpu::all()) {
    const Gpu::Visit visit(*gpu);
    gpu->wait_for_launches();
    inspect_all(*gpu);
  }
  report_last_error();
}

// These leave the context unusable.
bool is_gpu_fault(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

// Calls `end`, which ends the context or may.
template <class End>
CUresult end_context(CUcontext context, bool is_certain, const End& end) {
  const std::shared_ptr<Gpu> gpu = Gpu::find(context);
  if (gpu && is_certain) {
    const Gpu::Visit visit(*gpu);
    gpu->notice_fault(DRIVER(cuCtxSynchronize)());
    inspect_all(*gpu);
  }
  const CUresult result = end();
  unsigned flags = 0;
  int is_active = 0;
  if (gpu && !is_certain && DRIVER(cuDevicePrimaryCtxGetState)(gpu->device, &flags, &is_active) != CUDA_SUCCESS)
    return result;
  if (result == CUDA_SUCCESS && is_active == 0 && (gpu || is_certain)) Gpu::forget(context);
  return result;
}

CUcontext primary_context(CUdevice device) {
  unsigned flags = 0;
  int is_active = 0;
  CUcontext context = nullptr;
  if (tools() != 0 && DRIVER(cuDevicePrimaryCtxGetState)(device, &flags, &is_active) == CUDA_SUCCESS &&
      is_active != 0 && DRIVER(cuDevicePrimaryCtxRetain)(&context, device) == CUDA_SUCCESS)
    DRIVER(cuDevicePrimaryCtxRelease)(device);
  return context;
}

}  // namespace

std::shared_ptr<Gpu> Gpu::current() {
  CUcontext context = nullptr;
  if (tools() == 0 || DRIVER(cuCtxGetCurrent)(&context) != CUDA_SUCCESS || context == nullptr) return nullptr;
  Gpus& gpus = immortal<Gpus>();
  std::unique_lock lock(gpus.mutex);
  if (const auto known = gpus.by_context.find(context); known != gpus.by_context.end()) return known->second;

  const OwnCalls own_calls;
  auto gpu = std::make_shared<Gpu>(context);
  const CUresult result = gpu->set_up();
  if (result == CUDA_ERROR_CONTEXT_IS_DESTROYED || result == CUDA_ERROR_DEINITIALIZED) return nullptr;
  if (result != CUDA_SUCCESS) {
    report_gap(std::string("A CUDA context went unchecked: setting the checks up in it failed with ") +
               name_of(result) + ".");
    return gpus.by_context[context] = nullptr;
  }
  gpus.by_context[context] = gpu;
  if (std::exchange(gpus.owner, getpid()) == 0) std::atexit(finish_all);
  lock.unlock();
  copy_extents_to(*gpu);
  return gpu;
}

std::shared_ptr<Gpu> Gpu::find(CUcontext context) {
  Gpus& gpus = immortal<Gpus>();
  const std::lock_guard lock(gpus.mutex);
  const auto known = gpus.by_context.find(context);
  return known == gpus.by_context.end() ? nullptr : known->second;
}

std::vector<std::shared_ptr<Gpu>> Gpu::all() {
  Gpus& gpus = immortal<Gpus>();
  const std::lock_guard lock(gpus.mutex);
  std::vector<std::shared_ptr<Gpu>> found;
  for (const auto& [context, gpu] : gpus.by_context) {
    if (gpu) found.push_back(gpu);
  }
  return found;
}

void Gpu::forget(CUcontext context) {
  {
    Gpus& gpus = immortal<Gpus>();
    const std::lock_guard lock(gpus.mutex);
    gpus.by_context.erase(context);
  }
  release_allocations_of(context);
  forget_kernels();
}

// The rest has gone with the context.
Gpu::~Gpu() {
  if (log != nullptr) munmap(log, sizeof(Log));
}

Gpu::Visit::~Visit() {
  CUcontext left = nullptr;
  DRIVER(cuCtxPopCurrent)(&left);
}

CUresult Gpu::set_up() {
  CUmodule module = nullptr;
  CUresult result = DRIVER(cuCtxGetDevice)(&device);
  const auto then = [&](const auto& step) {
    if (result == CUDA_SUCCESS) result = step();
  };
  // A driver refuses PTX of a later version than its own, and these kernels use nothing recent.
  std::string ptx(kInspectorPtx);
  for (const auto& [directive, value] : {std::pair{".version ", "7.7"}, std::pair{".target ", "sm_70"}}) {
    const size_t start = ptx.find(std::string("\n") + directive) + 1 + std::strlen(directive);
    ptx.replace(start, ptx.find('\n', start) - start, value);
  }
  then([&] { return DRIVER(cuModuleLoadData)(&module, ptx.c_str()); });
  then([&] { return DRIVER(cuModuleGetFunction)(&inspector_, module, "warpglass_inspect"); });
  then([&] { return DRIVER(cuModuleGetFunction)(&marker_, module, "warpglass_mark"); });
  then([&] { return DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING); });
  then([&] { return DRIVER(cuMemAlloc)(&state, sizeof(Context)); });
  then([&] { return DRIVER(cuMemsetD8Async)(state, 0, sizeof(Context), stream); });
  then([&] { return share_log(); });
  const ToolSet chosen = tools();
  if (result == CUDA_SUCCESS) write(state + offsetof(Context, tools), &chosen, sizeof chosen);
  return result;
}

CUresult Gpu::share_log() {
  constexpr unsigned kCloseOnExec = 1;
  const int file = static_cast<int>(syscall(SYS_memfd_create, "warpglass-check", kCloseOnExec));
  void* mapped = ftruncate(file, sizeof(Log)) != 0
                     ? MAP_FAILED
                     : mmap(nullptr, sizeof(Log), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  CUresult result = CUDA_ERROR_OPERATING_SYSTEM;
  CUdeviceptr on_device = 0;
  if (mapped != MAP_FAILED) {
    log = static_cast<Log*>(mapped);
    result = DRIVER(cuMemHostRegister)(log, sizeof(Log), CU_MEMHOSTREGISTER_DEVICEMAP);
  }
  if (result == CUDA_SUCCESS) result = DRIVER(cuMemHostGetDevicePointer)(&on_device, log, 0);
  if (result == CUDA_SUCCESS) {
    write(state + offsetof(Context, log), &on_device, sizeof on_device);
    log_number_ = immortal<Gpus>().logs++;
    tell(message(Topic::kContext), file);
  }
  close(file);
  return result;
}

void Gpu::write(CUdeviceptr to, const void* from, size_t bytes) const {
  DRIVER(cuMemcpyHtoDAsync)(to, from, bytes, stream);
  DRIVER(cuStreamSynchronize)(stream);
}

void Gpu::fill(CUdeviceptr to, uint8_t value, size_t bytes) const {
  if (bytes == 0) return;
  DRIVER(cuMemsetD8Async)(to, value, bytes, stream);
  DRIVER(cuStreamSynchronize)(stream);
}

void Gpu::mark(CUdeviceptr marks, uint64_t begin, uint64_t end, Rows rows) const {
  std::array<void*, 4> arguments = {&marks, &begin, &end, &rows};
  const auto blocks = static_cast<unsigned>(std::min<uint64_t>((end - begin) / 32 / 256 + 1, 1024));
  DRIVER(cuLaunchKernel)(marker_, blocks, 1, 1, 256, 1, 1, 0, stream, arguments.data(), nullptr);
  DRIVER(cuStreamSynchronize)(stream);
}

void Gpu::inspect(Inspection inspection, CUstream after) const {
  inspection.context = state;
  void* argument = &inspection;
  DRIVER(cuLaunchKernel)(inspector_, std::max(inspection.count, 1U), 1, 1, kCanaryBytes, 1, 1, 0, after, &argument,
                         nullptr);
}

void Gpu::inspect_now(const Inspection& inspection) const {
  inspect(inspection, stream);
  DRIVER(cuStreamSynchronize)(stream);
}

int Gpu::attribute(CUdevice_attribute which) const {
  int value = 0;
  DRIVER(cuDeviceGetAttribute)(&value, which, device);
  return value;
}

void Gpu::allocate_chunks() const {
  // A group must hold all the blocks of one SM. `race` keeps eight bytes for each byte of shared memory.
  const uint32_t chunk_bytes = ((tools() & kRace) != 0 ? 64 : 24) << 10;
  const uint32_t groups = std::min<uint32_t>(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), kMaxGroups);
  CUdeviceptr chunks = 0;
  if (DRIVER(cuMemAlloc)(&chunks, size_t{groups} * kChunksInGroup * chunk_bytes) != CUDA_SUCCESS) {
    report_gap("Shared memory and barriers went unchecked: the GPU had no memory left for the bookkeeping.");
    return;
  }
  write(state + offsetof(Context, chunk_bytes), &chunk_bytes, sizeof chunk_bytes);
  write(state + offsetof(Context, groups), &groups, sizeof groups);
  write(state + offsetof(Context, chunks), &chunks, sizeof chunks);
}

Link Gpu::link() {
  if (tools() != kMemory) std::call_once(has_chunks_, [&] { allocate_chunks(); });
  const uint64_t reserved = attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  const bool is_reserved_first = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= 9;
  const auto [arena, arena_bytes] = arena_range();
  return {arena, arena_bytes, extent_address(0), state, is_reserved_first ? reserved : 0, reserved};
}

bool Gpu::notice_fault(CUresult result) {
  if (!is_gpu_fault(result)) return has_faulted_;
  if (has_faulted_.exchange(true)) return true;
  const uint32_t stack = host_stack();
  tell(message(Topic::kGpuFault) << name_of(result) << log_number_ << stack);
  return true;
}

void Gpu::wait_for_launches() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  const uint64_t launches = log->launches;
  for (uint64_t i = launches - std::min<uint64_t>(launches, kRecentLaunches); i < launches; ++i) {
    while (std::atomic_ref(log->recent[i % kRecentLaunches].faults_after) == 0) {
      const CUresult result = DRIVER(cuStreamQuery)(stream);
      if (notice_fault(result) || (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY)) return;
      if (std::chrono::steady_clock::now() > deadline) return;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
}

CUresult watched_for_faults(CUresult result) {
  CUcontext context = nullptr;
  if (is_gpu_fault(result)) DRIVER(cuCtxGetCurrent)(&context);
  if (const std::shared_ptr<Gpu> gpu = context == nullptr ? nullptr : Gpu::find(context)) gpu->notice_fault(result);
  return result;
}

CUresult watched(const Call& call, CUresult result) {
  // The runtime library tries a call first, and makes a context if that was all it lacked.
  const bool is_routine = result == CUDA_SUCCESS || result == CUDA_ERROR_INVALID_CONTEXT ||
                          result == CUDA_ERROR_NOT_INITIALIZED || result == CUDA_ERROR_DEINITIALIZED ||
                          result == CUDA_ERROR_CONTEXT_IS_DESTROYED;
  if (!is_routine && !is_gpu_fault(result)) {
    const std::string_view name = call.name;
    report(Kind::kFailedCall, std::string(name.substr(0, name.find('_'))) + " returned " + name_of(result));
  }
  return watched_for_faults(result);
}

HOOK(cuCtxDestroy_v2, (CUcontext context), end_context(context, true, [&] { return real(context); }));
HOOK(cuDevicePrimaryCtxReset, (CUdevice device),
     end_context(primary_context(device), true, [&] { return real(device); }));
HOOK(cuDevicePrimaryCtxReset_v2, (CUdevice device),
     end_context(primary_context(device), true, [&] { return real(device); }));
HOOK(cuDevicePrimaryCtxRelease, (CUdevice device),
     end_context(primary_context(device), false, [&] { return real(device); }));
HOOK(cuDevicePrimaryCtxRelease_v2, (CUdevice device),
     end_context(primary_context(device), false, [&] { return real(device); }));

HOOK(cuCtxSynchronize, (), watched_for_faults(real()));
HOOK(cuCtxSynchronize_v2, (CUcontext context), watched_for_faults(real(context)));
HOOKS(cuStreamSynchronize, _ptsz, (CUstream stream), watched_for_faults(real(stream)));
HOOKS(cuStreamQuery, _ptsz, (CUstream stream), watched_for_faults(real(stream)));
HOOK(cuEventSynchronize, (CUevent event), watched_for_faults(real(event)));
HOOK(cuEventQuery, (CUevent event), watched_for_faults(real(event)));

}  // namespace warpglass::check::runtime
