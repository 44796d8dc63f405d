// The events of `--counters` and `--gpu-metrics`.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace warpglass::spool {

// A list of numbers as an event's text, and back.
template <class Number>
std::string_view as_text(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}
template <class Number>
std::vector<Number> from_text(std::string_view text) {
  std::vector<Number> numbers(text.size() / sizeof(Number));
  if (!numbers.empty()) std::memcpy(numbers.data(), text.data(), numbers.size() * sizeof(Number));
  return numbers;
}

// The program is held up by one pass of a measurement, or no longer is. Text: the kernel's mangled name.
struct Holding {
  bool held;
  int64_t usual_ns;  // that the kernel takes; 0 if unknown
};

// The next record of this kernel and call is a measured launch.
struct Chosen {
  uint64_t name;
  uint64_t serial;  // of its measurement
  uint32_t correlation;
  bool first;      // of that measurement's launches
  bool estimated;  // the record's duration is not its own
};

enum class Method : uint8_t { kUnknown, kSingle, kReplay, kSpread };
enum class CacheState : uint8_t { kUnknown, kWarm, kCold, kRestored };

// Text: a double for each of Measuring::counters, NaN where there is none. With no text, no counters were measured.
struct Measured {
  int64_t start;
  int64_t end;
  uint64_t serial;
  uint64_t ordinal;  // among the launches of its class in the process
  double probability;
  double disagreement;
  uint32_t graph;  // if it is of a whole graph; else 0
  uint32_t device;
  uint32_t correlation;
  uint32_t passes;
  Method method;
  CacheState cache;
};

// Text: the indices in Measuring::counters, as uint32_t, of those that the device lacks.
struct CountersMissing {
  uint32_t device;
};

// A launch of a graph is carried out as plain launches of its nodes. One for each kernel node, in order.
struct NodeUnrolled {
  uint64_t name;
  uint64_t node;
  uint32_t graph;
  uint32_t correlation;
};

// One sample of the whole device. Values are NaN where the device lacks them.
struct GpuMetrics {
  enum Index : size_t {
    kSmActive,  // percentages
    kTensorActive,
    kDramRead,  // bytes
    kDramWrite,
    kPcieRead,
    kPcieWrite,
    kNvlinkReceive,
    kNvlinkSend,
    kCount
  };
  int64_t start;
  int64_t end;
  std::array<double, kCount> values;
  uint32_t device;
};

}  // namespace warpglass::spool
