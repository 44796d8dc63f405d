#include "analysis/kernel/durations.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "analysis/scan.h"

namespace warpglass::analysis {
namespace {

using report::Kernels;

constexpr int kBins = 48;
constexpr size_t kStretches = 160;
constexpr double kLogarithmicFromRatio = 8;
// GPUs time kernels in steps of 32 ns, give or take one. Bins that held unlike numbers of steps would draw a comb.
constexpr double kTickNs = 32;
constexpr size_t kMostBytesForAMedian = 32 << 10;

void choose_bins(Durations& durations) {
  const auto least = static_cast<double>(durations.moments.min);
  const auto most = static_cast<double>(durations.moments.max);
  const auto tick_below = [](double ns) { return std::floor(ns / kTickNs + 0.5) * kTickNs - kTickNs / 2; };
  durations.logarithmic = least >= kTickNs && most > kLogarithmicFromRatio * least;
  const double first = tick_below(least);
  const double width = kTickNs * std::max(1.0, std::ceil((most - first) / kBins / kTickNs));
  std::vector<double>& edges = durations.edges = {first};
  for (int bin = 1; bin == 1 || (edges.back() <= most && bin <= 2 * kBins); ++bin) {
    const double next =
        durations.logarithmic ? tick_below(first * std::pow(most / first, 1.0 * bin / kBins)) : first + bin * width;
    edges.push_back(std::max(next, edges.back() + kTickNs));
  }
  durations.counts.resize(edges.size() - 1);
}

class Gatherer : public Accumulator {
 public:
  explicit Gatherer(std::span<const LaunchClass> classes) : states_(classes.size()) {
    for (size_t i = 0; i < classes.size(); ++i) by_key_.emplace(Key{classes[i].id, classes[i].name}, &states_[i]);
  }

  std::optional<report::ColumnSet> wants(const report::FrameInfo& info) const override {
    if (info.table != &Kernels::kTable) return std::nullopt;
    return report::columns({Kernels::start_ns, Kernels::end_ns, Kernels::name, Kernels::class_});
  }

  Commit prepare(const report::FrameInfo& /*info*/, std::shared_ptr<const report::Frame> frame) override {
    return [this, found = launches_in(*frame)] {
      for (const auto& [state, launches] : found) binning_ ? bin(launches, *state) : measure(launches, *state);
    };
  }

  bool finish_pass() override {
    if (std::exchange(binning_, true)) return false;
    for (State& state : states_) {
      state.result.moments = state.distribution.moments();
      if (state.result.moments.count == 0) continue;
      state.result.median = state.distribution.take_median();
      choose_bins(state.result);
      state.result.drift.resize(kStretches);
    }
    return true;
  }

  std::vector<Durations> take() {
    std::vector<Durations> all;
    for (State& state : states_) {
      std::erase_if(state.result.drift, [](const Durations::Stretch& stretch) { return stretch.count == 0; });
      all.push_back(std::move(state.result));
    }
    return all;
  }

 private:
  using Key = std::pair<int64_t, std::string_view>;
  struct State {
    Distribution distribution;
    int64_t first_start = INT64_MAX;
    int64_t last_start = INT64_MIN;
    Durations result;
  };
  struct Launches {
    std::vector<int64_t> starts;  // in order
    std::vector<int64_t> durations;
  };

  std::map<State*, Launches> launches_in(const report::Frame& frame) const {
    std::map<State*, Launches> found;
    std::vector<Launches*> by_shape(frame.shape_count);
    for (size_t shape = 0; shape < frame.shape_count; ++shape) {
      const auto known =
          by_key_.find({frame.values[Kernels::class_][shape], frame.text(frame.values[Kernels::name][shape])});
      if (known != by_key_.end()) by_shape[shape] = &found[known->second];
    }
    const report::ColumnView starts = frame.column(Kernels::start_ns);
    const report::ColumnView ends = frame.column(Kernels::end_ns);
    for (size_t row = 0; row < frame.rows; ++row) {
      if (Launches* launches = by_shape[frame.shapes[row]]) {
        launches->starts.push_back(starts[row]);
        launches->durations.push_back(ends[row] - starts[row]);
      }
    }
    std::erase_if(found, [](const auto& entry) { return entry.second.starts.empty(); });
    return found;
  }

  static void measure(const Launches& launches, State& state) {
    state.distribution.add(launches.durations, Moments::of(launches.durations));
    if (state.distribution.is_exact() && state.distribution.memory_bytes() > kMostBytesForAMedian)
      state.distribution.make_histogram();
    state.first_start = std::min(state.first_start, launches.starts.front());
    state.last_start = std::max(state.last_start, launches.starts.back());
  }

  static void bin(const Launches& launches, State& state) {
    Durations& result = state.result;
    if (result.counts.empty()) return;
    const auto first = static_cast<double>(state.first_start);
    const double stretches_per_ns = kStretches / (static_cast<double>(state.last_start) - first + 1);
    for (size_t i = 0; i < launches.starts.size(); ++i) {
      const int64_t start = launches.starts[i];
      const int64_t ns = launches.durations[i];
      const auto above = std::upper_bound(result.edges.begin() + 1, result.edges.end() - 1, static_cast<double>(ns));
      ++result.counts[above - result.edges.begin() - 1];
      if (ns == result.moments.max) result.slowest_start_ns = start;
      const double place = std::clamp((static_cast<double>(start) - first) * stretches_per_ns, 0.0, kStretches - 1.0);
      Durations::Stretch& stretch = result.drift[static_cast<size_t>(place)];
      stretch = {std::min(stretch.first_start_ns, start),
                 std::max(stretch.last_start_ns, start),
                 stretch.count + 1,
                 std::min(stretch.min_ns, ns),
                 std::max(stretch.max_ns, ns),
                 stretch.total_ns + static_cast<double>(ns)};
    }
  }

  std::vector<State> states_;
  std::map<Key, State*> by_key_;
  bool binning_ = false;
};

}  // namespace

std::vector<Durations> durations_of(const report::Report& report, std::span<const LaunchClass> classes) {
  Gatherer gatherer(classes);
  scan(report, {}, std::array<Accumulator*, 1>{&gatherer});
  return gatherer.take();
}

}  // namespace warpglass::analysis
