// A run of known launches, measured as the schedule says.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "survey/estimator.h"
#include "survey/schedule.h"

namespace warpglass::survey {

struct Launch {
  int kernel;
  double duration_ns;
  double instructions;
  std::optional<double> measured_ns;  // its duration with the counters on
};

constexpr int64_t kPassNs = 18'000'000;
constexpr int64_t kBurstNs = 175'000'000;
constexpr Policy kOnePass{3'000'000'000};

struct Surveyed {
  Tally tally;
  Moments traced;
  Durations durations;
  double truth = 0;
  double added_ns = 0;
  std::vector<double> ordinals, sampled_durations, values, probabilities;

  Estimate estimate() const {
    std::vector<Sample> samples;
    for (size_t i = 0; i < values.size(); ++i)
      samples.push_back({(ordinals[i] + 0.5) / durations.count(), sampled_durations[i], added_ns});
    return Estimator(durations, samples).total(values);
  }
};

struct Simulation {
  Simulation(const std::vector<Launch>& launches, uint64_t seed, const Policy& policy = kOnePass)
      : schedule(policy, seed) {
    int64_t now = 0;
    bool on = false;
    for (const Launch& launch : launches) {
      Surveyed& kernel = kernels[launch.kernel];
      if (schedule.burst_is_idle(now)) {
        schedule.end_burst(now);
        on = false;
      }
      if (const auto probability = schedule.launch(kernel.tally, now)) {
        const int64_t cost = kPassNs + (on ? 0 : kBurstNs);
        bursts += on ? 0 : 1;
        on = true;
        now += cost;
        schedule.spend(cost);
        schedule.settle(kernel.tally, Schedule::Result{launch.duration_ns, launch.instructions, true}, now);
        schedule.set_traced(kernel.tally, kernel.traced);
        kernel.ordinals.push_back(kernel.durations.count());
        kernel.added_ns = launch.measured_ns ? kUsualAddedByCountersNs : 0;
        kernel.sampled_durations.push_back(launch.measured_ns.value_or(launch.duration_ns) - kernel.added_ns);
        kernel.values.push_back(launch.instructions);
        kernel.probabilities.push_back(*probability);
      }
      kernel.traced.add(launch.duration_ns);
      kernel.durations.add(launch.duration_ns);
      kernel.truth += launch.instructions;
      now += static_cast<int64_t>(launch.duration_ns);
    }
  }

  Schedule schedule;
  std::map<int, Surveyed> kernels;
  int bursts = 0;
};

// How the error bar of one kernel's total does over 200 seeds.
struct Calibration {
  explicit Calibration(const std::vector<Launch>& launches) {
    constexpr int kSeeds = 200;
    std::vector<double> widths;
    for (int seed = 0; seed < kSeeds; ++seed) {
      const Surveyed kernel = Simulation(launches, seed).kernels.at(0);
      const Estimate estimate = kernel.estimate();
      const double miss = std::abs(estimate.value - kernel.truth);
      coverage += miss <= estimate.error.value_or(0) ? 1.0 / kSeeds : 0;
      worst_miss = std::max(worst_miss, miss / kernel.truth);
      widths.push_back(2 * estimate.error.value_or(kernel.truth) / kernel.truth);
    }
    std::ranges::sort(widths);
    median_width = widths[kSeeds / 2];
  }

  double coverage = 0;
  double median_width = 0;  // from end to end, over the truth
  double worst_miss = 0;
};

}  // namespace warpglass::survey
