#include "cli/fronts/measured.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/kernel/computed_metrics.h"
#include "analysis/kernel/counter_rows.h"
#include "cli/fronts/events.h"
#include "cli/fronts/job.h"
#include "metrics/names.h"

namespace warpglass::fronts {

using namespace report;
using analysis::LaunchClass;
using metrics::Value;

MeasuredRun::MeasuredRun(const Report& report)
    : report_(report), kernels_(analysis::read_kernels(report)), exact_(tag(kSelectionTag) == "exact") {
  read_launches();
  count_launches();
}

void MeasuredRun::read_launches() {
  std::map<std::pair<int64_t, std::string_view>, const LaunchClass*> groups;
  for (const LaunchClass& group : kernels_.classes) groups[{group.id, group.name}] = &group;
  std::map<int64_t, Launch*> by_kernel;
  analysis::for_each_row<LaunchMetrics>(report_, [&](const LaunchMetrics::Row& row, size_t /*file*/) {
    const auto group = groups.find({row.class_, row.name});
    const std::optional<double> value = analysis::stored_real(row.value);
    if (group == groups.end() || !value) return;
    Launch& launch = by_measurement_[row.measurement];
    launch.group = group->second;
    launch.device = launch.group->shape.device;
    if (row.kernel != kNull) by_kernel[row.kernel] = &launch;
    auto stored = stored_.find(row.metric);
    if (stored == stored_.end())
      stored = stored_.emplace(row.metric, Stored{stored_.size(), std::string(row.unit)}).first;
    launch.values.resize(stored_.size(), NAN);
    launch.values[stored->second.index] = *value;
  });
  std::map<const Launch*, int64_t> starts;
  analysis::for_each_row<Measurements>(report_, [&](const Measurements::Row& row, size_t /*file*/) {
    const auto found = by_measurement_.find(row.measurement);
    if (found == by_measurement_.end()) return;
    Launch& launch = found->second;
    std::tie(launch.process, launch.device, launch.correlation, launch.passes, starts[&launch]) =
        std::tie(row.process, row.device, row.correlation, row.passes, row.start_ns);
  });
  std::multimap<int64_t, Launch*> in_order;
  for (auto& [measurement, launch] : by_measurement_) {
    in_order.emplace(starts[&launch], &launch);
    if (!classes_.contains(launch.group))
      classes_.emplace(launch.group, ClassFacts{{kernels_, *launch.group, catalog_}, launch.group->name});
  }
  for (const auto& [start, launch] : in_order) {
    launch->number = launches_.size();
    launches_.push_back(launch);
  }
  join_timeline(by_kernel);
}

void MeasuredRun::join_timeline(const std::map<int64_t, Launch*>& by_kernel) {
  for (const FrameInfo& info : report_.frames(Kernels::kTable)) {
    const auto first = by_kernel.lower_bound(info.bounds[Kernels::id].min);
    if (first == by_kernel.end() || first->first > info.bounds[Kernels::id].max) continue;
    const auto frame =
        report_.read(info, columns({Kernels::id, Kernels::context, Kernels::stream, Kernels::mangled_name}));
    for (size_t index = 0; frame && index < frame->rows; ++index) {
      const auto found = by_kernel.find(frame->column(Kernels::id)[index]);
      if (found == by_kernel.end()) continue;
      const Kernels::Row row = frame->row<Kernels>(index);
      found->second->context = row.context;
      found->second->stream = row.stream;
      if (!row.mangled_name.empty()) classes_.at(found->second->group).mangled_name = row.mangled_name;
    }
  }
}

// A class may run on several GPUs, which the other tools list apart.
void MeasuredRun::count_launches() {
  if (exact_) return;
  std::map<std::string, ClassFacts*> by_id;
  for (auto& [group, facts] : classes_) by_id[std::to_string(group->id)] = &facts;
  const auto label = [&](const Labels& keys) { return by_id.contains(keys[0]) && !keys[1].empty() ? keys : Labels(); };
  for (const Group& group : summarise(report_, {{&Kernels::kTable, {Kernels::class_, Kernels::device}, label}}))
    by_id[group.labels[0]]->launches_by_device[std::stoll(group.labels[1])] = group.moments.count;
}

std::string_view MeasuredRun::tag(std::string_view key) const {
  for (const Tags::Row& row : report_.rows<Tags>()) {
    if (row.key == key) return row.value;
  }
  return {};
}

const std::string& MeasuredRun::mangled_name(const Launch& launch) const {
  return classes_.at(launch.group).mangled_name;
}

Value MeasuredRun::value(const Launch& launch, const std::string& metric) const {
  const auto stored = stored_.find(metric);
  if (stored != stored_.end() && stored->second.index < launch.values.size() &&
      !std::isnan(launch.values[stored->second.index])) {
    return Value::of(launch.values[stored->second.index]);
  }
  if (const metrics::NvprofName* old = catalog_.nvprof_name(metric)) {
    return old->formula ? old->formula->evaluate([&](const std::string& input) { return value(launch, input); })
                        : Value::missing(Value::State::kUnavailable);
  }
  // The class's mean is no value of this launch.
  const Value of_class = classes_.at(launch.group).readings.lookup(metric);
  return of_class.known() && !metrics::is_computed(metric) ? Value::missing(Value::State::kNotCollected) : of_class;
}

std::vector<std::string> MeasuredRun::metric_names() const {
  std::set<std::string> names;
  for (const auto& [name, stored] : stored_) names.insert(name);
  for (const auto& [group, facts] : classes_) {
    for (const auto& [name, value] : analysis::computed_metrics(kernels_, *group)) names.insert(name);
  }
  return {names.begin(), names.end()};
}

std::string MeasuredRun::why_unavailable(const std::string& metric) const {
  std::string why;
  for (const auto& [group, facts] : classes_) {
    why = facts.readings.of_metric(metric).unavailable;
    if (why.empty()) break;
  }
  return why;
}

std::string MeasuredRun::unit_of(const std::string& metric) const {
  if (const auto stored = stored_.find(metric); stored != stored_.end()) return stored->second.unit;
  const metrics::NvprofName* old = catalog_.nvprof_name(metric);
  return old != nullptr ? old->unit : metrics::unit_of(metric);
}

std::map<const LaunchClass*, int64_t> MeasuredRun::weights_of(const Launches& launches) const {
  std::map<const LaunchClass*, std::map<int64_t, int64_t>> measured;
  for (const Launch* launch : launches) ++measured[launch->group][launch->device];
  std::map<const LaunchClass*, int64_t> weights;
  for (const auto& [group, by_device] : measured) {
    const std::map<int64_t, int64_t>& ran = classes_.at(group).launches_by_device;
    for (const auto& [device, count] : by_device) {
      const int64_t all = ran.contains(device) ? ran.at(device) : group->launches;
      weights[group] += exact_ ? count : std::max(count, all);
    }
  }
  return weights;
}

int64_t MeasuredRun::stand_for(const Launches& launches) const {
  int64_t count = 0;
  for (const auto& [group, weight] : weights_of(launches)) count += weight;
  return count;
}

Spread MeasuredRun::spread(const Launches& launches, const std::string& metric) const {
  Spread spread{.least = HUGE_VAL, .greatest = -HUGE_VAL};
  std::map<const LaunchClass*, std::pair<double, int64_t>> sums;
  for (const Launch* launch : launches) {
    const Value found = value(*launch, metric);
    if (!found.known()) continue;
    spread.least = std::min(spread.least, found.number);
    spread.greatest = std::max(spread.greatest, found.number);
    sums[launch->group].first += found.number;
    ++sums[launch->group].second;
    ++spread.measured;
  }
  double total = 0;
  double weight_with_values = 0;
  for (const auto& [group, weight] : weights_of(launches)) {
    spread.launches += weight;
    if (!sums.contains(group)) continue;
    const auto [sum, count] = sums[group];
    double mean = sum / static_cast<double>(count);
    // Launches are not sampled evenly, so a class's estimate is not the mean of its sample.
    if (!exact_ && count < weight) mean = classes_.at(group).readings.of_metric(metric).reading.number().value_or(mean);
    total += mean * static_cast<double>(weight);
    weight_with_values += static_cast<double>(weight);
  }
  if (spread.measured > 0) spread.mean = total / weight_with_values;
  return spread;
}

std::string MeasuredRun::sampling_remark() const {
  if (is_sample()) {
    return fmt::format(
        "Sampled: {} of these kernels' {} launches were measured. A list of launches holds only those; an average is "
        "an estimate for all, and a minimum or maximum is of the sample. Record with --every-launch to measure all",
        launches_.size(), stand_for(launches_));
  }
  if (tag(kSelectionTag) != "sample" || launches_.empty()) return "";
  return "Launches are sampled, but these kernels had so few that all were measured";
}

std::string MeasuredRun::spreading_remark() const {
  const auto spread = std::ranges::count_if(
      classes_, [](const auto& entry) { return entry.first->conditions.methods.contains("spread"); });
  if (spread == 0) return "";
  return fmt::format("For {} of {} kinds of launch, nothing was replayed: each pass measured the next launch instead",
                     spread, classes_.size());
}

}  // namespace warpglass::fronts
