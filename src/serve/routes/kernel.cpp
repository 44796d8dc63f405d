// The Kernel page. A launch class is known by its `index` in the list of its report.
#include <algorithm>

#include "analysis/kernel/choose.h"
#include "analysis/kernel/durations.h"
#include "analysis/kernel/tables.h"
#include "base/error.h"
#include "serve/json.h"
#include "serve/route.h"

namespace warpglass::serve {
namespace {

using analysis::LaunchClass;
using analysis::Subject;

// The durations of so many classes are found together, in one scan, and those are in the HTML export.
constexpr size_t kLeadingClasses = 1000;

const metrics::Catalog& catalog() {
  static const metrics::Catalog built_in;
  return built_in;
}

struct Classes {
  explicit Classes(const report::Report& report) : run(analysis::read_kernels(report)) {}

  Subject at(int64_t index) const {
    if (index < 0 || index >= std::ssize(run.classes)) throw Error("the report has no launch class {}", index);
    return {&run, &run.classes[index]};
  }
  std::span<const LaunchClass> leading() const {
    return std::span(run.classes).first(std::min(kLeadingClasses, run.classes.size()));
  }

  const analysis::RunKernels run;
  std::once_flag scanned;
  std::vector<analysis::Durations> leading_durations;
};

std::string sections(const Request& /*request*/) {
  Json json;
  json.begin_array();
  for (const metrics::Section& section : catalog().sections()) {
    json.begin_object().field("name", section.name).field("title", section.title).field("meaning", section.meaning);
    json.field("option", analysis::option_that_collects(section)).key("figures").begin_array();
    for (const metrics::Figure& figure : section.figures) {
      const metrics::TablePlace& place = figure.place;
      json.begin_object().field("id", figure.id).field("label", figure.label).field("unit", figure.unit);
      json.field("meaning", figure.meaning).field("bound", figure.bound).field("table", place.table);
      json.field("row", place.row).field("row_meaning", place.row_meaning).field("column", place.column).end_object();
    }
    json.end_array().end_object();
  }
  return json.end_array().take();
}

void write_class(const analysis::RunKernels& run, const LaunchClass& group, Json& json) {
  using analysis::stored;
  const report::Kernels::Row& shape = group.shape;
  json.begin_object().field("name", group.name).key("class").cell(stored(group.id)).field("launches", group.launches);
  json.field("total_ns", group.time_ns.value_or(NAN)).field("share", run.share_of(group).value_or(NAN));
  json.field("mean_ns", group.time_ns.value_or(NAN) / static_cast<double>(group.launches));
  json.field("verdict", group.metrics.empty() ? "" : judge(analysis::Readings(run, group, catalog())).word);
  json.key("grid")
      .begin_array()
      .cell(stored(shape.grid_x))
      .cell(stored(shape.grid_y))
      .cell(stored(shape.grid_z))
      .end_array();
  json.key("block").begin_array().cell(stored(shape.block_x)).cell(stored(shape.block_y)).cell(stored(shape.block_z));
  json.end_array().end_object();
}

std::string kernels(const Request& request) {
  const analysis::RunKernels& run = request.open().kept<Classes>().run;
  Json json;
  json.begin_object().field("has_counters", run.has_counters).key("classes").begin_array();
  for (const LaunchClass& group : run.classes) write_class(run, group, json);
  return json.end_array().end_object().take();
}

void write_reading(const analysis::Reading& reading, Json& json) {
  json.begin_object().field("status", reading.status());
  if (reading.value.known()) json.field("value", reading.value.number);
  if (reading.error) json.field("error", *reading.error);
  json.end_object();
}

void write_figures(const analysis::KernelView& view, Json& json) {
  json.key("collected").begin_array();
  for (const analysis::SectionView& section : view.sections) {
    if (section.collected) json.value(section.section->name);
  }
  json.end_array().key("readings").begin_object();
  std::set<std::string_view> written;  // a figure may stand in several sections
  for (const analysis::SectionView& section : view.sections) {
    for (const analysis::FigureView& one : section.figures) {
      if (one.reading.status() != "not_collected" && written.insert(one.figure->id).second)
        write_reading(one.reading, json.key(one.figure->id));
    }
  }
  json.end_object().key("metrics").begin_array();
  for (const analysis::MetricView& one : view.metrics) {
    json.begin_object()
        .field("name", one.metric.name)
        .field("unit", one.metric.unit)
        .field("remark", one.metric.remark());
    write_reading(one.metric.reading, json.key("reading"));
    json.end_object();
  }
  json.end_array();
}

void write_occupancy(const analysis::KernelView& view, Json& json) {
  json.field("occupancy_limiter", view.occupancy_limiter).key("occupancy_curves").begin_object();
  for (const analysis::OccupancyCurve& curve : view.occupancy_curves) {
    json.key(curve.varied).begin_array();
    for (const auto& point : curve.points)
      json.begin_array().value(point.value).value(point.occupancy).value(point.current).end_array();
    json.end_array();
  }
  json.end_object();
}

std::string kernel(const Request& request) {
  const Subject subject = request.open().kept<Classes>().at(request.integer("index"));
  analysis::ViewRequest everything{.recorded_metrics = true};
  for (const metrics::Section& section : catalog().sections()) everything.sections.push_back(&section);
  const analysis::KernelView view = view_kernel(subject, std::nullopt, catalog(), everything);
  const LaunchClass& group = *subject.group;
  const auto device = subject.run->devices.find(group.shape.device);

  Json json;
  json.begin_object().field("verdict", view.verdict.word).field("explanation", view.verdict.explanation);
  json.field("gpu", device == subject.run->devices.end() ? "" : device->second.name);
  json.field("measured", group.most_measured()).field("passes", group.conditions.most_passes);
  json.key("caches").array(group.conditions.caches).key("caveats").warnings(view.caveats);
  write_figures(view, json);
  write_occupancy(view, json);
  return json.end_object().take();
}

// What makes the comparison with a baseline doubtful, and what makes the kernel's own figures so.
std::string kernel_caveats(const Request& request) {
  const Subject own = request.open().kept<Classes>().at(request.integer("index"));
  const Subject baseline = request.open("baseline_report").kept<Classes>().at(request.integer("baseline_index"));
  return Json().warnings(view_kernel(own, baseline, catalog(), {}).caveats).take();
}

// The index in `baseline_report` of the class that corresponds to each of this report's leading ones, or null.
std::string kernel_counterparts(const Request& request) {
  const analysis::RunKernels& other = request.open("baseline_report").kept<Classes>().run;
  Json json;
  json.begin_array();
  for (const LaunchClass& group : request.open().kept<Classes>().leading()) {
    const LaunchClass* found = counterpart_in(other, group);
    found == nullptr ? json.null() : json.value(found - other.classes.data());
  }
  return json.end_array().take();
}

std::string durations_json(const analysis::Durations& durations) {
  const analysis::Moments& moments = durations.moments;
  if (moments.count == 0) return "null";
  Json json;
  json.begin_object().field("min_ns", moments.min).field("max_ns", moments.max);
  json.field("stddev_ns", moments.standard_deviation()).field("median_ns", durations.median.value.value_or(NAN));
  json.field("median_approximate", durations.median.approximate).field("slowest_start_ns", durations.slowest_start_ns);
  json.field("logarithmic", durations.logarithmic)
      .key("edges")
      .array(durations.edges)
      .key("counts")
      .array(durations.counts);
  json.key("drift").begin_array();
  for (const analysis::Durations::Stretch& one : durations.drift) {
    json.begin_array().value(one.first_start_ns).value(one.last_start_ns).value(one.count).value(one.min_ns);
    json.value(std::round(one.total_ns / static_cast<double>(one.count))).value(one.max_ns).end_array();
  }
  return json.end_array().end_object().take();
}

std::string kernel_durations(const Request& request) {
  auto& classes = request.open().kept<Classes>();
  const int64_t index = request.integer("index");
  const LaunchClass* group = classes.at(index).group;
  if (index >= std::ssize(classes.leading()))
    return durations_json(durations_of(request.report(), std::span(group, 1))[0]);
  std::call_once(classes.scanned,
                 [&] { classes.leading_durations = durations_of(request.report(), classes.leading()); });
  return durations_json(classes.leading_durations[index]);
}

void embed_baselines(Embedder& embedder, size_t other_report) {
  const std::string number = std::to_string(other_report);
  const analysis::RunKernels& other = embedder.reports()[other_report]->kept<Classes>().run;
  const std::span<const LaunchClass> own = embedder.open().kept<Classes>().leading();
  embedder.ask("kernel_counterparts", {{"baseline_report", number}});
  for (size_t index = 0; index < own.size(); ++index) {
    if (const LaunchClass* found = counterpart_in(other, own[index])) {
      embedder.ask("kernel_caveats", {{"index", std::to_string(index)},
                                      {"baseline_report", number},
                                      {"baseline_index", std::to_string(found - other.classes.data())}});
    }
  }
}

void embed(Embedder& embedder) {
  if (embedder.index() == 0) embedder.ask("sections");
  embedder.ask("kernels");
  for (size_t index = 0; index < embedder.open().kept<Classes>().leading().size(); ++index) {
    for (const char* route : {"kernel", "kernel_durations"}) embedder.ask(route, {{"index", std::to_string(index)}});
  }
  for (size_t other = 0; other < embedder.reports().size(); ++other) {
    if (embedder.compares_with(other)) embed_baselines(embedder, other);
  }
}

}  // namespace

Page kernel_page() {
  return {{{"sections", sections},
           {"kernels", kernels, true},
           {"kernel", kernel},
           {"kernel_caveats", kernel_caveats},
           {"kernel_counterparts", kernel_counterparts, true},
           {"kernel_durations", kernel_durations, true}},
          embed};
}

}  // namespace warpglass::serve
