#pragma once

#include <memory>

#include "collect/measure/api.h"
#include "collect/measure/sampler.h"

namespace warpglass::collect::measure {

// Samples a whole device's activity and traffic over time, through CUPTI's PM sampling.
std::unique_ptr<Sampler> make_metrics_sampler(const Api& api, uint32_t device, int64_t interval_ns);

}  // namespace warpglass::collect::measure
