#include "collect/measure/measurer.h"

#include <cmath>

#include "base/units.h"
#include "collect/measure/threads.h"
#include "collect/settings.h"

namespace warpglass::collect::measure {
namespace {

using spool::Problem;
using Purpose = Measurer::Visit::Purpose;

constexpr uint32_t kMostTimesCounted = 8;
constexpr double kCountingSlowdown = 200;  // for a kernel that does little but use shared memory
constexpr double kShareForRecount = 0.05;  // of what is left of the budget
// A change between sampling and measuring costs 0.2 s, so only this many kernels are sure of being sampled.
constexpr int kMostSampledFirstRuns = 8;
// Restoring this much costs as much as a pass.
constexpr size_t kCostlyMemoryBytes = size_t{8} << 30;

}  // namespace

Measurer::Visit::Visit(Measurer& measurer, const Choice& chosen)
    : hold(measurer.instruments_, measurer.gate_, measurer.patience()), choice(chosen) {}

Measurer::Measurer(const Api& api, cuda::Tracer& tracer)
    : api_(api),
      tracer_(tracer),
      wanted_(settings().measuring),
      samples_(settings().has(spool::kSampleSource) || wanted_.gpu_metrics_interval_ns > 0),
      modules_(api, settings().has(spool::kSampleSource)),
      chooser_(api, wanted_, samples_) {
  if (wanted_.counters.empty() && !settings().has(spool::kSampleSource)) chooser_.stop();
}

std::unique_ptr<Measurer::Visit> Measurer::before(const Work& work) {
  const std::optional<Choice> choice = chooser_.choose(work);
  if (!choice) {
    take_turns();
    return nullptr;
  }
  const SignalsBlocked blocked;
  const OwnCalls own;
  const int64_t arrived = spool::now();
  auto visit = std::make_unique<Visit>(*this, *choice);
  if (visit->hold.alone() && active()) {
    const auto site = std::ranges::find(sites_, work.context, &Site::context);
    if (site != sites_.end() && drain(*site, patience())) visit->site = &*site;
  }
  // Until now the GPU had work of the program's.
  visit->began = visit->charged_until = spool::now();
  cuda::CallTracer::leave_out(visit->began - arrived);
  if (visit->site == nullptr) {
    chooser_.settle(*choice->of, std::nullopt);
    chooser_.back_off();
    return nullptr;
  }
  try {
    if (prepare(*visit, work)) {
      visit->launched = spool::now();
      return visit;
    }
  } catch (const chip::Refusal& refusal) {
    give_up(*visit->site, refusal);
  }
  chooser_.settle(*choice->of, std::nullopt);
  release(*visit);
  return nullptr;
}

bool Measurer::worth_counting(const LaunchClass& chosen) {
  if (chosen.times_counted == 0 || wanted_.exact())
    return chooser_.can_afford(kCountingSlowdown * chosen.tally.duration());
  return chosen.times_counted < kMostTimesCounted &&
         static_cast<double>(chosen.counting_ns) < kShareForRecount * static_cast<double>(chooser_.remaining());
}

Measurement::Parts Measurer::parts_for(Visit& visit, const Work& work) {
  const LaunchClass& chosen = *visit.choice.of;
  counting_instructions_ = false;
  Measurement::Parts parts{visit.site->counters(), nullptr};
  if (parts.counters != nullptr) parts.counters->count_all();
  chooser_.set_passes(parts.passes());
  if (settings().has(spool::kSampleSource) && work.graph == nullptr && worth_counting(chosen)) {
    counting_instructions_ = true;
    parts.instructions = visit.site->instructions();
  }
  return parts;
}

// A kernel that is measured runs alone, and blocks its launch. One in the default stream, with no memory that others
// can write, can hardly be waiting for anything that comes after it.
bool Measurer::may_wait_for_others(const Visit& visit, const Work& work) const {
  return !visit.choice.of->seen_alone && (!work.in_default_stream() || hazards_.has_host_memory());
}

void Measurer::learn_from_timeline() {
  tracer_.flush();
  chooser_.learn(tracer_.translator().kernel_times());
}

// Returns whether the launch is to be held.
bool Measurer::prepare(Visit& visit, const Work& work) {
  Site& site = *visit.site;
  LaunchClass& chosen = *visit.choice.of;
  learn_from_timeline();
  if (tracer_.translator().saw_managed_memory()) hazards_.note_host_memory();
  if (current_ && &current_->launch_class() != &chosen) conclude(false);
  if (hazards_.has_peers() && !chosen.seen_alone) return true;

  if (!current_) {
    if (work.graph == nullptr) work.load(api_);
    Measurement::Parts parts = parts_for(visit, work);
    if (parts.passes() == 0) {
      chosen.allowed = false;  // or the program would wait for the GPU again and again, for nothing
      return false;
    }
    const bool cold = parts.counters != nullptr && wanted_.cache == spool::CacheControl::kCold;
    if (cold) tracer_.without_allocations([&] { site.sweep().prepare(); });
    const bool replays = (parts.passes() > 1 || parts.counters == nullptr || may_wait_for_others(visit, work)) &&
                         save_memory(visit, work, parts.passes());
    // A launch that is counted runs many times slower, and the timeline needs some duration for it.
    if (!replays && parts.counters == nullptr && chosen.tally.duration() == 0) return false;
    // Nothing says yet that its class will come again for the other passes.
    if (!replays && parts.counters != nullptr && chosen.tally.launches() == 1 && !wanted_.exact())
      parts.counters->expect_one_pass();
    current_.emplace(tracer_, modules_, site, parts, visit.choice, work, cold);
    if (replays) {
      visit.purpose = Purpose::kReplay;
      if (chosen.tally.launches() == 1 && sampled_first_runs_++ < kMostSampledFirstRuns) site.sample_next_launch();
      current_->claim(work, false);
      return true;
    }
  }
  visit.purpose = Purpose::kPass;
  site.stop_sampling();
  chooser_.keep_burst();
  counting_instructions_ = current_->counts_instructions_next();
  current_->begin_pass(work);
  return true;
}

// Null if there is none.
const char* Measurer::bar_to_replay(const Work& work) {
  if (api_.save_memory == nullptr) return "libcheckpoint.so is not beside CUPTI's library";
  if (hazards_.has_peers()) return "the process shares GPU memory with other processes or devices";
  if (wanted_.replay == spool::ReplayRule::kAlways) return nullptr;
  if (modules_.reaches_outside(work.symbol)) return "they print, or launch other kernels, and would do so again";
  // Restoring memory restores pinned and managed memory too, and would undo what such a thread wrote there meanwhile.
  if (hazards_.has_host_memory() && program_has_other_threads()) {
    return "other threads could write pinned or managed memory meanwhile (if none does, use `--replay always`)";
  }
  return nullptr;
}

// Returns whether the launch will be replayed.
bool Measurer::save_memory(Visit& visit, const Work& work, size_t passes) {
  if (work.graph != nullptr) return false;
  const bool declined = wanted_.replay == spool::ReplayRule::kNever || wanted_.cache == spool::CacheControl::kWarm;
  const char* bar = declined ? "" : bar_to_replay(work);
  size_t free = 0;
  size_t total = 0;
  if (bar == nullptr) {
    api_.cuMemGetInfo_v2(&free, &total);
    const bool costly = total - free > kCostlyMemoryBytes && wanted_.replay != spool::ReplayRule::kAlways;
    if (costly && passes > 1 && chooser_.suits_spreading(*visit.choice.of)) return false;
    try {
      // A copy on the host would be too slow.
      if (free > total - free) visit.memory = std::make_unique<SavedMemory>(api_, work.context);
      if (!visit.memory) bar = "the GPU has no room for a copy of the memory in use";
    } catch (const chip::Refusal&) {
      bar = "CUPTI could not save the GPU's memory";
    }
  }
  chooser_.expect_spreading(bar != nullptr);
  if (bar != nullptr && !declined && passes > 1 && bars_told_.find(bar) == std::string::npos) {
    (bars_told_ += bars_told_.empty() ? "" : "; or ") += bar;
    report_trouble(Problem::kNotReplayed, 0, bars_told_);
  }
  return bar == nullptr;
}

void Measurer::after(std::unique_ptr<Visit> visit, const Work& work, bool launched) {
  const SignalsBlocked blocked;
  const OwnCalls own;
  LaunchClass& chosen = *visit->choice.of;
  try {
    if (visit->purpose == Purpose::kPass && launched) {
      end_own_pass(*visit, work);
    } else if (visit->purpose == Purpose::kPass) {
      drop_measurement(*visit->site);
    } else if (const bool alone = launched && finishes_alone(*visit, work); alone && visit->memory) {
      replay(*visit, work);
    } else if (current_ && visit->memory) {
      current_->finish(false);
      current_.reset();
      visit->site->free_when_idle(std::move(visit->memory));
    }
  } catch (const chip::Refusal& refusal) {
    give_up(*visit->site, refusal);
  }
  if (!current_) {
    chooser_.settle(chosen, std::nullopt);
    chooser_.set_spreading(nullptr);
  }
  visit->memory.reset();
  release(*visit);
}

bool Measurer::finishes_alone(Visit& visit, const Work& work) {
  LaunchClass& chosen = *visit.choice.of;
  const bool doubtful = may_wait_for_others(visit, work) || hazards_.has_peers();
  const int64_t limit = wanted_.watchdog_ns == 0 ? INT64_MAX : doubtful ? patience() : wanted_.watchdog_ns;
  const int64_t waiting = spool::now();
  chosen.seen_alone = visit.site->drain(limit);
  if (chosen.seen_alone) {
    visit.charged_until += spool::now() - waiting;
  } else if (spool::now() - waiting >= limit) {
    chosen.allowed = false;
    report_trouble(Problem::kNeverAlone, 0, work.symbol);
  }
  return chosen.seen_alone;
}

// The launch was not traced, so its record is made here.
void Measurer::end_own_pass(Visit& visit, const Work& work) {
  LaunchClass& chosen = *visit.choice.of;
  const bool first_pass = std::isnan(current_->duration());
  visit.site->drain(INT64_MAX);
  const int64_t end = spool::now();
  const auto send_record = [&] {
    const bool timed = first_pass && current_->duration() > 0;
    double duration = timed ? current_->duration() : chosen.tally.duration();
    if (duration == 0) duration = current_->duration();
    if (!(duration > 0)) duration = static_cast<double>(end - visit.launched);
    const int64_t start = std::max(end - static_cast<int64_t>(duration), visit.began);
    current_->claim(work, !timed);
    const spool::GpuWork traced = work.as_traced(api_, visit.site->device, start, end);
    if (work.graph == nullptr) {
      tracer_.translator().send_untraced(work.as_traced_kernel(api_, traced), work.symbol);
    } else if (!settings().has(spool::kWholeGraphs)) {
      emit(spool::WholeGraph{traced});
    }
    visit.charged_until += end - start;
  };
  try {
    current_->end_pass(work);
  } catch (const chip::Refusal&) {
    send_record();
    throw;
  }
  send_record();
  chosen.seen_alone = true;
  current_->done() ? conclude(false) : chooser_.set_spreading(&chosen);
}

void Measurer::replay(Visit& visit, const Work& work) {
  learn_from_timeline();
  const LaunchClass& chosen = *visit.choice.of;
  visit.site->stop_sampling();
  chooser_.keep_burst();
  // Once begun, a measurement may overrun the budget by a little: half of one is of little use.
  for (bool first = true; !current_->done(); first = false) {
    counting_instructions_ = current_->counts_instructions_next();
    charge(visit);
    if (counting_instructions_ ? !worth_counting(chosen)
                               : !first && !chooser_.can_afford(chosen.tally.duration() - kSecond / 2.0)) {
      break;
    }
    replay_pass(visit, work);
  }
  conclude(true);
}

// Whatever fails, memory must end up as one run of the kernel leaves it.
void Measurer::replay_pass(Visit& visit, const Work& work) {
  const auto vital = [&](auto step) {
    try {
      step();
    } catch (const chip::Refusal& refusal) {
      report_trouble(Problem::kRestoreFailed, 0, api_.tracing->describe(refusal.what(), refusal.result));
      chooser_.stop();
      throw;
    }
  };
  tracer_.pause_kernels(true);
  vital([&] { visit.memory->restore(); });
  try {
    current_->begin_pass(work);
  } catch (const chip::Refusal&) {
    visit.site->close_counters();
    vital([&] { work.launch(api_); });
    visit.site->drain(INT64_MAX);
    throw;
  }
  vital([&] { work.launch(api_); });
  current_->end_pass(work);
}

void Measurer::conclude(bool replayed) {
  Site& site = current_->site();
  chooser_.set_spreading(nullptr);
  api_.cuCtxPushCurrent_v2(site.context);
  try {
    tracer_.pause_kernels(true);  // CUPTI launches a kernel of its own in each pass that is skipped
    chooser_.settle(current_->launch_class(), current_->finish(replayed));
  } catch (const chip::Refusal& refusal) {
    give_up(site, refusal);
  }
  tracer_.pause_kernels(false);
  current_.reset();
  CUcontext popped = nullptr;
  api_.cuCtxPopCurrent_v2(&popped);
}

void Measurer::drop_measurement(Site& site) {
  site.close_counters();
  if (current_) current_->abandon_pass();
  current_.reset();
  chooser_.set_spreading(nullptr);
}

void Measurer::give_up(Site& site, const chip::Refusal& refusal) {
  drop_measurement(site);
  const Problem problem = report_refusal(api_, refusal);
  if (problem == Problem::kCountersBusy || refusal.result == CUPTI_ERROR_OUT_OF_MEMORY) return chooser_.back_off();
  if (problem == Problem::kCountersForbidden) chooser_.stop();
  counting_instructions_ ? site.give_up_instructions() : site.give_up_counters();
  if (!settings().has(spool::kSampleSource) && sites_.size() == 1) chooser_.stop();
}

void Measurer::charge(Visit& visit) {
  const int64_t now = spool::now();
  chooser_.spend(std::max<int64_t>(now - visit.charged_until, 0));
  visit.charged_until = now;
}

void Measurer::release(Visit& visit) {
  charge(visit);
  if (visit.purpose != Purpose::kWatch) chooser_.keep_burst();  // the schedule's clock leaves out only what was charged
  report_delay(spool::Cause::kCounters, visit.began);
  cuda::CallTracer::leave_out(spool::now() - visit.began);
  turn_due_ = turn_is_due();
}

}  // namespace warpglass::collect::measure
