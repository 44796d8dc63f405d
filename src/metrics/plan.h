// Which counters `record` must collect for what the user asked.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::metrics {

// `sections` and `metrics` may hold lists with commas. A request for nothing is one for the basic set.
struct Request {
  std::string set;                    // "", "basic", "sol" or "full"
  std::vector<std::string> sections;  // names or patterns
  std::vector<std::string> metrics;
  std::vector<std::string> section_files;  // their sections are always collected
};

struct Counter {
  std::string name;
  std::string unit;
  bool additive = false;  // adds up over launches: .sum counters and the duration
};

// One entry of --metrics.
struct Named {
  using Values = std::function<std::optional<double>(std::string_view counter)>;

  std::string name;  // with its ending, also if the user gave none
  std::string unit;
  bool additive = false;
  std::string formula;      // for nvprof's names, else empty
  std::string unavailable;  // the reason, or empty
  // Nothing if a counter that it needs has no value, or if it divides by zero.
  std::function<std::optional<double>(const Values&)> evaluate;
};

struct Plan {
  // For all chips together: each lacks some. The basic ones come first, and fit one pass on every chip.
  std::vector<Counter> counters;
  size_t basic_counters = 0;  // none if only metrics were asked for
  std::vector<Named> named;
};

// Throws Error, with near matches, for an unknown set, section or metric. It loads CUPTI only to check names that the
// user gave; without CUPTI it accepts any that are well formed.
Plan plan_for(const Request& request);

}  // namespace warpglass::metrics
