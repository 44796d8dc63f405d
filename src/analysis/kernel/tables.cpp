#include "analysis/kernel/tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/total.h"

namespace warpglass::analysis {
namespace {

using Columns = std::vector<ResultColumn>;
using Cells = std::vector<Cell>;

Cell cell(std::optional<double> number) { return number ? Cell(*number) : Cell(); }
Cell cell(std::string_view text) { return text.empty() ? Cell() : Cell(text); }

template <class Item>
std::vector<Item> joined(std::initializer_list<std::vector<Item>> parts) {
  std::vector<Item> all;
  for (const std::vector<Item>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Columns hidden(std::initializer_list<const char*> names) {
  Columns columns;
  for (const char* name : names) columns.push_back({name, Unit::kPlain, "", Shown::kNever});
  return columns;
}

std::string comma_list(const std::set<std::string>& words) {
  std::string list;
  for (const std::string& word : words) list += (list.empty() ? "" : ",") + word;
  return list;
}

Columns class_columns() { return {{"name", Unit::kSymbol, "Kernel"}, {"class", Unit::kPlain, "", Shown::kNever}}; }
Cells class_cells(const LaunchClass& group) { return {group.name, stored(group.id)}; }

// The number, and whether it is an estimate.
Columns marked(const std::string& name, Unit unit, const std::string& heading, Shown shown = Shown::kIfRoom) {
  return {{name, unit, heading, shown}, {name + "_estimated", Unit::kApproximate}};
}
Cells marked(std::optional<double> number, const Reading& reading) {
  return {cell(number), number ? flag_cell(reading.estimated) : Cell()};
}
Cells marked(const Reading& reading) { return marked(reading.number(), reading); }

Columns line_columns() {
  return joined<ResultColumn>(
      {class_columns(),
       {{"share", Unit::kShare, "Share", Shown::kIfRoom}, {"verdict", Unit::kPlain, "Verdict"}},
       marked("compute", Unit::kShare, "Compute"),
       marked("memory", Unit::kShare, "Memory"),
       marked("dram_bytes_per_s", Unit::kBytesPerSecond, "DRAM"),
       {{"limit", Unit::kPlain, "Limit", Shown::kIfRoom}},
       marked("occupancy", Unit::kShare, "Occupancy"),
       {{"count", Unit::kCount, "Count", Shown::kIfRoom}, {"measured", Unit::kCount, "Measured", Shown::kIfRoom}},
       {{"blocks", Unit::kNumber, "Blocks", Shown::kIfRoom}},
       marked("tensor", Unit::kShare, "Tensor"),
       marked("instructions", Unit::kNumber, "Instructions in all"),
       hidden({"instructions_error", "total_ns"}),
       {{"passes_disagree", Unit::kFlag, "Passes disagree", Shown::kIfRoom}}});
}

// Its text lies in the arguments.
Cells line_cells(const RunKernels& run, const Readings& readings, const Verdict& verdict) {
  const LaunchClass& group = readings.group();
  const Reading instructions = readings.of_figure("instructions");
  const auto launches = static_cast<double>(group.launches_estimated());
  return joined<Cell>({class_cells(group),
                       {cell(run.share_of(group)), cell(verdict.word)},
                       marked(verdict.compute),
                       marked(verdict.memory),
                       marked(readings.of_figure("memory_throughput")),
                       {verdict.is_bound_by_busiest() ? cell(verdict.busiest) : Cell()},
                       marked(readings.of_figure("achieved_occupancy")),
                       {group.launches, group.most_measured(), cell(readings.of_figure("blocks").number())},
                       marked(readings.of_figure("tensor_busy")),
                       marked(group.launch ? instructions.number() : instructions.total, instructions),
                       {instructions.error ? Cell(*instructions.error * launches) : Cell(),
                        group.time_ns ? total_cell(static_cast<Total>(*group.time_ns)) : Cell(),
                        flag_cell(group.conditions.passes_disagree())}});
}

ResultTable kernels_table(std::span<const KernelView> views, const metrics::Catalog& catalog) {
  ResultTable table({"kernels", "",
                     joined({line_columns(), hidden({"launch", "device", "grid_x", "grid_y", "grid_z", "block_x",
                                                     "block_y", "block_z", "occupancy_limiter", "method", "passes",
                                                     "cache", "baseline_name", "baseline_class"})})});
  for (const KernelView& view : views) {
    const LaunchClass& group = *view.subject.group;
    const report::Kernels::Row& shape = group.shape;
    const std::string methods = comma_list(group.conditions.methods);
    const std::string caches = comma_list(group.conditions.caches);
    table.add_row(
        joined<Cell>({line_cells(*view.subject.run, Readings(*view.subject.run, group, catalog), view.verdict),
                      {stored(group.launch.value_or(report::kNull)), stored(shape.device), stored(shape.grid_x),
                       stored(shape.grid_y), stored(shape.grid_z), stored(shape.block_x), stored(shape.block_y),
                       stored(shape.block_z), cell(view.occupancy_limiter), cell(methods),
                       methods.empty() ? Cell() : group.conditions.most_passes, cell(caches)},
                      view.baseline ? class_cells(*view.baseline->group) : Cells(2)}));
  }
  return table;
}

ResultTable figures_table(std::span<const KernelView> views) {
  ResultTable table({"figures", "",
                     joined({class_columns(), hidden({"section", "figure", "label", "unit", "status", "value", "error",
                                                      "total", "baseline", "baseline_status", "meaning"})})});
  for (const KernelView& view : views) {
    for (const SectionView& section : view.sections) {
      for (const auto& [figure, reading, baseline] : section.figures) {
        table.add_row(
            joined<Cell>({class_cells(*view.subject.group),
                          {section.section->name, figure->id, figure->label, cell(figure->unit), reading.status(),
                           cell(reading.number()), cell(reading.error), cell(reading.total), cell(baseline.number()),
                           view.baseline ? baseline.status() : Cell(), cell(figure->meaning)}}));
      }
    }
  }
  return table;
}

ResultTable occupancy_table(std::span<const KernelView> views) {
  ResultTable table({"occupancy", "", joined({class_columns(), hidden({"varied", "value", "occupancy", "current"})})});
  for (const KernelView& view : views) {
    for (const OccupancyCurve& curve : view.occupancy_curves) {
      for (const auto& [value, occupancy, current] : curve.points) {
        table.add_row(
            joined<Cell>({class_cells(*view.subject.group), {curve.varied, value, occupancy, flag_cell(current)}}));
      }
    }
  }
  return table;
}

}  // namespace

ResultTable class_lines(const RunKernels& run, std::span<const LaunchClass* const> classes,
                        const metrics::Catalog& catalog) {
  ResultTable table({"counters", "Hardware counters, by launch class", line_columns()});
  for (const LaunchClass* group : classes) {
    const Readings readings(run, *group, catalog);
    const Verdict verdict = judge(readings);
    table.add_row(line_cells(run, readings, verdict));
  }
  return table;
}

ResultTable metric_lines(std::span<const KernelView> views) {
  ResultTable table(
      {"metrics", "Metrics, for one launch",
       joined<ResultColumn>(
           {class_columns(),
            {{"metric", Unit::kPlain, "Metric"}},
            marked("value", Unit::kNumber, "Mean", Shown::kAlways),
            {{"unit", Unit::kPlain, "Unit", Shown::kIfRoom}, {"error", Unit::kNumber, "Error", Shown::kIfRoom}},
            marked("total", Unit::kNumber, "Total"),
            hidden({"status", "nvprof_name", "formula", "unavailable", "baseline", "baseline_status"})})});
  for (const KernelView& view : views) {
    for (const auto& [metric, baseline] : view.metrics) {
      const Reading& reading = metric.reading;
      table.add_row(
          joined<Cell>({class_cells(*view.subject.group),
                        {metric.name},
                        marked(reading),
                        {cell(metric.unit), cell(reading.error)},
                        marked(reading.total, reading),
                        {reading.status(), cell(metric.nvprof_name), cell(metric.formula), cell(metric.unavailable),
                         cell(baseline.number()), view.baseline ? baseline.status() : Cell()}}));
    }
  }
  return table;
}

std::vector<ResultTable> view_tables(std::span<const KernelView> views, const metrics::Catalog& catalog) {
  return {kernels_table(views, catalog), figures_table(views), metric_lines(views), occupancy_table(views)};
}

}  // namespace warpglass::analysis
