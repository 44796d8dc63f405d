// Uses the driver API alone. Usage: driver_program contexts|mapped_memory|profiler
#include <cuda.h>
#include <cudaProfiler.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#define CHECK(call)                                               \
  do {                                                            \
    if (const CUresult status = (call); status != CUDA_SUCCESS) { \
      std::fprintf(stderr, "%s: error %d\n", #call, status);      \
      std::exit(1);                                               \
    }                                                             \
  } while (0)

namespace {

constexpr const char* kPtx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry from_ptx() { ret; }
)";

CUcontext new_context() {
  CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
  CHECK(cuCtxCreate(&context, nullptr, 0, 0));
#else
  CHECK(cuCtxCreate(&context, 0, 0));
#endif
  return context;
}

void launch(int count) {
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CHECK(cuModuleLoadData(&module, kPtx));
  CHECK(cuModuleGetFunction(&kernel, module, "from_ptx"));
  for (int i = 0; i < count; ++i) CHECK(cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr));
  CHECK(cuCtxSynchronize());
  CHECK(cuModuleUnload(module));
}

// 10 launches in a context that is then destroyed; 20 launches, a fill and a copy in one that is left alive.
void contexts() {
  CUcontext first = new_context();
  launch(10);
  new_context();
  CHECK(cuCtxDestroy(first));
  launch(20);
  CUdeviceptr memory = 0;
  unsigned values[100];
  CHECK(cuMemAlloc(&memory, sizeof values));
  CHECK(cuMemsetD32(memory, 7, 100));
  CHECK(cuMemcpyDtoH(values, memory, sizeof values));
  std::printf("check=%u\n", values[99]);
}

// Creates, maps and releases 64 MiB, as PyTorch's expandable segments do.
void mapped_memory() {
  constexpr size_t kBytes = size_t{64} << 20;
  new_context();
  CUmemAllocationProp properties = {};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory = 0;
  CUdeviceptr address = 0;
  CHECK(cuMemCreate(&memory, kBytes, &properties, 0));
  CHECK(cuMemAddressReserve(&address, kBytes, 0, 0, 0));
  CHECK(cuMemMap(address, kBytes, 0, memory, 0));
  CHECK(cuMemSetAccess(address, kBytes, &access, 1));
  CHECK(cuMemUnmap(address, kBytes));
  CHECK(cuMemRelease(memory));
  CHECK(cuMemAddressFree(address, kBytes));
}

// 20 launches between cuProfilerStart and cuProfilerStop, and others around them.
void profiler() {
  new_context();
  launch(7);
  CHECK(cuProfilerStart());
  launch(20);
  CHECK(cuProfilerStop());
  launch(9);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scenario = argc > 1 ? argv[1] : "";
  CHECK(cuInit(0));
  if (scenario == "contexts") {
    contexts();
  } else if (scenario == "mapped_memory") {
    mapped_memory();
  } else if (scenario == "profiler") {
    profiler();
  } else {
    std::fputs("usage: driver_program contexts|mapped_memory|profiler\n", stderr);
    return 2;
  }
}
