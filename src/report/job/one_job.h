#pragma once

#include <functional>

#include "report/job/jobs.h"

namespace warpglass::report {

// As write_as_one, but only what belongs to the job with that index. Times and the processes' numbers stay as they are.
// Throws Error if its messages cannot be told from another's.
void write_one_job(const Report& report, const Jobs& jobs, int64_t index,
                   const std::function<void(const Frame&)>& write);

}  // namespace warpglass::report
