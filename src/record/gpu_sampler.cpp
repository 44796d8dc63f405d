#include "record/gpu_sampler.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "base/shared_library.h"
#include "spool/clock.h"

namespace warpglass::record {
namespace {

using report::GpuSamples;
using report::kNull;

// The few NVML functions that we use, declared here since CUDA installations often lack nvml.h. Each returns 0 for
// success.
class Nvml {
 public:
  using Device = void*;
  // A MIG instance has memory of its own, and its GPU's sensors.
  struct Handles {
    Device sensors = nullptr;
    Device memory = nullptr;
  };
  struct Sample {
    std::optional<GpuSamples::Row> row;  // none if nothing could be read
    std::string no_reasons;              // why it is not known whether the GPU is throttled
  };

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
    library.bind(memory_, "nvmlDeviceGetMemoryInfo_v2");
    library.bind(old_memory_, "nvmlDeviceGetMemoryInfo");
    library.bind(error_text_, "nvmlErrorString");
    if (!library.bind(reasons_, "nvmlDeviceGetCurrentClocksEventReasons")) {
      library.bind(reasons_, "nvmlDeviceGetCurrentClocksThrottleReasons");
    }
    const int result = initialise();
    return result == 0 ? "" : describe(result);
  }

  // CUDA gives an instance's own UUID, and its GPU's bus address.
  Handles find(const DeviceRegistry::Used& used) const {
    const auto ask = [](auto* function, const std::string& key) {
      Device device = nullptr;
      return function(key.c_str(), &device) == 0 ? device : nullptr;
    };
    if (Device gpu = ask(by_uuid_, used.uuid)) return {gpu, gpu};
    Device instance = ask(by_uuid_, "MIG" + used.uuid.substr(used.uuid.find('-')));
    Device gpu = ask(by_bus_, used.pci_bus_id);
    return {gpu != nullptr ? gpu : instance, instance != nullptr ? instance : gpu};
  }

  Sample sample(const Handles& device, int64_t number) const {
    constexpr int kSmClock = 1;
    constexpr int kMemoryClock = 2;
    constexpr int kDieSensor = 0;
    constexpr int kFunctionNotFound = 13;
    const auto read = [&](auto* function, auto... selector) {
      unsigned value = 0;
      return function != nullptr && function(device.sensors, selector..., &value) == 0 ? int64_t{value} : kNull;
    };
    GpuSamples::Row row{spool::now(),           number,
                        read(clock_, kSmClock), read(clock_, kMemoryClock),
                        read(power_),           read(temperature_, kDieSensor)};
    row.memory_used_bytes = memory_used(device.memory);
    uint64_t reasons = 0;
    const int result = reasons_ == nullptr ? kFunctionNotFound : reasons_(device.sensors, &reasons);
    if (result == 0) {
      row.throttle = throttle_text(reasons);
      return {row};
    }
    const std::array readings = {row.sm_clock_mhz, row.memory_clock_mhz, row.power_mw, row.temperature_c,
                                 row.memory_used_bytes};
    const bool empty = std::ranges::count(readings, kNull) == std::ssize(readings);
    return {empty ? std::nullopt : std::optional(row), describe(result)};
  }

 private:
  struct Memory {
    unsigned version = 2U << 24 | sizeof(Memory);
    uint64_t total, reserved, free, used;
  };
  // Its `used` includes what the driver has reserved.
  struct OldMemory {
    uint64_t total, free, used;
  };

  int64_t memory_used(Device device) const {
    if (Memory memory{}; memory_ != nullptr && memory_(device, &memory) == 0) return static_cast<int64_t>(memory.used);
    OldMemory memory{};
    return old_memory_ != nullptr && old_memory_(device, &memory) == 0 ? static_cast<int64_t>(memory.used) : kNull;
  }

  std::string describe(int result) const {
    const char* text = error_text_ == nullptr ? nullptr : error_text_(result);
    return text == nullptr ? fmt::format("error {}", result) : text;
  }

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
  int (*old_memory_)(Device, OldMemory*) = nullptr;
  const char* (*error_text_)(int) = nullptr;
};

}  // namespace

struct GpuSampler::Shared {
  int64_t interval_ns = 0;
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<DeviceRegistry::Used> devices;
  std::vector<GpuSamples::Row> samples;
  std::string problem;
  std::string no_reasons;
  bool wanted = false;
  bool stopping = false;

  void run() {
    Nvml nvml;
    const std::string failure = nvml.start();
    std::vector<Nvml::Handles> handles;
    std::unique_lock lock(mutex);
    problem = failure;
    while (failure.empty()) {
      changed.wait(lock, [&] { return wanted || stopping; });
      if (stopping) return;
      const std::vector<DeviceRegistry::Used> current = devices;
      lock.unlock();
      std::vector<Nvml::Sample> taken;
      for (size_t i = 0; i < current.size(); ++i) {
        if (i == handles.size()) handles.push_back(nvml.find(current[i]));
        if (handles[i].sensors != nullptr) taken.push_back(nvml.sample(handles[i], current[i].device));
      }
      lock.lock();
      for (const Nvml::Sample& sample : taken) {
        if (sample.row) samples.push_back(*sample.row);
        if (!sample.no_reasons.empty()) (sample.row ? no_reasons : problem) = sample.no_reasons;
      }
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
        kNull,
        {"no_nvml", fmt::format("clocks, power and temperature were not recorded: NVML failed ({})", problem), false});
  }
  if (const std::string why = std::exchange(shared_->no_reasons, {}); !why.empty()) {
    router.note(kNull, {"no_throttle_reasons",
                        fmt::format("whether a GPU was throttled is not known: NVML failed ({})", why), false});
  }
  const bool wanted = !router.windows().empty();
  if (std::exchange(shared_->wanted, wanted) != wanted) shared_->changed.notify_one();
}

}  // namespace warpglass::record
