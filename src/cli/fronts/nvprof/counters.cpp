// nvprof's tables of metrics and events.
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "cli/commands.h"
#include "cli/fronts/aligned.h"
#include "cli/fronts/measured.h"
#include "cli/fronts/nvprof/nvprof.h"
#include "metrics/chips.h"
#include "metrics/names.h"

namespace warpglass::fronts::nvprof {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

constexpr std::string_view kNoValue = "<INVALID>";

constexpr auto kEvents = std::to_array<Pair>({
    {"active_cycles", "sm__cycles_active.sum"},
    {"active_warps", "sm__warps_active.sum"},
    {"elapsed_cycles_sm", "sm__cycles_elapsed.sum"},
    {"inst_executed", "smsp__inst_executed.sum"},
    {"not_predicated_off_thread_inst_executed", "smsp__thread_inst_executed_pred_on.sum"},
    {"shared_ld_bank_conflict", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"},
    {"shared_st_bank_conflict", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum"},
    {"sm_cta_launched", "sm__ctas_launched.sum"},
    {"thread_inst_executed", "smsp__thread_inst_executed.sum"},
    {"warps_launched", "smsp__warps_launched.sum"},
});

// A metric's description is its name, spelled out.
constexpr auto kShortWords = std::to_array<Pair>({
    {"alu", "ALU"},
    {"cf", "Control-Flow"},
    {"dp", "Double Precision"},
    {"dram", "Device Memory"},
    {"ecc", "ECC"},
    {"exec", "Execution"},
    {"flop", "FLOP"},
    {"fma", "FMA"},
    {"fp", "FP"},
    {"fu", "Function Unit"},
    {"gld", "Global Load"},
    {"gst", "Global Store"},
    {"hp", "Half Precision"},
    {"inst", "Instructions"},
    {"ipc", "IPC"},
    {"ld", "Load"},
    {"ldst", "Load/Store"},
    {"nonpred", "Non-Predicated"},
    {"nvlink", "NVLink"},
    {"pcie", "PCIe"},
    {"sm", "Multiprocessor"},
    {"sp", "Single Precision"},
    {"st", "Store"},
    {"sysmem", "System Memory"},
    {"tex", "Texture"},
});

std::string description_of(const std::string& metric) {
  if (metrics::looks_like_metric(metric)) return "Counter";
  Words words = split(metric, '_');
  for (std::string& word : words) {
    const auto* known = std::ranges::find(kShortWords, word, &Pair::first);
    word = known == kShortWords.end() ? capitalised(word) : std::string(known->second);
  }
  return joined(words, " ");
}

// How the values of one metric are printed.
class Spelling {
 public:
  Spelling(const MeasuredRun& run, const std::string& metric, bool csv) : unit_(run.unit_of(metric)), csv_(csv) {
    const metrics::NvprofName* old = run.catalog().nvprof_name(metric);
    is_count_ = old != nullptr && old->formula ? old->formula->is_additive() : metrics::is_additive(metric);
    is_level_ = old != nullptr && unit_ == "%" && metric.ends_with("_utilization") && !metric.starts_with("issue_");
  }

  std::string operator()(double value) const {
    if (is_level_) return level(value);
    if (unit_ == "%") return scaled(value, Kind::kPercent, csv_);
    if (unit_ == "byte/s") return scaled(value, Kind::kBytesASecond, csv_);
    return fmt::format("{:.{}f}", value, is_count_ ? 0 : 6);
  }

  // A list of launches has its units in a row of their own.
  std::string_view column_unit() const { return is_level_ ? "" : unit_ == "%" ? "%" : unit_ == "byte/s" ? "GB/s" : ""; }
  std::string in_column_unit(double value) const {
    return column_unit().empty() ? (*this)(value) : fmt::format("{:.6f}", unit_ == "%" ? value : value / 0x1p30);
  }

 private:
  // From 0 to 10.
  std::string level(double percent) const {
    const int level = percent <= 0 ? 0 : static_cast<int>(std::clamp(std::round(percent / 10), 1.0, 10.0));
    const char* word = level == 0 ? "Idle" : level <= 3 ? "Low" : level <= 6 ? "Mid" : level <= 9 ? "High" : "Max";
    return fmt::format("{0}{1} ({2}){0}", csv_ ? "\"" : "", word, level);
  }

  std::string unit_;
  bool csv_;
  bool is_count_;
  bool is_level_;
};

const std::string& name_of(const Page& page, const MeasuredRun& run, const Launch& launch) {
  return page.style.mangled ? run.mangled_name(launch) : launch.group->name;
}

// `cells_of` gives the count of launches, then `text_columns` of text, then values.
void print_by_kernel(const Page& page, const MeasuredRun& run, const Words& headings, size_t text_columns,
                     const Words& names, const std::function<Words(const Launches&, const std::string&)>& cells_of) {
  std::map<std::pair<int64_t, std::string>, Launches> kernels;
  for (const Launch* launch : run.launches()) kernels[{launch->device, name_of(page, run, *launch)}].push_back(launch);
  if (kernels.empty()) return page.log.line("No events/metrics were profiled.");
  DeviceTitles devices(page.report);
  Log& log = page.log;
  if (page.style.csv) {
    log.line(R"("Device","Kernel","{}")", joined(headings, "\",\""));
    for (const auto& [key, launches] : kernels) {
      for (const std::string& name : names) {
        Words cells = cells_of(launches, name);
        for (size_t i = 1; i <= text_columns; ++i) cells[i] = log.field(cells[i]);
        log.line("{},{},{}", log.field(devices[key.first]), log.field(key.second), joined(cells, ","));
      }
    }
    return;
  }

  Aligned aligned(std::string(headings.size(), 'r'), "  ");
  aligned.fit(headings);
  for (size_t i = 1; i < headings.size(); ++i) aligned.widen(i, i <= text_columns ? 40 : 10);
  for (const auto& [key, launches] : kernels) {
    for (const std::string& name : names) aligned.fit(cells_of(launches, name));
  }
  log.line("{}", aligned.line(headings));
  std::optional<int64_t> device;
  for (const auto& [key, launches] : kernels) {
    if (std::exchange(device, key.first) != key.first) log.line("Device \"{}\"", printable(devices[key.first]));
    log.line("    Kernel: {}", printable(key.second));
    for (const std::string& name : names) log.line("{}", aligned.line(cells_of(launches, name)));
  }
}

Words with_values(Words cells, const Spread& spread, const Spelling& spelled) {
  for (const double value : {spread.least, spread.greatest, spread.mean})
    cells.push_back(spread.measured > 0 ? spelled(value) : std::string(kNoValue));
  return cells;
}

}  // namespace

Words all_events() {
  Words events;
  for (const auto& [event, metric] : kEvents) events.emplace_back(event);
  return events;
}

std::string metric_of_event(const std::string& event) {
  const auto* found = std::ranges::find(kEvents, event, &Pair::first);
  if (found == kEvents.end()) {
    throw Error("--events {} is refused: new GPUs count only {}; use --metrics", event, listed(all_events(), "and"));
  }
  return std::string(found->second);
}

void print_metrics(const Page& page, const MeasuredRun& run, const Words& metrics) {
  const auto cells_of = [&](const Launches& launches, const std::string& metric) {
    const Spread spread = run.spread(launches, metric);
    std::string description = description_of(metric);
    if (spread.measured > 0 && spread.measured < spread.launches)
      description += fmt::format(" (estimated from {})", spread.measured);
    return with_values({std::to_string(spread.launches), metric, description}, spread, {run, metric, page.style.csv});
  };
  page.log.line("{}Metric result:", page.tag());
  print_by_kernel(page, run, {"Invocations", "Metric Name", "Metric Description", "Min", "Max", "Avg"}, 2, metrics,
                  cells_of);
}

void print_events(const Page& page, const MeasuredRun& run, const Words& events) {
  const auto cells_of = [&](const Launches& launches, const std::string& event) {
    const std::string metric = metric_of_event(event);
    const Spread spread = run.spread(launches, metric);
    const Spelling spelled(run, metric, page.style.csv);
    Words cells = with_values({std::to_string(spread.launches), event}, spread, spelled);
    cells.push_back(spread.measured > 0 ? spelled(spread.mean * static_cast<double>(spread.launches)) : cells.back());
    return cells;
  };
  page.log.line("{}Event result:", page.tag());
  print_by_kernel(page, run, {"Invocations", "Event Name", "Min", "Max", "Avg", "Total"}, 1, events, cells_of);
}

void print_measured_launches(const Page& page, const MeasuredRun& run, const Words& events, const Words& metrics) {
  if (run.launches().empty()) return page.log.line("No events/metrics were profiled.");
  const bool csv = page.style.csv;
  const auto text = [&](std::string_view words) { return csv ? page.log.field(words) : std::string(words); };
  const auto id = [&](int64_t number) { return number == report::kNull ? "" : text(std::to_string(number)); };
  std::vector<Words> rows = {{text("Device"), text("Context"), text("Stream"), text("Kernel")}, Words(4)};
  std::vector<std::pair<std::string, Spelling>> columns;
  for (const Words* names : {&events, &metrics}) {
    for (const std::string& name : *names) {
      const std::string metric = names == &events ? metric_of_event(name) : name;
      rows[0].push_back(text(name));
      rows[1].emplace_back(columns.emplace_back(metric, Spelling(run, metric, csv)).second.column_unit());
    }
  }
  DeviceTitles devices(page.report);
  for (const Launch* launch : run.launches()) {
    Words& row = rows.emplace_back(Words{text(devices[launch->device]), id(launch->context), id(launch->stream),
                                         text(name_of(page, run, *launch))});
    for (const auto& [metric, spelled] : columns) {
      const metrics::Value value = run.value(*launch, metric);
      row.push_back(value.known() ? spelled.in_column_unit(value.number) : std::string(kNoValue));
    }
  }
  Aligned aligned(std::string(rows[0].size(), 'r'), "  ");
  for (const Words& row : rows) aligned.fit(row);
  for (const Words& row : rows) page.log.line("{}", csv ? joined(row, ",") : aligned.line(row));
}

void list_metrics(Log& log, std::optional<int64_t> device) {
  const metrics::ChipMetrics chip(cli::chip_here(device));
  log.line("Available Metrics:\n{:>44}   Description\nDevice {} ({}):", "Name", device.value_or(0), chip.name());
  const metrics::Catalog catalog;
  for (const metrics::NvprofName& old : catalog.nvprof_names()) {
    if (old.formula && metrics::can_measure(chip, *old.formula))
      log.line("{:>44}:  {} = {}\n", old.name, description_of(old.name), old.formula->text());
  }
}

void list_events(Log& log) {
  log.line("Available Events:\n{:>44}   Description", "Name");
  for (const auto& [event, metric] : kEvents) log.line("{:>44}:  {}\n", event, metric);
}

}  // namespace warpglass::fronts::nvprof
