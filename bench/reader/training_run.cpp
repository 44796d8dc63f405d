#include "training_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "report/derived.h"

namespace warpglass::bench {
namespace {

using namespace report;

constexpr int kKernelClasses = 120;
constexpr int kLayers = 12;
constexpr int kKernelsInLayer = 24;
constexpr int64_t kGpuTickNs = 32;  // the resolution of an H100's timestamps
constexpr int64_t kComputeStream = 7;
constexpr int64_t kCopyStream = 13;
constexpr int64_t kBatchBytes = 4 << 20;

std::string kernel_name(int index) {
  constexpr std::array kOperations = {"CUDAFunctor_add", "MulFunctor", "GeluFunctor", "FillFunctor", "DivFunctor",
                                      "MeanOps",         "SumFunctor", "SqrtFunctor", "LerpFunctor", "WelfordOps"};
  const char* operation = kOperations[index / 3 % kOperations.size()];
  const char* type = index % 60 < 30 ? "float" : "c10::BFloat16";
  if (index % 3 == 0) {
    return fmt::format("sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x{}x64_warpgroupsize1x1x1_kernel",
                       32 + index % 60 / 3 * 16);
  }
  return fmt::format(
      "void at::native::{0}_kernel<4, at::native::{1}<{2}>, std::array<char*, 3ul> >(int, at::native::{1}<{2}>, "
      "std::array<char*, 3ul>)",
      index % 3 == 1 ? "vectorized_elementwise" : "reduce", operation, type);
}

Devices::Row h100(int64_t device, std::string_view uuid) {
  return {.device = device,
          .uuid = uuid,
          .name = "Synthetic H100",
          .host = "synthetic",
          .compute_major = 9,
          .compute_minor = 0,
          .sm_count = 132,
          .memory_bytes = int64_t{80} << 30,
          .warp_size = 32,
          .max_threads_per_sm = 2048,
          .max_blocks_per_sm = 32,
          .max_threads_per_block = 1024,
          .registers_per_sm = 65536,
          .registers_per_block = 65536,
          .shared_bytes_per_sm = 228 << 10,
          .shared_bytes_per_block = 227 << 10,
          .reserved_shared_bytes_per_block = 1024};
}

// One process, with a clock for its thread and one for its compute stream.
class Trainer {
 public:
  Trainer(Writer& writer, int64_t process, int64_t launches, int64_t seed)
      : writer_(writer),
        process_(process),
        launches_left_(launches),
        random_(seed + process),
        next_range_(1 + (process << 32)) {
    for (int index = 0; index < kKernelClasses; ++index) names_.push_back(kernel_name(index));
    for (int index = 0; index < kKernelClasses; ++index) add_class(index);
  }

  bool done() const { return launches_left_ == 0; }
  int64_t events() const { return events_; }
  int64_t now() const { return std::max(cpu_ns_, gpu_ns_); }

  void step() {
    in_range("step", [&] {
      in_range("load_batch", [&] { copy_batch(); });
      in_range("forward", [&] { run_layers(0); });
      in_range("backward", [&] { run_layers(kKernelClasses / 3); });
      in_range("optimizer", [&] { run_kernels(2 * kKernelClasses / 3); });
      synchronize();
    });
  }

  void request(int64_t number) {
    in_range(fmt::format("request {}", number), [&] { cpu_ns_ += 500 + below(5000); });
  }

 private:
  struct LaunchClass {
    Kernels::Row row;
    int64_t typical_ns;
  };
  struct OpenRange {
    int64_t id;
    GpuRanges::Row projected;
  };

  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % static_cast<uint64_t>(limit)); }
  int64_t thread() const { return 1000 + process_; }
  int64_t innermost() const { return open_.empty() ? kNull : open_.back().id; }

  template <class Row>
  void add(const Row& row) {
    writer_.add(row);
    ++events_;
  }

  void add_class(int index) {
    const bool gemm = index % 3 == 0;
    Kernels::Row row{.name = names_[index],
                     .grid_x = 32 + below(4096),
                     .grid_y = 1,
                     .grid_z = 1,
                     .block_x = gemm ? 384 : 128 << below(3),
                     .block_y = 1,
                     .block_z = 1,
                     .registers = gemm ? 168 : 16 + below(48),
                     .shared_bytes = gemm ? 196 << 10 : 0};
    row.dynamic_shared_bytes = row.shared_bytes;
    row.shared_config_bytes = gemm ? 228 << 10 : 32 << 10;
    row.class_ = launch_class(row);
    classes_.push_back({row, gemm ? 8000 + below(40'000) : 1500 + below(6000)});
  }

  template <class Body>
  void in_range(const std::string& name, Body body) {
    const std::string outer = path_;
    Ranges::Row range{.id = next_range_++,
                      .parent = innermost(),
                      .start_ns = cpu_ns_,
                      .name = name,
                      .kind = "nvtx",
                      .process = process_,
                      .thread = thread(),
                      .style = "push_pop",
                      .depth = std::ssize(open_),
                      .unfinished = 0,
                      .range_path = outer};
    open_.push_back({range.id,
                     {.name = name,
                      .range = range.id,
                      .process = process_,
                      .device = process_,
                      .operations = 0,
                      .busy_ns = 0,
                      .range_path = outer}});
    append_to_range_path(path_, name);
    body();
    range.end_ns = cpu_ns_ += 100 + below(200);
    add(range);
    if (open_.back().projected.operations > 0) add(open_.back().projected);
    open_.pop_back();
    path_ = outer;
  }

  // Most calls take about their usual time, and a few take far longer.
  void call(std::string_view name, int64_t typical_ns) {
    const int64_t start = cpu_ns_ + 2000 + below(4000);
    cpu_ns_ = start + typical_ns + below(900) + below(900) + (below(100) == 0 ? below(30'000) : 0);
    add(ApiCalls::Row{.start_ns = start,
                      .end_ns = cpu_ns_,
                      .name = name,
                      .process = process_,
                      .thread = thread(),
                      .correlation = ++correlation_,
                      .api = "runtime",
                      .result = 0,
                      .range = innermost(),
                      .range_path = path_,
                      .nested = 0});
  }

  // Completes the row of the work that the last call launched.
  template <class Row>
  void run_on_gpu(Row row, int64_t stream, int64_t earliest_ns, int64_t typical_ns) {
    row.start_ns = (earliest_ns + 900 + below(300)) / kGpuTickNs * kGpuTickNs;
    row.end_ns = row.start_ns + (typical_ns + below(typical_ns / 16)) / kGpuTickNs * kGpuTickNs;
    row.process = row.device = process_;
    row.context = 1;
    row.stream = stream;
    row.correlation = correlation_;
    row.range = innermost();
    row.range_path = path_;
    add(row);
    if (stream == kComputeStream) gpu_ns_ = row.end_ns;
    for (auto& [id, projected] : open_) {
      projected.start_ns = projected.operations++ == 0 ? row.start_ns : std::min(projected.start_ns, row.start_ns);
      projected.end_ns = std::max(projected.end_ns, row.end_ns);
      projected.busy_ns += row.end_ns - row.start_ns;
    }
  }

  void run_kernels(int first_class) {
    for (int i = 0; i < kKernelsInLayer && !done(); ++i, --launches_left_) {
      const LaunchClass& launched = classes_[(first_class + i) % kKernelClasses];
      call(launched.row.shared_bytes > 0 ? "cuLaunchKernelEx" : "cudaLaunchKernel", 2600);
      run_on_gpu(launched.row, kComputeStream, now(), launched.typical_ns);
    }
  }

  void run_layers(int first_class) {
    for (int layer = 0; layer < kLayers && !done(); ++layer) {
      in_range(fmt::format("layer {}", layer), [&] { run_kernels(first_class + layer % 3 * kKernelsInLayer); });
    }
  }

  void copy_batch() {
    call("cudaMemcpyAsync", 6000);
    run_on_gpu(
        Copies::Row{
            .direction = "HtoD", .bytes = kBatchBytes, .source_memory = "pinned", .destination_memory = "device"},
        kCopyStream, cpu_ns_, 90'000);
    call("cudaMemsetAsync", 3000);
    run_on_gpu(Memsets::Row{.bytes = 4096, .value = 0, .memory = "device"}, kComputeStream, now(), 1100);
  }

  void synchronize() {
    const int64_t start = cpu_ns_;
    call("cudaStreamSynchronize", now() - cpu_ns_);
    add(Syncs::Row{.start_ns = start,
                   .end_ns = cpu_ns_,
                   .kind = "stream",
                   .process = process_,
                   .device = process_,
                   .context = 1,
                   .stream = kComputeStream,
                   .correlation = correlation_});
  }

  Writer& writer_;
  int64_t process_;
  int64_t launches_left_;
  std::mt19937_64 random_;
  int64_t next_range_;
  std::vector<std::string> names_;
  std::vector<LaunchClass> classes_;
  std::vector<OpenRange> open_;
  std::string path_;
  int64_t cpu_ns_ = 0;
  int64_t gpu_ns_ = 0;
  int64_t correlation_ = 0;
  int64_t events_ = 0;
};

}  // namespace

int64_t write_training_run(const RunSize& size, Writer& writer) {
  int64_t events = 0;
  int64_t end_ns = 0;
  for (int64_t process = 0; process < size.processes; ++process) {
    Trainer trainer(writer, process, (size.launches + process) / size.processes, size.seed);
    while (!trainer.done()) trainer.step();
    for (int64_t number = process; number < size.distinct_ranges; number += size.processes) trainer.request(number);
    events += trainer.events();
    end_ns = std::max(end_ns, trainer.now());
    writer.add(h100(process, fmt::format("GPU-synthetic-{}", process)));
    writer.add(Processes::Row{.process = process,
                              .pid = 1000 + process,
                              .rank = process,
                              .host = "synthetic",
                              .command = "make_report",
                              .start_ns = 0,
                              .end_ns = trainer.now(),
                              .ending = "exit"});
    writer.flush();
  }
  const std::string id = fmt::format("synthetic-{}-{}", size.seed, size.launches);
  writer.add(Recordings::Row{.recording = id,
                             .run = id,
                             .host = "synthetic",
                             .command = "make_report",
                             .origin_unix_ns = 0,
                             .start_ns = 0,
                             .end_ns = end_ns,
                             .exit_code = 0,
                             .sources = "cuda,nvtx"});
  return events;
}

}  // namespace warpglass::bench
