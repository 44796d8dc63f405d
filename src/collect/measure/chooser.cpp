#include "collect/measure/chooser.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/units.h"
#include "collect/lane.h"
#include "collect/settings.h"

namespace warpglass::collect::measure {
namespace {

constexpr int64_t kForEver = INT64_MAX / 2;

uint64_t new_seed() { return static_cast<uint64_t>(spool::clock_ns(CLOCK_REALTIME)) + getpid(); }

}  // namespace

Chooser::Chooser(const Api& api, const spool::Measuring& wanted, bool takes_turns)
    : api_(api),
      wanted_(wanted),
      takes_turns_(takes_turns),
      selection_(wanted),
      schedule_(policy(), new_seed()),
      next_pause_ns_(kSecond / 2) {}

// By default, enough for some 70 launch classes.
survey::Policy Chooser::policy() const {
  const bool one_pass = passes_ <= 1 && !settings().has(spool::kSampleSource);
  const int64_t usual_ns = (one_pass ? 3500 : passes_ <= 12 ? 8500 : 45'000) * kMillisecond;
  survey::Policy policy{.budget_ns = usual_ns, .growth = 0.01};
  if (passes_ > 1) {
    policy.least_samples = 1;
    policy.most_per_doubling = 1;
    if (wanted_.budget_ns == spool::kUnset) policy.optional_share = 0.45;
  }
  if (wanted_.budget_ns != spool::kUnset) {
    policy.budget_ns = wanted_.budget_ns;
    policy.growth = 0;
    policy.most_per_doubling *= std::max(1.0, static_cast<double>(wanted_.budget_ns) / static_cast<double>(usual_ns));
  } else if (wanted_.exact()) {
    policy.budget_ns = kForEver;
  }
  if (takes_turns_) {
    policy.burst_idle_ns = 50 * kMillisecond;
    if (wanted_.counters.empty()) policy.burst_idle_gpu_ns = 2 * kMillisecond;  // counting instructions starts quickly
    policy.least_pause_ns = 300 * kMillisecond;
  }
  return policy;
}

LaunchClass* Chooser::class_of(const Work& work) {
  const uint64_t key = work.key();
  if (const auto found = classes_.find(key); found != classes_.end()) return &found->second;
  uint32_t device = 0;
  if (classes_.size() >= cuda::kMaxClasses || api_.tracing->cuptiGetDeviceId(work.context, &device) != CUPTI_SUCCESS)
    return nullptr;
  LaunchClass& added = classes_[key];
  added.allowed =
      work.graph != nullptr ? selection_.allows_whole_graph(device) : selection_.allows_kernel(work.symbol, device);
  return &added;
}

std::optional<double> Chooser::draw(LaunchClass& launched, const Work& work, int64_t now) {
  const bool first = launched.tally.launches() == 0;
  std::optional<double> probability;
  if (wanted_.exact()) {
    schedule_.pass_by(launched.tally, 1);
    if (schedule_.remaining(now) > 0) probability = 1;
  } else {
    probability = schedule_.launch(launched.tally, now);
  }
  if (!first && !wanted_.exact()) {
    const size_t launches = expect_spreading_ || work.graph != nullptr ? std::max<size_t>(passes_, 1) : 1;
    const survey::Tally* holder = spreading_ != nullptr ? &spreading_->tally : nullptr;
    if (probability && !schedule_.may_begin(launched.tally, launches, holder)) return std::nullopt;
  } else if (!probability && wanted_.budget_ns != 0 && !std::exchange(told_of_budget_, true)) {
    report_trouble(spool::Problem::kBudgetSpent, 0);
  }
  return probability;
}

std::optional<Choice> Chooser::choose(const Work& work) {
  const int64_t now = spool::now();
  const std::lock_guard lock(mutex_);
  LaunchClass* launched = resume_at_ == kForEver ? nullptr : class_of(work);
  if (launched == nullptr) return std::nullopt;
  const uint64_t ordinal = launched->launches++;
  const uint64_t name = wanted_.nth == spool::kUnset ? 0 : work.graph_id + cuda::kernel_name_id(work.symbol);
  const bool allowed = launched->allowed && now >= resume_at_ && selection_.allows_launch(name);
  if (launched == spreading_) {
    schedule_.pass_by(launched->tally, 1);
    return Choice{launched, ordinal, 1};
  }
  const std::optional<double> probability = allowed ? draw(*launched, work, now) : std::nullopt;
  if (!probability) return std::nullopt;
  return Choice{launched, ordinal, *probability};
}

bool Chooser::pass_by(std::span<const std::pair<uint64_t, uint64_t>> launches) {
  const int64_t now = spool::now();
  const std::lock_guard lock(mutex_);
  if (resume_at_ == kForEver) return true;
  const bool open = now >= resume_at_ && selection_.is_open();
  for (const auto& [key, count] : launches) {
    const auto found = classes_.find(key);
    if (found == classes_.end()) {
      if (open && classes_.size() < cuda::kMaxClasses) return false;
      continue;
    }
    const LaunchClass& launched = found->second;
    if (&launched == spreading_) return false;
    if (open && launched.allowed &&
        (selection_.counts_launches() || schedule_.could_be_due(launched.tally, count, now)))
      return false;
  }
  for (const auto& [key, count] : launches) {
    const auto found = classes_.find(key);
    if (found == classes_.end()) continue;
    found->second.launches += count;
    if (open && found->second.allowed) schedule_.pass_by(found->second.tally, count);
  }
  return true;
}

void Chooser::settle(LaunchClass& chosen, const std::optional<survey::Schedule::Result>& result) {
  const std::lock_guard lock(mutex_);
  schedule_.settle(chosen.tally, result, spool::now());
}

void Chooser::set_spreading(LaunchClass* spreading) {
  const std::lock_guard lock(mutex_);
  spreading_ = spreading;
}

void Chooser::expect_spreading(bool expected) {
  const std::lock_guard lock(mutex_);
  expect_spreading_ = expected;
}

bool Chooser::suits_spreading(const LaunchClass& chosen) {
  const std::lock_guard lock(mutex_);
  return !wanted_.exact() && chosen.tally.agrees() && schedule_.repeats_steadily(chosen.tally);
}

void Chooser::set_passes(size_t passes) {
  const std::lock_guard lock(mutex_);
  passes_ = passes;
  schedule_.set_policy(policy());
}

void Chooser::learn(cuda::KernelTimes& times) {
  const std::lock_guard lock(mutex_);
  times.take_changes([&](uint64_t key, const survey::Moments& durations) {
    if (const auto found = classes_.find(key); found != classes_.end())
      schedule_.set_traced(found->second.tally, durations);
  });
}

void Chooser::spend(int64_t ns) {
  const std::lock_guard lock(mutex_);
  schedule_.spend(ns);
}

int64_t Chooser::remaining() {
  const std::lock_guard lock(mutex_);
  return schedule_.remaining(spool::now());
}

bool Chooser::can_afford(double ns) {
  const std::lock_guard lock(mutex_);
  if (ns < static_cast<double>(schedule_.remaining(spool::now()))) return true;
  if (!std::exchange(told_of_budget_, true)) report_trouble(spool::Problem::kBudgetSpent, 0);
  return false;
}

void Chooser::back_off() {
  const std::lock_guard lock(mutex_);
  if (resume_at_ != kForEver) resume_at_ = spool::now() + next_pause_ns_;
  next_pause_ns_ = std::min(2 * next_pause_ns_, 60 * kSecond);
}

void Chooser::stop() {
  const std::lock_guard lock(mutex_);
  resume_at_ = kForEver;
}

void Chooser::start_again() {
  const std::lock_guard lock(mutex_);
  schedule_ = survey::Schedule(policy(), new_seed());
  for (auto& [key, known] : classes_) known = {.allowed = known.allowed, .seen_alone = known.seen_alone};
}

void Chooser::keep_burst() {
  const std::lock_guard lock(mutex_);
  schedule_.keep_burst(spool::now());
}

void Chooser::end_burst() {
  const std::lock_guard lock(mutex_);
  if (schedule_.in_burst()) schedule_.end_burst(spool::now());
}

Chooser::Burst Chooser::burst() {
  const std::lock_guard lock(mutex_);
  if (!schedule_.in_burst()) return Burst::kOff;
  const bool awaited = spreading_ != nullptr && !schedule_.has_stopped(spreading_->tally);
  return schedule_.burst_is_idle(spool::now(), awaited) ? Burst::kIdle : Burst::kOn;
}

int64_t Chooser::gpu_time() {
  const std::lock_guard lock(mutex_);
  return schedule_.gpu_time();
}

}  // namespace warpglass::collect::measure
