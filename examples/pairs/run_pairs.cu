// Faults in how the host drives the GPU. The timeline shows them, with no counters.
#include <dlfcn.h>

#include <deque>
#include <future>
#include <string>

#include "harness.cuh"

__global__ void advance(float* data, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  data[i] = relax(data[i], rounds);
}

__global__ void add(float* data, float amount, int stride = 1) {
  data[(blockIdx.x * blockDim.x + threadIdx.x) * stride] += amount;
}

__global__ void halve(float* data) { data[threadIdx.x] /= 2; }

__global__ void long_branch(float* data, int rounds) { data[threadIdx.x] = relax(data[threadIdx.x], rounds); }

__global__ void short_branch(float* data, int rounds) { data[threadIdx.x] = relax(data[threadIdx.x] + 1, rounds); }

__global__ void join(float* left, const float* right) { left[threadIdx.x] += right[threadIdx.x] / 64; }

namespace {

constexpr int kBlock = 256;
constexpr int kCount = 1 << 22;  // 16 MB of floats

void advance_all(float* data, int rounds, cudaStream_t stream = nullptr) {
  advance<<<kCount / kBlock, kBlock, 0, stream>>>(data, rounds);
}

// Stands for decoding input, or any other work of the CPU's.
float prepare_input(int step, std::chrono::microseconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) {
  }
  return pattern(step);
}

// Fifty tiny kernels a step. The fix launches them as one graph.
Outcome launch_bound(bool fixed) {
  const auto data = device_array(kBlock);
  const Stream stream = new_stream();
  const auto launch_all = [&] {
    for (int i = 0; i < 49; ++i) add<<<1, kBlock, 0, stream.get()>>>(data.get(), 1);
    halve<<<1, kBlock, 0, stream.get()>>>(data.get());
  };
  cudaGraphExec_t graph = nullptr;
  if (fixed) {
    cudaGraph_t captured;
    CHECK(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
    launch_all();
    CHECK(cudaStreamEndCapture(stream.get(), &captured));
    CHECK(cudaGraphInstantiateWithFlags(&graph, captured, 0));
  }
  const double seconds = timed_loop(200, [&](int) {
    if (fixed) {
      CHECK(cudaGraphLaunch(graph, stream.get()));
    } else {
      launch_all();
    }
  });
  return {seconds, checksum(data.get(), kBlock)};
}

// Copy in, compute and copy out, all in one stream. The fix gives each of four buffers its own.
Outcome copy_overlap(bool fixed) {
  const auto host = pinned_array(4 * kCount);
  const auto device = device_array(4 * kCount);
  const Stream streams[] = {new_stream(), new_stream(), new_stream(), new_stream()};
  const double seconds = timed_loop(100, [&](int step) {
    const int at = step % 4 * kCount;
    cudaStream_t stream = streams[fixed ? step % 4 : 0].get();
    CHECK(cudaMemcpyAsync(&device[at], &host[at], kCount * sizeof(float), cudaMemcpyHostToDevice, stream));
    advance_all(&device[at], 1000, stream);
    CHECK(cudaMemcpyAsync(&host[at], &device[at], kCount * sizeof(float), cudaMemcpyDeviceToHost, stream));
  });
  return {seconds, checksum(host.get())};
}

// Uploads from ordinary memory. The fix pins it.
Outcome pageable_copies(bool fixed) {
  const auto pinned = pinned_array(kCount);
  const std::vector<float> pageable(pinned.get(), pinned.get() + kCount);
  const float* host = fixed ? pinned.get() : pageable.data();
  const auto device = device_array(kCount);
  const double seconds = timed_loop(80, [&](int) {
    CHECK(cudaMemcpy(device.get(), host, kCount * sizeof(float), cudaMemcpyHostToDevice));
    advance_all(device.get(), 100);
  });
  return {seconds, checksum(device.get())};
}

// Uploads a table row by row. The fix copies it whole.
Outcome tiny_copies(bool fixed) {
  constexpr int rows = 128;
  constexpr int width = 256;
  const auto host = pinned_array(rows * width);
  const auto device = device_array(kCount);
  const double seconds = timed_loop(60, [&](int) {
    const int piece = fixed ? rows * width : width;
    for (int at = 0; at < rows * width; at += piece)
      CHECK(cudaMemcpyAsync(&device[at], &host[at], piece * sizeof(float), cudaMemcpyHostToDevice));
    advance_all(device.get(), 200);
  });
  return {seconds, checksum(device.get())};
}

// Waits for each step, though nothing is read back. Without that, the next input is prepared while the GPU works.
Outcome needless_sync(bool fixed) {
  const auto data = device_array(kCount);
  const double seconds = timed_loop(200, [&](int step) {
    add<<<kCount / kBlock, kBlock>>>(data.get(), prepare_input(step, std::chrono::microseconds(200)));
    advance_all(data.get(), 600);
    if (!fixed) CHECK(cudaDeviceSynchronize());
  });
  return {seconds, checksum(data.get())};
}

// Allocates and frees its scratch memory in every step. The fix keeps it.
Outcome allocation(bool fixed) {
  const auto data = device_array(kCount);
  float* scratch = nullptr;
  if (fixed) CHECK(cudaMalloc(&scratch, kCount * sizeof(float)));
  const double seconds = timed_loop(150, [&](int) {
    if (!fixed) CHECK(cudaMalloc(&scratch, kCount * sizeof(float)));
    CHECK(cudaMemcpyAsync(scratch, data.get(), kCount * sizeof(float), cudaMemcpyDeviceToDevice));
    advance_all(scratch, 200);
    CHECK(cudaMemcpyAsync(data.get(), scratch, kCount * sizeof(float), cudaMemcpyDeviceToDevice));
    if (!fixed) CHECK(cudaFree(scratch));
  });
  if (fixed) CHECK(cudaFree(scratch));
  return {seconds, checksum(data.get())};
}

// Four streams could share the GPU, but a memset that names no stream comes between them. The fix names it.
Outcome default_stream(bool fixed) {
  const int blocks = std::max(1, sm_count() / 4);
  const int part = blocks * 512;
  const auto data = device_array(4 * part);
  const Stream streams[] = {new_stream(), new_stream(), new_stream(), new_stream()};
  const double seconds = timed_loop(100, [&](int) {
    for (int s = 0; s < 4; ++s) {
      CHECK(cudaMemsetAsync(&data[s * part], 0, sizeof(float), fixed ? streams[s].get() : nullptr));
      advance<<<blocks, 512, 0, streams[s].get()>>>(&data[s * part], 30000);
    }
  });
  return {seconds, checksum(data.get(), 512)};
}

// The thread that launches also prepares the input, which takes longer than the GPU's step. The fix has four workers.
Outcome starved(bool fixed) {
  const auto data = device_array(kCount);
  std::deque<std::future<float>> inputs;
  int ordered = 0;
  const double seconds = timed_loop(60, [&](int) {
    while (inputs.size() < 4) {
      inputs.push_back(std::async(fixed ? std::launch::async : std::launch::deferred, prepare_input, ordered++,
                                  std::chrono::microseconds(2500)));
    }
    add<<<kCount / kBlock, kBlock>>>(data.get(), inputs.front().get());
    inputs.pop_front();
    advance_all(data.get(), 2000);
  });
  return {seconds, checksum(data.get())};
}

// The CPU updates one column of a managed grid between kernels, so every page moves twice. The fix does it on the GPU.
Outcome unified_memory(bool fixed) {
  constexpr int width = 1024;
  float* grid;
  CHECK(cudaMallocManaged(&grid, kCount * sizeof(float)));
  const Array<float> owner(grid, cudaFree);
  for (int i = 0; i < kCount; ++i) grid[i] = pattern(i);
  const double seconds = timed_loop(16, [&](int) {
    advance_all(grid, 1000);
    if (fixed) {
      add<<<kCount / width / kBlock, kBlock>>>(grid, 1, width);
    } else {
      CHECK(cudaDeviceSynchronize());
      for (int i = 0; i < kCount; i += width) grid[i] += 1;
    }
  });
  return {seconds, checksum(grid)};
}

// Opened by name, so that the program links without a driver.
template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name));
  if (function != nullptr && function(arguments...) == 0) return;
  std::fprintf(stderr, "%s failed\n", name);
  std::exit(1);
}

// A kernel that adds `amount`, which is a number or the register that holds its second parameter.
void* compile_adder(const std::string& amount) {
  const std::string ptx = R"(.version 7.0
    .target sm_75
    .address_size 64
    .entry add_generated(.param .u64 data, .param .f32 given) {
      .reg .u64 %address; .reg .u32 %thread; .reg .f32 %value, %given;
      ld.param.u64 %address, [data];
      ld.param.f32 %given, [given];
      mov.u32 %thread, %tid.x;
      mad.wide.u32 %address, %thread, 4, %address;
      ld.f32 %value, [%address];
      add.f32 %value, %value, )" +
                          amount + "; st.f32 [%address], %value; ret; }";
  void* module = nullptr;
  void* function = nullptr;
  call_driver("cuModuleLoadData", &module, ptx.c_str());
  call_driver("cuModuleGetFunction", &function, module, "add_generated");
  return function;
}

// Compiles a kernel anew whenever a constant in it changes. The fix passes the constant as a parameter.
Outcome late_compilation(bool fixed) {
  const auto data = device_array(kCount);
  void* adder = fixed ? compile_adder("%given") : nullptr;
  const double seconds = timed_loop(99, [&](int step) {
    float amount = static_cast<float>(step / 10);
    if (!fixed && step % 10 == 0) adder = compile_adder(std::to_string(amount));
    float* address = data.get();
    void* parameters[] = {&address, &amount};
    call_driver("cuLaunchKernel", adder, 1, 1, 1, kBlock, 1, 1, 0, nullptr, +parameters, nullptr);
    advance_all(data.get(), 200);
  });
  return {seconds, checksum(data.get())};
}

// For --what-if: two branches on two streams, forked and joined by events.
Outcome fork_and_join(int long_rounds, int short_rounds) {
  const auto left = device_array(kBlock);
  const auto right = device_array(kBlock);
  const Stream main = new_stream();
  const Stream side = new_stream();
  const Event forked = new_event();
  const Event finished = new_event();
  const double seconds = timed_loop(100, [&](int) {
    CHECK(cudaEventRecord(forked.get(), main.get()));
    CHECK(cudaStreamWaitEvent(side.get(), forked.get()));
    nvtxRangePushA("side");
    short_branch<<<1, kBlock, 0, side.get()>>>(right.get(), short_rounds);
    nvtxRangePop();
    CHECK(cudaEventRecord(finished.get(), side.get()));
    long_branch<<<1, kBlock, 0, main.get()>>>(left.get(), long_rounds);
    CHECK(cudaStreamWaitEvent(main.get(), finished.get()));
    join<<<1, kBlock, 0, main.get()>>>(left.get(), right.get());
  });
  return {seconds, checksum(left.get(), kBlock)};
}

// These two "fixes" halve the work of one branch, and so change the check value.
Outcome halve_long_branch(bool fixed) { return fork_and_join(fixed ? 100000 : 200000, 140000); }
Outcome halve_short_branch(bool fixed) { return fork_and_join(200000, fixed ? 70000 : 140000); }

}  // namespace

std::vector<Pair> run_pairs() {
  setenv("CUDA_CACHE_DISABLE", "1", 0);  // or only the first run on a machine would compile
  return {{"launch_bound", launch_bound},           {"copy_overlap", copy_overlap},
          {"pageable_copies", pageable_copies},     {"tiny_copies", tiny_copies},
          {"needless_sync", needless_sync},         {"allocation", allocation},
          {"default_stream", default_stream},       {"starved", starved},
          {"unified_memory", unified_memory},       {"late_compilation", late_compilation},
          {"halve_long_branch", halve_long_branch}, {"halve_short_branch", halve_short_branch}};
}
