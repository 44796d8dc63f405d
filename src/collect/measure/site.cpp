#include "collect/measure/site.h"

#include <algorithm>

#include "base/units.h"
#include "collect/gate.h"
#include "collect/guard.h"
#include "collect/lane.h"
#include "collect/settings.h"

namespace warpglass::collect::measure {
namespace {

using spool::Problem;

// A change of sampler costs a fifth of a second.
constexpr int64_t kTurnNs = 2 * kSecond;

}  // namespace

Problem report_refusal(const Api& api, const chip::Refusal& refusal) {
  Problem problem = api.host.has_libraries ? Problem::kCountersFailed : Problem::kNoCounterLibraries;
  if (refusal.result == CUPTI_ERROR_HARDWARE_BUSY) problem = Problem::kCountersBusy;
  if (refusal.result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ||
      refusal.result == CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES) {
    problem = Problem::kCountersForbidden;
  }
  report_trouble(problem, 0, api.tracing->describe(refusal.what(), refusal.result));
  return problem;
}

Site::Site(const Api& api, Modules& modules, const spool::Measuring& wanted, CUcontext handle, uint32_t ordinal)
    : context(handle),
      device(ordinal),
      api_(api),
      modules_(modules),
      wanted_(wanted),
      wants_counters_(!wanted.counters.empty()),
      wants_instructions_(settings().has(spool::kSampleSource)),
      sweep_(api, ordinal) {}

bool Site::drain(int64_t patience_ns) {
  CUresult state = CUDA_SUCCESS;
  const auto finished = [&] { return (state = api_.cuEventQuery(drained_)) != CUDA_ERROR_NOT_READY; };
  if (stuck_ && !finished()) return false;
  if (drained_ == nullptr && api_.cuEventCreate(&drained_, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) return false;
  if (api_.cuCtxRecordEvent(context, drained_) != CUDA_SUCCESS) return false;
  stuck_ = !wait_until(finished, patience_ns) && patience_ns >= kSecond / 10;
  if (state == CUDA_SUCCESS) unused_memory_.reset();
  return state == CUDA_SUCCESS;
}

CounterSession* Site::counters() {
  if (!wants_counters_) return nullptr;
  return counters_ ? &*counters_ : &counters_.emplace(api_, context, device, wanted_);
}

InstructionCounter* Site::instructions() {
  if (!wants_instructions_) return nullptr;
  return instructions_ ? &*instructions_ : &instructions_.emplace(api_, modules_, context, device);
}

void Site::close_counters() {
  if (counters_) counters_->close();
  if (instructions_) instructions_->cancel();
}

bool Site::turn_is_due() const {
  const int64_t now = spool::now();
  if (sampling_since_ && now - *sampling_since_ < kTurnNs) return false;
  const bool first_is_working = sampling_since_ && !samplers_.front().sampler->overflowed();
  return std::any_of(samplers_.begin() + (first_is_working ? 1 : 0), samplers_.end(),
                     [&](const Waiting& waiting) { return waiting.retry_at <= now; });
}

// On the first sampler. One that finds the counters taken tries again later, and any other failure is final.
template <class Step>
void Site::attempt(Step step) {
  Waiting& waiting = samplers_.front();
  try {
    step(*waiting.sampler);
  } catch (const chip::Refusal& refusal) {
    const bool busy = report_refusal(api_, refusal) == Problem::kCountersBusy;
    waiting.retry_at = busy ? spool::now() + (kTurnNs << std::min(waiting.failures++, 6)) : INT64_MAX;
    sampling_since_.reset();
    guarded([&] { waiting.sampler->stop(); });
  }
}

void Site::take_turn() {
  if (!turn_is_due()) return;
  stop_sampling();
  for (size_t tried = 0; tried < samplers_.size() && !sampling_since_; ++tried) {
    std::ranges::rotate(samplers_, samplers_.begin() + 1);
    if (samplers_.front().retry_at > spool::now()) continue;
    attempt([&](Sampler& sampler) {
      sampler.start();
      sampling_since_ = spool::now();
    });
  }
}

void Site::sample_next_launch() {
  const auto follows_kernels = [](const Waiting& waiting) { return waiting.sampler->follows_kernels(); };
  const auto wanted = std::ranges::find_if(samplers_, follows_kernels);
  if (wanted == samplers_.end() || wanted->retry_at > spool::now() || (wanted == samplers_.begin() && sampling_since_))
    return;
  close_counters();
  stop_sampling();
  std::ranges::rotate(samplers_, wanted == samplers_.begin() ? samplers_.end() - 1 : wanted - 1);
  take_turn();
}

void Site::collect_samples() {
  if (sampling_since_) attempt([](Sampler& sampler) { sampler.collect(); });
}

void Site::stop_sampling() {
  if (sampling_since_) attempt([](Sampler& sampler) { sampler.stop(); });
  sampling_since_.reset();
}

}  // namespace warpglass::collect::measure
