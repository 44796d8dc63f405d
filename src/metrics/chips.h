// What each chip can count. CUPTI knows that without a GPU or a driver, and is loaded at the first question.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "metrics/formula.h"
#include "metrics/names.h"

namespace warpglass::metrics {

// Turing and later, in upper case. Empty if there is no CUPTI of 12.6 or later.
const std::vector<std::string>& known_chips();

struct MetricFacts {
  std::string name;
  std::string type;  // "counter", "ratio" or "throughput"
  std::string unit;  // as CUPTI spells it
  std::string meaning;
  std::string usual_ending;  // what a base name stands for, such as ".sum"
};

// Throws Error where CUPTI refuses.
class ChipMetrics {
 public:
  // `name` may be in any case. Throws Error, with near matches, if it is unknown.
  explicit ChipMetrics(const std::string& name);
  ~ChipMetrics();

  const std::string& name() const;
  std::vector<std::string> base_names() const;
  // Nothing if the chip lacks that base name.
  std::optional<MetricFacts> facts(const std::string& base) const;
  std::vector<std::string> endings(const std::string& base) const;
  // Whether it has this metric, ending included.
  bool has(const std::string& metric) const;
  // For those of the metrics that it has; 0 if it has none.
  size_t passes(std::span<const std::string> metrics) const;

 private:
  struct Host;
  std::unique_ptr<Host> host_;
};

// Whether the chip has the counters that the formula needs.
inline bool can_measure(const ChipMetrics& chip, const Formula& formula) {
  const Value value = formula.evaluate([&](const std::string& metric) {
    return is_computed(metric) || chip.has(metric) ? Value::of(1) : Value::missing(Value::State::kUnavailable);
  });
  return value.state != Value::State::kUnavailable;
}

// The chip of a GPU of this machine, by CUDA's number for it. Throws Error.
std::string chip_of_device(int64_t ordinal);

}  // namespace warpglass::metrics
