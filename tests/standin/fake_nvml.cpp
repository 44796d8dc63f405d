// The stand-in for NVML. Its readings are made up: each is a different number, so that a test can tell them apart.
// README.md has the values of STANDIN_NVML.
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace {

constexpr int kSuccess = 0;
constexpr int kNotSupported = 3;
constexpr int kNoPermission = 4;
constexpr int kNotFound = 6;
constexpr int kDriverNotLoaded = 9;
constexpr int kGpuIsLost = 15;
constexpr int kWrongVersion = 25;
constexpr int kSmClock = 1;
constexpr uint64_t kIdleAndPowerCap = 0x1 | 0x4;

struct Memory {
  uint64_t total, free, used;
};
struct Memory2 {
  unsigned version;
  uint64_t total, reserved, free, used;
};

// Handles.
char gpu = 0;
char instance = 0;

bool plays(std::string_view state) {
  const char* chosen = std::getenv("STANDIN_NVML");
  return chosen != nullptr && chosen == state;
}

template <class Value>
int answer(Value* destination, Value value) {
  *destination = value;
  return kSuccess;
}

// An instance has no sensors of its own.
template <class Value>
int read(void* device, Value* destination, Value value) {
  if (plays("lost")) return kGpuIsLost;
  return device == &instance ? kNotSupported : answer(destination, value);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return plays("unloaded") ? kDriverNotLoaded : kSuccess; }

const char* nvmlErrorString(int result) {
  if (result == kDriverNotLoaded) return "Driver Not Loaded";
  return result == kGpuIsLost ? "GPU is lost" : "Not Supported";
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  if (!std::string_view(uuid).starts_with(plays("mig") ? "MIG-" : "GPU-")) return kNotFound;
  return answer<void*>(device, plays("mig") ? &instance : &gpu);
}
int nvmlDeviceGetHandleByPciBusId_v2(const char*, void** device) { return answer<void*>(device, &gpu); }

int nvmlDeviceGetClockInfo(void* device, int clock, unsigned* mhz) {
  return read(device, mhz, clock == kSmClock ? 1980U : 2619U);
}
int nvmlDeviceGetPowerUsage(void* device, unsigned* milliwatts) { return read(device, milliwatts, 350'000U); }
int nvmlDeviceGetTemperature(void* device, int, unsigned* celsius) { return read(device, celsius, 55U); }
int nvmlDeviceGetCurrentClocksEventReasons(void* device, uint64_t* reasons) {
  return plays("no_reasons") ? kNotSupported : read(device, reasons, kIdleAndPowerCap);
}

// It counts what the driver has reserved as used.
int nvmlDeviceGetMemoryInfo(void* device, Memory* memory) { return read(device, memory, {8000, 4500, 3500}); }

int nvmlDeviceGetMemoryInfo_v2(void* device, Memory2* memory) {
  if (memory->version != (2U << 24 | sizeof(Memory2))) return kWrongVersion;
  if (plays("old_memory")) return kNotSupported;
  if (!plays("mig")) return read(device, memory, {memory->version, 8000, 500, 4500, 3000});
  return device == &instance ? answer(memory, {memory->version, 1000, 0, 600, 400}) : kNoPermission;
}
}
// NOLINTEND(readability-identifier-naming)
