#include <fmt/core.h>

#include <algorithm>

#include "analysis/kernel/counter_rows.h"
#include "analysis/kernel/tables.h"
#include "analysis/stats/section.h"
#include "base/units.h"

namespace warpglass::analysis {
namespace {

// A report with some rows for each launch class that has counters.
class CounterSection : public Section {
 public:
  explicit CounterSection(StatsRun& run) : run_(run) {
    if (has_counters(run.report)) gatherer_.emplace(run.key_bytes, run.median_budget);
  }

  std::vector<Accumulator*> accumulators() override {
    return gatherer_ ? gatherer_->accumulators() : std::vector<Accumulator*>();
  }

  void write() override {
    const RunKernels kernels = gatherer_ ? gatherer_->finish(run_.report) : RunKernels();
    std::vector<const LaunchClass*> classes = chosen(kernels);
    const size_t all = classes.size();
    if (run_.request.top > 0 && run_.request.top < all) classes.resize(run_.request.top);

    std::vector<std::string> notes;
    if (classes.size() < all)
      notes.push_back(fmt::format("... and {} more", format_count(static_cast<int64_t>(all - classes.size()))));
    ResultTable table = make_table(kernels, classes, metrics::Catalog(), notes);
    if (table.size() == 0) return run_.write_empty(table.head(), kernels.has_counters);
    add_caveats(kernels, classes, notes);
    for (std::string& note : notes) table.add_note(std::move(note));
    table.send_to(run_.sink);
  }

 private:
  virtual ResultTable make_table(const RunKernels& kernels, std::span<const LaunchClass* const> classes,
                                 const metrics::Catalog& catalog, std::vector<std::string>& notes) const = 0;

  // The scan has left a class that the filter refuses without launches, like one that the timeline lacks.
  std::vector<const LaunchClass*> chosen(const RunKernels& kernels) const {
    const Filter& filter = run_.request.filter;
    const bool has_timeline = !run_.report.frames(report::Kernels::kTable).empty();
    std::vector<const LaunchClass*> classes;
    for (const LaunchClass& group : kernels.classes) {
      const bool kept = filter.name.matches(group.name) && (group.time_ns || filter.empty() || !has_timeline);
      if (kept && !group.metrics.empty()) classes.push_back(&group);
    }
    return classes;
  }

  void add_caveats(const RunKernels& kernels, std::span<const LaunchClass* const> classes,
                   std::vector<std::string>& notes) {
    if (const std::optional<double> coverage = kernels.coverage()) {
      run_.add_caveat(
          "counter_coverage",
          fmt::format("Classes with counters take {:.1f}% of GPU time. ~ marks an estimate from some of their "
                      "launches; `warpglass kernel` has the details.",
                      100 * *coverage),
          notes);
    }
    if (std::ranges::any_of(classes, [](const LaunchClass* group) { return group->conditions.passes_disagree(); })) {
      run_.add_caveat("passes_disagree",
                      "Some passes were spread over launches that differ; `warpglass kernel` marks them.", notes);
    }
    Filter within_classes = run_.request.filter;
    within_classes.name = {};
    if (!within_classes.empty()) {
      run_.add_caveat("filter_not_applied",
                      "The filters choose classes, but counters describe all launches of a class.", notes);
    }
  }

  StatsRun& run_;
  std::optional<KernelGatherer> gatherer_;
};

class ClassLines : public CounterSection {
 public:
  using CounterSection::CounterSection;

 private:
  ResultTable make_table(const RunKernels& kernels, std::span<const LaunchClass* const> classes,
                         const metrics::Catalog& catalog, std::vector<std::string>& notes) const override {
    const auto has_all_units = [&](const LaunchClass* group) {
      return Readings(kernels, *group, catalog).of_figure("memory_busy").value.known();
    };
    notes.push_back(
        std::string("Compute and Memory are the speed of the busiest unit against its peak, not memory used") +
        (std::ranges::all_of(classes, has_all_units) ? "." : "; without --counters=sol, of few units."));
    return class_lines(kernels, classes, catalog);
  }
};

class MetricLines : public CounterSection {
 public:
  using CounterSection::CounterSection;

 private:
  ResultTable make_table(const RunKernels& kernels, std::span<const LaunchClass* const> classes,
                         const metrics::Catalog& catalog, std::vector<std::string>& notes) const override {
    std::vector<KernelView> views;
    for (const LaunchClass* group : classes) {
      views.push_back(view_kernel({&kernels, group}, std::nullopt, catalog, {.recorded_metrics = true}));
      for (const MetricView& shown : views.back().metrics) {
        std::string remark = shown.metric.remark();
        if (!remark.empty() && std::ranges::count(notes, remark) == 0) notes.push_back(std::move(remark));
      }
    }
    return metric_lines(views);
  }
};

}  // namespace

std::unique_ptr<Section> counters_section(StatsRun& run) { return std::make_unique<ClassLines>(run); }
std::unique_ptr<Section> metrics_section(StatsRun& run) { return std::make_unique<MetricLines>(run); }

}  // namespace warpglass::analysis
