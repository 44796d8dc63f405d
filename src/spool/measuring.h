// What `record` asks a process to measure, beyond tracing: counters, instruction counts and sampled GPU metrics.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace warpglass::spool {

constexpr const char* kMeasuringVariable = "WARPGLASS_MEASURING";
constexpr int64_t kUnset = -1;

// Every list of counters holds these two.
constexpr std::string_view kDurationCounter = "gpu__time_duration.sum";
constexpr std::string_view kInstructionCounter = "smsp__inst_executed.sum";

enum class CacheControl : int64_t { kNone, kCold, kWarm };
enum class ReplayRule : int64_t { kWhereSafe, kAlways, kNever };

struct Measuring {
  std::vector<std::string> counters;
  int64_t basic_counters = 0;           // so many of the first are the basic set, or none are
  int64_t gpu_metrics_interval_ns = 0;  // 0 for none

  // Which launches may be measured. The patterns are POSIX extended ones.
  std::vector<std::string> kernels, excluded_kernels;
  std::vector<std::string> devices;  // ordinals
  std::string range;
  int64_t skip = 0;
  int64_t count = kUnset;
  int64_t nth = kUnset;
  bool every_launch = false;

  int64_t budget_ns = kUnset;
  int64_t watchdog_ns = 20'000'000'000;  // 0 for none
  CacheControl cache = CacheControl::kNone;
  ReplayRule replay = ReplayRule::kWhereSafe;
  bool report_for_each_window = true;

  // All launches that are selected are measured, and not a sample of them.
  bool exact() const { return every_launch || count != kUnset || nth != kUnset; }

  template <class Self, class Visit>
  static void for_each_field(Self& self, Visit visit) {
    [&](auto&... fields) { (visit(fields), ...); }(
        self.counters, self.basic_counters, self.gpu_metrics_interval_ns, self.kernels, self.excluded_kernels,
        self.devices, self.range, self.skip, self.count, self.nth, self.every_launch, self.budget_ns, self.watchdog_ns,
        self.cache, self.replay, self.report_for_each_window);
  }
};

// A number ends in a space. A text or a list is its length, then its contents.
template <class Field>
void encode_field(const Field& field, std::string& out) {
  if constexpr (std::is_scalar_v<Field>) {
    out += std::to_string(static_cast<int64_t>(field)) + ' ';
  } else {
    encode_field(field.size(), out);
    if constexpr (std::is_same_v<Field, std::string>) {
      out += field;
    } else {
      for (const std::string& item : field) encode_field(item, out);
    }
  }
}

template <class Field>
void decode_field(std::string_view& in, Field& field) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(in.data(), in.data() + in.size(), number);
  if (error != std::errc()) return;
  in.remove_prefix(std::min<size_t>(in.size(), end - in.data() + 1));
  if constexpr (std::is_scalar_v<Field>) {
    field = static_cast<Field>(number);
  } else if constexpr (std::is_same_v<Field, std::string>) {
    field = in.substr(0, number);
    in.remove_prefix(field.size());
  } else {
    field.resize(std::min<size_t>(number, in.size()));
    for (std::string& item : field) decode_field(in, item);
  }
}

inline std::string encode(const Measuring& measuring) {
  std::string out;
  Measuring::for_each_field(measuring, [&](const auto& field) { encode_field(field, out); });
  return out;
}

inline Measuring decode_measuring(std::string_view in) {
  Measuring measuring;
  Measuring::for_each_field(measuring, [&](auto& field) { decode_field(in, field); });
  return measuring;
}

}  // namespace warpglass::spool
