// The stand-in for NVML. Its readings are made up: each is a different number, so that a test can tell them apart.
#include <cstdint>

namespace {

constexpr int kSuccess = 0;
constexpr int kSmClock = 1;
constexpr uint64_t kIdleAndPowerCap = 0x1 | 0x4;

struct Memory {
  uint64_t total, free, used;
};

template <class Value>
int answer(Value* destination, Value value) {
  *destination = value;
  return kSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return kSuccess; }
int nvmlDeviceGetHandleByUUID(const char*, void** device) { return answer<void*>(device, device); }
int nvmlDeviceGetHandleByPciBusId_v2(const char*, void** device) { return answer<void*>(device, device); }
int nvmlDeviceGetClockInfo(void*, int clock, unsigned* mhz) { return answer(mhz, clock == kSmClock ? 1980U : 2619U); }
int nvmlDeviceGetPowerUsage(void*, unsigned* milliwatts) { return answer(milliwatts, 350'000U); }
int nvmlDeviceGetTemperature(void*, int, unsigned* celsius) { return answer(celsius, 55U); }
int nvmlDeviceGetCurrentClocksEventReasons(void*, uint64_t* reasons) { return answer(reasons, kIdleAndPowerCap); }
int nvmlDeviceGetMemoryInfo(void*, Memory* memory) { return answer(memory, {8000, 5000, 3000}); }
}
// NOLINTEND(readability-identifier-naming)
