#include "analysis/kernel/launch_class.h"

#include <algorithm>
#include <cmath>

namespace warpglass::analysis {
namespace {

constexpr std::string_view kGraphPrefix = "graph ";

int64_t extreme(const LaunchClass& group, int64_t Estimate::* field, bool greatest) {
  if (group.metrics.empty()) return 0;
  const auto [least, most] =
      std::ranges::minmax_element(group.metrics, {}, [&](const auto& metric) { return metric.second.*field; });
  return (greatest ? most : least)->second.*field;
}

}  // namespace

void Conditions::add(const report::Measurements::Row& measurement) {
  if (!measurement.method.empty()) methods.emplace(measurement.method);
  if (!measurement.cache.empty()) caches.emplace(measurement.cache);
  most_passes = std::max(most_passes, measurement.passes);
  const double disagreement = report::to_real(measurement.disagreement);
  if (std::isfinite(disagreement)) most_disagreement = std::max(most_disagreement, disagreement);
}

int64_t LaunchClass::most_measured() const { return extreme(*this, &Estimate::measured, true); }
int64_t LaunchClass::least_measured() const { return extreme(*this, &Estimate::measured, false); }
int64_t LaunchClass::launches_estimated() const { return extreme(*this, &Estimate::launches, true); }

std::string graph_name(int64_t graph) { return std::string(kGraphPrefix) + std::to_string(graph); }

bool is_graph_name(std::string_view name) {
  return name.starts_with(kGraphPrefix) &&
         name.find_first_not_of("0123456789", kGraphPrefix.size()) == std::string_view::npos;
}

}  // namespace warpglass::analysis
