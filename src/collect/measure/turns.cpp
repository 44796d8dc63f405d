// The Measurer between launches: who has the GPU's counters.
#include <algorithm>

#include "base/units.h"
#include "collect/capture.h"
#include "collect/measure/measurer.h"
#include "collect/measure/metrics_sampler.h"
#include "collect/measure/pc_sampler.h"
#include "collect/settings.h"

namespace warpglass::collect::measure {

// For the program's other threads, and for GPU work that may be waiting for something that we hold up.
int64_t Measurer::patience() const { return wanted_.watchdog_ns == 0 ? 5 * kSecond : wanted_.watchdog_ns / 4; }

// A long queue of kernels is no sign of one that waits.
bool Measurer::drain(Site& site, int64_t patience_ns) {
  const int64_t launched = chooser_.gpu_time();
  const int64_t queued = std::clamp<int64_t>(2 * (launched - gpu_time_drained_), 0, 12 * patience_ns);
  if (!site.drain(patience_ns + queued)) return false;
  gpu_time_drained_ = launched;
  return true;
}

// Turning an instrument on or off may wait for the GPU, which must not be for ever.
template <class Step>
void Measurer::at_each_idle_site(int64_t patience_ns, Step step) {
  for (Site& site : sites_) {
    if (api_.cuCtxPushCurrent_v2(site.context) != CUDA_SUCCESS) continue;
    if (drain(site, patience_ns)) step(site);
    CUcontext popped = nullptr;
    api_.cuCtxPopCurrent_v2(&popped);
  }
}

void Measurer::end_burst(int64_t patience_ns) {
  size_t closed = 0;
  at_each_idle_site(patience_ns, [&](Site& site) {
    if (current_ && &current_->site() == &site) conclude(false);
    site.close_counters();
    if (wanted_.cache == spool::CacheControl::kCold) tracer_.without_allocations([&] { site.sweep().release(); });
    ++closed;
  });
  closed == sites_.size() ? chooser_.end_burst() : chooser_.keep_burst();
}

bool Measurer::turn_is_due() {
  return chooser_.burst() == Chooser::Burst::kOff && std::ranges::any_of(sites_, &Site::turn_is_due);
}

void Measurer::take_turns() {
  if (!turn_due_ && chooser_.burst() != Chooser::Burst::kIdle) return;
  turn_due_ = false;
  const SignalsBlocked blocked;
  const OwnCalls own;
  const int64_t arrived = spool::now();
  const Hold hold(instruments_, gate_, patience());
  if (hold.alone() && active() && window_is_open()) {
    at_each_idle_site(patience(), [](Site&) {});
    const int64_t start = spool::now();
    if (chooser_.burst() == Chooser::Burst::kIdle) end_burst(0);
    if (turn_is_due()) at_each_idle_site(0, [](Site& site) { site.take_turn(); });
    report_delay(samples_ ? spool::Cause::kSampling : spool::Cause::kCounters, start);
  } else if (chooser_.burst() == Chooser::Burst::kIdle) {
    chooser_.keep_burst();
  }
  cuda::CallTracer::leave_out(spool::now() - arrived);
}

void Measurer::tend() {
  const OwnCalls own;
  chooser_.learn(tracer_.translator().kernel_times());
  if (const std::unique_lock lock(instruments_, std::try_to_lock); lock) {
    for (Site& site : sites_) site.collect_samples();
    if (turn_is_due()) turn_due_ = true;
  }
  // A program that has stopped launching must not keep the counters from others.
  if (chooser_.burst() != Chooser::Burst::kIdle) return;
  const Hold hold(instruments_, gate_, kMillisecond);
  if (hold.alone() && !hazards_.capturing()) end_burst(kMillisecond);
  if (hold.has_instruments() && turn_is_due()) turn_due_ = true;
}

void Measurer::rest(bool window_opens) {
  constexpr int64_t kPatienceNs = kSecond;
  const SignalsBlocked blocked;
  const OwnCalls own;
  const Hold hold(instruments_, gate_, kPatienceNs);
  if (!hold.has_instruments()) return;
  if (hold.alone() && !hazards_.capturing()) {
    if (chooser_.burst() != Chooser::Burst::kOff) end_burst(kPatienceNs);
    if (samples_) at_each_idle_site(kPatienceNs, [](Site& site) { site.stop_sampling(); });
  }
  for (Site& site : sites_) site.collect_samples();
  if (window_opens && wanted_.report_for_each_window && !current_) chooser_.start_again();
  turn_due_ = samples_;
}

void Measurer::add_context(CUcontext context) {
  uint32_t device = 0;
  if (api_.tracing->cuptiGetDeviceId(context, &device) != CUPTI_SUCCESS) return;
  const std::lock_guard lock(instruments_);
  const bool first_on_device = std::ranges::count(sites_, device, &Site::device) == 0;
  Site& site = sites_.emplace_back(api_, modules_, wanted_, context, device);
  if (!first_on_device || !allows_device(wanted_, device)) return;
  if (wanted_.gpu_metrics_interval_ns > 0)
    site.add_sampler(make_metrics_sampler(api_, device, wanted_.gpu_metrics_interval_ns));
  if (settings().has(spool::kSampleSource)) site.add_sampler(make_pc_sampler(api_, modules_, context, device));
  turn_due_ = samples_;
}

void Measurer::remove_context(CUcontext context) {
  const OwnCalls own;
  const std::lock_guard lock(instruments_);
  const auto site = std::ranges::find(sites_, context, &Site::context);
  if (site == sites_.end()) return;
  if (current_ && &current_->site() == &*site) conclude(false);
  site->close_counters();
  site->stop_sampling();
  sites_.erase(site);
}

}  // namespace warpglass::collect::measure
