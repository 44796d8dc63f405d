// What can be told of a metric from its name alone, such as "dram__bytes_read.sum.per_second".
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::metrics {

constexpr std::string_view kDuration = "gpu__time_duration.sum";
constexpr std::string_view kClock = "sm__cycles_elapsed.avg.per_second";
constexpr std::string_view kInstructions = "smsp__inst_executed.sum";

// "dram__bytes_read": all before the ending.
std::string_view base_name(std::string_view metric);

// UNIT__QUANTITY, with or without an ending.
bool looks_like_metric(std::string_view name);

// The launch__ and device__ metrics and a few more are worked out from the timeline, and are no counters of CUPTI's.
bool is_computed(std::string_view metric);

bool is_additive(std::string_view metric);

// Such as "byte", "ns", "%" or "inst/cycle"; empty for a plain number.
std::string unit_of(std::string_view metric);

// The few `candidates` that the user may have meant, best first.
std::vector<std::string> near_matches(std::string_view name, std::span<const std::string> candidates);

// "; did you mean a, b or c?", or `otherwise` after "; " if there are no matches.
std::string suggestion(std::span<const std::string> matches, std::string_view otherwise);

}  // namespace warpglass::metrics
