// A two-stage pipeline marked up with NVTX, which needs no GPU:
//
//   warpglass record -- build/examples/nvtx_pipeline
//
// One thread makes batches of numbers while another sorts and sums them. The summary shows that sorting is the slow
// stage, and how long the loader waits for it.
#include <nvtx3/nvToolsExt.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <iostream>
#include <mutex>
#include <numeric>
#include <optional>
#include <random>
#include <thread>
#include <utility>
#include <vector>

namespace {

constexpr int kBatches = 24;
constexpr size_t kBatchSize = 100'000;

// Covers its own lifetime, on the thread that made it.
class Range {
 public:
  explicit Range(const char* name) { nvtxRangePushA(name); }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() { nvtxRangePop(); }
};

struct Batch {
  std::vector<uint32_t> numbers;
  nvtxRangeId_t in_flight = 0;  // starts on one thread and ends on the other
};

// Holds one batch between the stages.
class Handover {
 public:
  void put(Batch batch) {
    const Range range("wait for room");
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !batch_; });
    batch_ = std::move(batch);
    changed_.notify_one();
  }

  Batch take() {
    const Range range("wait for a batch");
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return batch_.has_value(); });
    changed_.notify_one();
    return *std::exchange(batch_, std::nullopt);
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Batch> batch_;
};

Batch load(int index) {
  const Range range("load");
  Batch batch{std::vector<uint32_t>(kBatchSize), nvtxRangeStartA("batch in flight")};
  std::generate(batch.numbers.begin(), batch.numbers.end(), std::mt19937(index));
  return batch;
}

void sort(Batch& batch) {
  const Range range("sort");
  std::sort(batch.numbers.begin(), batch.numbers.end());
}

uint64_t sum_lower_half(const Batch& batch) {
  const Range range("sum");
  return std::accumulate(batch.numbers.begin(), batch.numbers.begin() + kBatchSize / 2, uint64_t{0});
}

uint64_t process(Batch batch) {
  const Range range("process");
  sort(batch);
  const uint64_t sum = sum_lower_half(batch);
  nvtxRangeEnd(batch.in_flight);
  return sum;
}

}  // namespace

int main() {
  Handover handover;
  std::thread loader([&] {
    nvtxNameOsThreadA(syscall(SYS_gettid), "loader");
    for (int index = 0; index < kBatches; ++index) handover.put(load(index));
    nvtxMarkA("all loaded");
  });

  nvtxNameOsThreadA(getpid(), "worker");
  uint64_t total = 0;
  for (int index = 0; index < kBatches; ++index) total += process(handover.take());
  loader.join();
  std::cout << kBatches << " batches, check=" << total << '\n';
}
