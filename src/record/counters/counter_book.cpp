#include "record/counters/counter_book.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "record/drain/context.h"
#include "record/drain/troubles.h"

namespace warpglass::record {
namespace {

using report::from_real;
using report::kNull;

constexpr std::string_view kClockCounter = "sm__cycles_elapsed.avg.per_second";
constexpr std::string_view kCyclesCounter = "sm__cycles_elapsed.avg";
constexpr size_t kMaxClasses = 200'000;

int64_t whole(double value) { return std::isfinite(value) && std::abs(value) < 1e18 ? std::llround(value) : kNull; }

// The range around a graph takes in the wait for its launch, so whatever depends on time would be false.
bool holds_for_graph(const MetricColumns::Column& column) {
  return column.additive && column.name != spool::kDurationCounter && column.name.find("elapsed") == std::string::npos;
}

}  // namespace

std::string whole_graph_name(uint32_t graph) { return fmt::format("graph {}", graph); }

int64_t whole_graph_class(int64_t process, uint32_t graph) {
  return static_cast<int64_t>(hash_bytes({reinterpret_cast<const char*>(&graph), sizeof graph}, process) >> 16);
}

CounterBook::CounterBook(const Options& options, Router& router)
    : options_(options), router_(router), columns_(std::make_shared<MetricColumns>(options.plan)) {
  using report::or_null;
  for (const metrics::Named& named : options.plan.named) {
    router.define(
        report::RequestedMetrics::Row{named.name, kNull, or_null(named.formula), 1, or_null(named.unavailable)});
  }
}

void CounterBook::count_launch(const Recording& recording, int64_t process, int64_t launch_class, int64_t duration_ns) {
  std::map<int64_t, ClassSamples>& classes = contents_[&recording].classes;
  if (classes.size() >= kMaxClasses && !classes.contains(launch_class)) return;
  ClassSamples& of = classes[launch_class];
  of.durations.add(static_cast<double>(duration_ns));
  ++of.launches_by_process[process];
}

void CounterBook::add(const Subject& subject, const spool::Measured& measured, std::vector<double> values) {
  if (std::ranges::count(router_.open_reports(), subject.recording) == 0) return;
  const std::vector<MetricColumns::Column>& columns = columns_->all();
  values.resize(columns_->counters(), NAN);
  double clock = NAN;
  for (size_t i = 0; i < values.size(); ++i) {
    if (columns[i].name == kClockCounter) clock = values[i];
    if (columns[i].name == kCyclesCounter && std::isnan(clock)) clock = 1e9 * values[i] / values[columns_->duration()];
  }
  for (size_t i = 0; measured.graph != 0 && i < values.size(); ++i) {
    if (!holds_for_graph(columns[i])) values[i] = NAN;
  }
  values = columns_->derive(std::move(values));

  Recording& recording = *subject.recording;
  const int64_t id = recording.take_id();
  const bool spread = measured.method == spool::Method::kSpread;
  recording.add(report::Measurements::Row{
      measured.start, measured.end, id, subject.kernel, subject.name, subject.launch_class, subject.process,
      subject.device, subject.correlation, word_for(measured.method, {"single", "replay", "spread"}), measured.passes,
      from_real(measured.probability), word_for(measured.cache, {"warm", "cold", "restored"}), whole(clock),
      whole(values[columns_->duration()]), spread && measured.graph == 0 ? from_real(measured.disagreement) : kNull});
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    recording.add(report::LaunchMetrics::Row{subject.kernel, subject.name, subject.launch_class, columns[i].name,
                                             columns[i].unit, from_real(values[i]), id});
  }

  Contents& contents = contents_[&recording];
  ClassSamples& of = contents.classes[subject.launch_class];
  contents.has_counters = true;
  ++measurements_;
  classes_measured_ += of.samples.empty() ? 1 : 0;
  of.name = subject.name;
  of.device = of.samples.empty() || of.device == subject.device ? subject.device : kNull;
  of.samples.push_back({subject.process, measured.ordinal, static_cast<double>(subject.duration_ns),
                        measured.method == spool::Method::kReplay || measured.graph != 0, std::move(values)});
}

void CounterBook::add(int64_t process, int64_t device, const spool::GpuMetrics& sample) {
  using spool::GpuMetrics;
  const Window* window = router_.window_at(process, sample.start);
  if (window == nullptr) return;
  const auto count = [&](GpuMetrics::Index index) { return whole(sample.values[index]); };
  const auto time = [&](GpuMetrics::Index index) {
    return whole(sample.values[index] / 100 * static_cast<double>(sample.end - sample.start));
  };
  window->recording->add(report::GpuMetrics::Row{
      sample.start, sample.end, device, time(GpuMetrics::kSmActive), time(GpuMetrics::kTensorActive),
      count(GpuMetrics::kDramRead), count(GpuMetrics::kDramWrite), count(GpuMetrics::kPcieRead),
      count(GpuMetrics::kPcieWrite), count(GpuMetrics::kNvlinkReceive), count(GpuMetrics::kNvlinkSend)});
  contents_[window->recording].has_gpu_metrics = true;
}

void CounterBook::note_missing(int64_t device, std::span<const uint32_t> counters) {
  for (const uint32_t index : counters) {
    if (index >= columns_->counters()) continue;
    const std::string& name = columns_->all()[index].name;
    const bool by_name = std::ranges::count(options_.plan.named, name, &metrics::Named::name) > 0;
    router_.define(report::RequestedMetrics::Row{name, device, {}, by_name ? 1 : 0, "this GPU has no such counter"});
  }
}

void CounterBook::finish(Recording& recording) {
  Contents contents = std::move(contents_[&recording]);
  contents_.erase(&recording);
  const bool went_without = (enabled() && !contents.has_counters) || options_.source.enabled ||
                            (options_.measuring.gpu_metrics_interval_ns > 0 && !contents.has_gpu_metrics);
  if (busy_ && went_without) recording.count_loss(kNull, describe_trouble(spool::Problem::kCountersBusy, {}), 0);
  const spool::Measuring& wanted = options_.measuring;
  const bool at_random = !wanted.exact() && wanted.skip == 0 && wanted.range.empty();
  const bool selects =
      !at_random || !wanted.kernels.empty() || !wanted.excluded_kernels.empty() || !wanted.devices.empty();
  if (enabled() && selects && !busy_ && !contents.has_counters && !contents.classes.empty()) {
    recording.count_loss(kNull,
                         {"nothing_measured",
                          "no launch was measured. Unless another warning says why, none passed --kernel, --in-range, "
                          "--device, --nth and the like",
                          false},
                         0);
  }
  if (!contents.has_counters) return;
  const auto partly_measured = [](const auto& entry) {
    const auto samples = static_cast<double>(entry.second.samples.size());
    return samples > 0 && samples < entry.second.durations.count();
  };
  if (!at_random && std::ranges::any_of(contents.classes, partly_measured)) {
    recording.count_loss(kNull,
                         {"launches_not_random",
                          "the measured launches were chosen, not drawn at random: figures for a whole class take the "
                          "others to be like them, and have no error bar",
                          false},
                         0);
  }
  recording.add_finisher([classes = std::move(contents.classes), columns = columns_, at_random](
                             report::Writer& writer) { write_estimates(classes, *columns, at_random, writer); });
}

}  // namespace warpglass::record
