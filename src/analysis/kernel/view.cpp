#include "analysis/kernel/view.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/occupancy.h"
#include "base/units.h"
#include "base/words.h"
#include "metrics/names.h"

namespace warpglass::analysis {
namespace {

using metrics::Figure;
using metrics::Section;
using metrics::Set;
using State = metrics::Value::State;

constexpr double kClockTolerance = 0.03;
constexpr double kUnlikeAbove = 1.2;
constexpr double kMeasuringAddsNs = 1500;

std::set<std::string> counters_of_sets_before(Set set, const metrics::Catalog& catalog) {
  std::set<std::string> counters;
  for (const Section& section : catalog.sections()) {
    if (section.set >= set) continue;
    for (const Figure& figure : section.figures) {
      for (std::string& metric : figure.formula.inputs()) counters.insert(std::move(metric));
    }
  }
  return counters;
}

// Whether the figure has a value that the smaller sets and the timeline could not have given.
bool goes_beyond(const std::set<std::string>& smaller, const Figure& figure, const Readings& readings) {
  const metrics::Value without = figure.formula.evaluate([&](const std::string& metric) {
    const bool is_given = smaller.contains(metric) || metrics::is_computed(metric);
    return is_given ? readings.lookup(metric) : metrics::Value::missing(State::kNotCollected);
  });
  return !without.known() && readings.of(figure.formula).value.known();
}

SectionView view_section(const Section& section, const Readings& readings, const std::set<std::string>& smaller) {
  SectionView view{&section};
  for (const Figure& figure : section.figures) {
    view.figures.push_back({&figure, readings.of(figure.formula)});
    const bool is_always_there = section.set == Set::kBasic || !section.file.empty();
    view.collected |=
        is_always_there ? view.figures.back().reading.value.known() : goes_beyond(smaller, figure, readings);
  }
  return view;
}

std::vector<std::string> metrics_to_show(Subject subject, const metrics::Catalog& catalog, const ViewRequest& request) {
  std::vector<std::string> names = request.metrics;
  if (!request.recorded_metrics) return names;
  for (const auto& more : {named_metrics(*subject.run), other_metrics(*subject.run, *subject.group, catalog)}) {
    names.insert(names.end(), more.begin(), more.end());
  }
  return names;
}

report::Devices::Row device_of(Subject subject) {
  const auto found = subject.run->devices.find(subject.group->shape.device);
  return found == subject.run->devices.end() ? report::Devices::Row{} : found->second;
}

void add_occupancy(KernelView& view) {
  const report::Devices::Row device = device_of(view.subject);
  const report::Kernels::Row& shape = view.subject.group->shape;
  view.occupancy_limiter = theoretical_occupancy(device, shape).value_or(Occupancy{}).limiter;
  view.occupancy_curves = occupancy_curves(device, shape);
}

void add_own_caveats(const LaunchClass& group, std::string_view whose, std::vector<report::Warning>& caveats) {
  if (group.conditions.passes_disagree()) {
    caveats.push_back({"passes_disagree",
                       fmt::format("{} passes were spread over launches whose durations vary by {:.0f}%, so figures "
                                   "that combine counters may be off.",
                                   whose, 100 * group.conditions.most_disagreement)});
  }
  if (const auto measured = group.metrics.find(metrics::kDuration); measured != group.metrics.end() && group.time_ns) {
    const double usual = *group.time_ns / static_cast<double>(group.launches);
    const double own = measured->second.mean;
    if (std::max(own, usual) > kUnlikeAbove * std::min(own, usual) + kMeasuringAddsNs) {
      caveats.push_back(
          {"duration_differs",
           fmt::format("{} launches took about {} while measured, and {} in the timeline. Rates are those "
                       "while measured: alone on the GPU, and perhaps with other data in the caches.",
                       whose, format_duration(own), format_duration(usual))});
    }
  }
  if (!group.metrics.empty() && group.launches_estimated() < group.launches) {
    caveats.push_back(
        {"partly_measured", fmt::format("{} counters and their totals stand for {} of the {} launches.", whose,
                                        format_count(group.launches_estimated()), format_count(group.launches))});
  }
}

std::string cache_states(const LaunchClass& group) {
  return listed(std::vector(group.conditions.caches.begin(), group.conditions.caches.end()), "and");
}

void add_comparison_caveats(const Readings& own, const Readings& base, KernelView& view) {
  const auto clock_of = [](const Readings& readings) { return readings.of_figure("sm_clock").number().value_or(0); };
  if (const auto clock = clock_caveat(clock_of(own), clock_of(base))) view.caveats.push_back(*clock);
  const std::string cache = cache_states(own.group());
  const std::string base_cache = cache_states(base.group());
  if (!cache.empty() && !base_cache.empty() && cache != base_cache) {
    view.caveats.push_back(
        {"cache_differs", fmt::format("The caches were {}, and {} for the baseline: DRAM traffic and hit rates "
                                      "differ for that reason too. Record both with the same --cache.",
                                      cache, base_cache)});
  }
  const std::string_view gpu = device_of(view.subject).name;
  const std::string_view base_gpu = device_of(*view.baseline).name;
  if (!gpu.empty() && !base_gpu.empty() && gpu != base_gpu) {
    view.caveats.push_back({"gpu_differs", fmt::format("The GPU was {}, and {} for the baseline.", gpu, base_gpu)});
  }
}

void add_baseline(const Readings& own, KernelView& view) {
  const Readings base(*view.baseline->run, *view.baseline->group, own.catalog());
  for (SectionView& section : view.sections) {
    for (FigureView& figure : section.figures) figure.baseline = base.of(figure.figure->formula);
  }
  for (MetricView& metric : view.metrics) metric.baseline = base.of_metric(metric.metric.name).reading;
  add_own_caveats(base.group(), "The baseline's", view.caveats);
  add_comparison_caveats(own, base, view);
}

}  // namespace

KernelView view_kernel(Subject subject, std::optional<Subject> baseline, const metrics::Catalog& catalog,
                       const ViewRequest& request) {
  const Readings readings(*subject.run, *subject.group, catalog);
  const std::set<std::string> basic = counters_of_sets_before(Set::kSol, catalog);
  const std::set<std::string> sol = counters_of_sets_before(Set::kFull, catalog);
  KernelView view{subject, baseline, judge(readings)};
  for (const Section* section : request.sections) {
    view.sections.push_back(view_section(*section, readings, section->set == Set::kFull ? sol : basic));
    if (section->name == "occupancy") add_occupancy(view);
  }
  for (const std::string& name : metrics_to_show(subject, catalog, request))
    view.metrics.push_back({readings.of_metric(name)});
  add_own_caveats(*subject.group, "Its", view.caveats);
  if (baseline) add_baseline(readings, view);
  return view;
}

std::optional<report::Warning> clock_caveat(double hz, double baseline_hz) {
  if (hz <= 0 || baseline_hz <= 0 || std::abs(hz - baseline_hz) <= kClockTolerance * baseline_hz) return std::nullopt;
  return report::Warning{"clock_differs",
                         fmt::format("The SM clock was {:.2f} GHz, and {:.2f} GHz for the baseline: times "
                                     "and rates differ for that reason too.",
                                     hz / 1e9, baseline_hz / 1e9)};
}

std::string option_that_collects(const Section& section) {
  if (!section.file.empty()) return "--section-file " + section.file;
  return section.set == Set::kBasic ? "--counters" : fmt::format("--counters={}", set_name(section.set));
}

}  // namespace warpglass::analysis
