// The reports that put time down to the user's own lines: `gpu_lines` and `idle`.
#include <fmt/core.h>

#include <map>

#include "analysis/cpu/idle_causes.h"
#include "analysis/cpu/reports.h"
#include "analysis/cpu/stack_totals.h"
#include "analysis/cpu/stack_tree.h"
#include "base/units.h"

namespace warpglass::analysis {
namespace {

using namespace report;

// Where a stack stands in the user's own code.
struct Line {
  explicit Line(std::span<const CodeFrame* const> frames) : backward(innermost(frames, {"operator"}) != nullptr) {
    const CodeFrame* own = own_frame(frames);
    if (own == nullptr) return;
    function = function_label(*own);
    file = own->file;
    line = own->line;
  }

  static void add_columns(std::vector<ResultColumn>& columns) {
    columns.insert(columns.end(), {{"location", Unit::kName, "Line"},
                                   {"function", Unit::kSymbol, "Function"},
                                   {"backward", Unit::kFlag, "Backward", Shown::kIfRoom},
                                   {"file", Unit::kName, "", Shown::kNever},
                                   {"line", Unit::kPlain, "", Shown::kNever}});
  }

  // `location` holds the text of a cell.
  void add_cells(std::vector<Cell>& cells, std::string& location) const {
    location = line == kNull ? std::string(file_name(file)) : fmt::format("{}:{}", file_name(file), line);
    cells.insert(cells.end(), {file.empty() ? Cell() : Cell(location), function.empty() ? Cell() : Cell(function),
                               flag_cell(backward), stored(file), stored(line)});
  }

  auto operator<=>(const Line&) const = default;

  bool backward;
  std::string_view file;
  int64_t line = kNull;
  std::string function;
};

// A total, and the names that it went to.
struct Parts {
  void add(std::string name, const StackTotals::Sum& more) {
    sum.add(more);
    by_name[std::move(name)] += more.ns;
  }
  Cell largest() const {
    const std::string& name =
        std::ranges::max_element(by_name, {}, [](const auto& part) { return part.second; })->first;
    return name.empty() ? Cell() : Cell(name);
  }

  StackTotals::Sum sum;
  std::map<std::string, Total> by_name;
};

class GpuLinesSection : public Section {
 public:
  explicit GpuLinesSection(StatsRun& run) : run_(run), recorded_(has_launch_stacks(run.report)) {}

  std::vector<Accumulator*> accumulators() override {
    return recorded_ ? std::vector<Accumulator*>{&totals_} : std::vector<Accumulator*>();
  }

  void write() override {
    const StackTree tree(run_.report);
    std::map<Line, Parts> lines;
    Total total = 0;
    for (const auto& [key, sum] : totals_.sums()) {
      lines[Line(tree.frames(key.first))].add(key.second, sum);
      total += sum.ns;
    }
    ResultTable table(head());
    std::string location;
    for (const auto* entry : heaviest_first(lines, [](const auto& line) { return line.second.sum.ns; })) {
      const Parts& parts = entry->second;
      std::vector<Cell> cells;
      entry->first.add_cells(cells, location);
      cells.insert(cells.end(),
                   {parts.sum.count, total_cell(parts.sum.ns), ratio_cell(parts.sum.ns, total), parts.largest()});
      table.add_row(cells);
    }
    if (recorded_) run_.count_matches(Kernels::kTable, !lines.empty());
    write_ranked(run_, table, recorded_, "--stacks");
  }

 private:
  static TableHead head() {
    TableHead head{"gpu_lines", "GPU time by the line that launched it", {}};
    Line::add_columns(head.columns);
    head.columns.insert(head.columns.end(), {{"count", Unit::kCount, "Count"},
                                             {"total_ns", Unit::kDuration, "Total"},
                                             {"share", Unit::kShare, "Share"},
                                             {"top_work", Unit::kSymbol, "Mostly", Shown::kIfRoom}});
    return head;
  }

  StatsRun& run_;
  const bool recorded_;
  StackTotals totals_{StackTotals::Of::kGpuWork};
};

class IdleSection : public Section {
 public:
  explicit IdleSection(StatsRun& run) : run_(run) {}

  void write() override {
    ResultTable table(head());
    const bool recorded = has_cpu_samples(run_.report);
    if (recorded) fill(table, IdleCauses(run_.report, run_.request.filter, run_.gpu_time, run_.request.progress));
    write_ranked(run_, table, recorded, "--cpu", kFewSamplesHint);
  }

 private:
  struct Key {
    bool launching;
    bool waiting;
    std::string activity;
    Line line;

    auto operator<=>(const Key&) const = default;
  };

  static TableHead head() {
    TableHead head{"idle",
                   "What the CPU did while the GPU was idle",
                   {{"thread", Unit::kPlain, "Thread"}, {"activity", Unit::kPlain, "Activity"}}};
    Line::add_columns(head.columns);
    head.columns.insert(head.columns.end(), {{"total_ns", Unit::kDuration, "Total"},
                                             {"estimated", Unit::kApproximate},
                                             {"share", Unit::kShare, "Share"},
                                             {"top_callee", Unit::kSymbol, "Mostly in", Shown::kIfRoom}});
    return head;
  }

  // Python's function says more than the interpreter's or the allocator's below it.
  static std::string callee_of(std::span<const CodeFrame* const> frames) {
    const CodeFrame* own = own_frame(frames);
    const CodeFrame* callee = innermost(frames, {"python", "operator"});
    if (callee != nullptr && callee != own && callee->file.starts_with("<frozen importlib")) return "import";
    if (callee == nullptr || callee == own) callee = innermost(frames, {"native", "python", "operator"});
    return callee == nullptr || callee == own ? "" : function_label(*callee);
  }

  void fill(ResultTable& table, const IdleCauses& idle) const {
    const StackTree tree(run_.report);
    std::map<Key, Parts> rows;
    for (const auto& [cause, ns] : idle.causes()) {
      std::vector<const CodeFrame*> frames = tree.frames(cause.stack);
      std::string activity = cause.waiting ? "waiting" : "running";
      if (!frames.empty() && frames.back()->kind == "os") activity = frames.back()->function;
      if (!frames.empty() && frames.back()->kind == "profiler") {
        activity = "profiler";
        frames.clear();
      }
      rows[{cause.launching, cause.waiting, activity, Line(frames)}].add(callee_of(frames), {1, ns});
    }
    std::string location;
    const auto weight = [](const auto& row) { return std::pair(row.first.launching, row.second.sum.ns); };
    for (const auto* entry : heaviest_first(rows, weight)) {
      const auto& [key, parts] = *entry;
      std::vector<Cell> cells{key.launching ? "launching" : "other", key.activity};
      key.line.add_cells(cells, location);
      cells.insert(cells.end(), {total_cell(parts.sum.ns), flag_cell(!key.waiting),
                                 ratio_cell(parts.sum.ns, idle.idle_ns()), parts.largest()});
      table.add_row(cells);
    }
    table.add_note(
        fmt::format("Shares are of the {} that the GPU was idle between its first and last work. The launching "
                    "thread is the one that it waited for. ~ marks an estimate from samples.",
                    format_duration(static_cast<double>(idle.idle_ns()))));
    if (!run_.request.filter.name.empty()) table.add_note("--name does not apply to this report.");
  }

  StatsRun& run_;
};

}  // namespace

std::unique_ptr<Section> gpu_lines_section(StatsRun& run) { return std::make_unique<GpuLinesSection>(run); }
std::unique_ptr<Section> idle_section(StatsRun& run) { return std::make_unique<IdleSection>(run); }

}  // namespace warpglass::analysis
