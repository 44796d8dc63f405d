#include "record/gpu_sampler.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/shared_library.h"
#include "spool/clock.h"

namespace warpglass::record {
namespace {

using report::GpuSamples;

// The few NVML functions that we use, declared here since CUDA installations often lack nvml.h. Each returns 0 for
// success.
class Nvml {
 public:
  using Device = void*;

  // Returns why it cannot be used, or nothing.
  std::string start() {
    const SharedLibrary library = SharedLibrary::open("libnvidia-ml.so.1");
    if (!library) return library.error();
    int (*initialise)() = nullptr;
    if (!library.bind(initialise, "nvmlInit_v2") || !library.bind(by_uuid_, "nvmlDeviceGetHandleByUUID") ||
        !library.bind(by_bus_, "nvmlDeviceGetHandleByPciBusId_v2")) {
      return "it is too old";
    }
    library.bind(clock_, "nvmlDeviceGetClockInfo");
    library.bind(power_, "nvmlDeviceGetPowerUsage");
    library.bind(temperature_, "nvmlDeviceGetTemperature");
    library.bind(memory_, "nvmlDeviceGetMemoryInfo");
    if (!library.bind(reasons_, "nvmlDeviceGetCurrentClocksEventReasons")) {
      library.bind(reasons_, "nvmlDeviceGetCurrentClocksThrottleReasons");
    }
    const int result = initialise();
    return result == 0 ? "" : fmt::format("nvmlInit gave error {}", result);
  }

  // A MIG instance has a UUID of its own, and shares its GPU's bus address.
  Device find(const DeviceRegistry::Used& used) const {
    Device device = nullptr;
    return by_uuid_(used.uuid.c_str(), &device) == 0 || by_bus_(used.pci_bus_id.c_str(), &device) == 0 ? device
                                                                                                       : nullptr;
  }

  GpuSamples::Row sample(Device device, int64_t number) const {
    constexpr int kSmClock = 1;
    constexpr int kMemoryClock = 2;
    constexpr int kDieSensor = 0;
    const auto read = [&](auto* function, auto... selector) {
      unsigned value = 0;
      return function != nullptr && function(device, selector..., &value) == 0 ? int64_t{value} : report::kNull;
    };
    GpuSamples::Row row{spool::now(),           number,
                        read(clock_, kSmClock), read(clock_, kMemoryClock),
                        read(power_),           read(temperature_, kDieSensor)};
    if (uint64_t reasons = 0; reasons_ != nullptr && reasons_(device, &reasons) == 0)
      row.throttle = throttle_text(reasons);
    if (Memory memory{}; memory_ != nullptr && memory_(device, &memory) == 0)
      row.memory_used_bytes = static_cast<int64_t>(memory.used);
    return row;
  }

 private:
  struct Memory {
    uint64_t total, free, used;
  };

  // Idleness and the user's own clock settings are left out: they are no throttling.
  static std::string_view throttle_text(uint64_t reasons) {
    constexpr auto kGroups = std::to_array<std::pair<uint64_t, std::string_view>>(
        {{0x4 | 0x80, "power"}, {0x20 | 0x40, "thermal"}, {0x8, "hardware"}, {0x10, "sync_boost"}});
    static auto& texts = *new std::set<std::string>;  // rows point into it, and the thread may outlive `main`
    std::string text;
    for (const auto& [mask, name] : kGroups) {
      if ((reasons & mask) != 0) text += fmt::format("{}{}", text.empty() ? "" : ",", name);
    }
    return text.empty() ? std::string_view() : *texts.insert(text).first;
  }

  int (*by_uuid_)(const char*, Device*) = nullptr;
  int (*by_bus_)(const char*, Device*) = nullptr;
  int (*clock_)(Device, int, unsigned*) = nullptr;
  int (*power_)(Device, unsigned*) = nullptr;
  int (*temperature_)(Device, int, unsigned*) = nullptr;
  int (*reasons_)(Device, uint64_t*) = nullptr;
  int (*memory_)(Device, Memory*) = nullptr;
};

}  // namespace

struct GpuSampler::Shared {
  int64_t interval_ns = 0;
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<DeviceRegistry::Used> devices;
  std::vector<GpuSamples::Row> samples;
  std::string problem;
  bool wanted = false;
  bool stopping = false;

  void run() {
    Nvml nvml;
    const std::string failure = nvml.start();
    std::vector<Nvml::Device> handles;
    std::unique_lock lock(mutex);
    problem = failure;
    while (failure.empty()) {
      changed.wait(lock, [&] { return wanted || stopping; });
      if (stopping) return;
      const std::vector<DeviceRegistry::Used> current = devices;
      lock.unlock();
      std::vector<GpuSamples::Row> taken;
      for (size_t i = 0; i < current.size(); ++i) {
        if (i == handles.size()) handles.push_back(nvml.find(current[i]));
        if (handles[i] != nullptr) taken.push_back(nvml.sample(handles[i], current[i].device));
      }
      lock.lock();
      samples.insert(samples.end(), taken.begin(), taken.end());
      if (taken.size() < current.size()) problem = "it does not know a GPU that CUDA uses";
      changed.wait_for(lock, std::chrono::nanoseconds(interval_ns), [&] { return stopping; });
    }
  }
};

GpuSampler::GpuSampler(int64_t interval_ns) : shared_(std::make_shared<Shared>()) {
  shared_->interval_ns = interval_ns;
}

GpuSampler::~GpuSampler() {
  const std::lock_guard lock(shared_->mutex);
  shared_->stopping = true;
  shared_->changed.notify_one();
}

void GpuSampler::add_device(const DeviceRegistry::Used& device) {
  const std::lock_guard lock(shared_->mutex);
  shared_->devices.push_back(device);
  if (shared_->devices.size() == 1 && shared_->interval_ns > 0)
    std::thread([shared = shared_] { shared->run(); }).detach();
}

void GpuSampler::write_to(Router& router) {
  const std::lock_guard lock(shared_->mutex);
  for (const GpuSamples::Row& row : std::exchange(shared_->samples, {})) {
    const Recording* written = nullptr;
    for (const Window& window : router.windows()) {
      if (!window.overlaps(window.process, row.start_ns, row.start_ns) || window.recording == written) continue;
      window.recording->add(row);
      written = window.recording;
    }
  }
  if (const std::string problem = std::exchange(shared_->problem, {}); !problem.empty()) {
    router.note(
        report::kNull,
        {"no_nvml", fmt::format("clocks, power and temperature were not recorded: NVML failed ({})", problem), false});
  }
  const bool wanted = !router.windows().empty();
  if (std::exchange(shared_->wanted, wanted) != wanted) shared_->changed.notify_one();
}

}  // namespace warpglass::record
