// The reports of whole stacks, for flame graphs, and `cpu`, which sums them up by function.
#include <fmt/core.h>

#include <map>
#include <set>

#include "analysis/cpu/flame_graph.h"
#include "analysis/cpu/reports.h"
#include "analysis/cpu/stack_totals.h"
#include "analysis/cpu/stack_tree.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using Of = StackTotals::Of;

class StackSection : public Section {
 public:
  StackSection(StatsRun& run, Of of, TableHead head)
      : run_(run), of_(of), head_(std::move(head)), recorded_(StackTotals::recorded(run.report, of)), totals_(of) {}

  std::vector<Accumulator*> accumulators() override {
    return recorded_ ? std::vector<Accumulator*>{&totals_} : std::vector<Accumulator*>();
  }

  void write() override {
    ResultTable table(head_);
    if (recorded_) {
      fill(table, StackTree(run_.report), totals_.sums());
      const Table& source = of_ == Of::kCpuSamples ? CpuSamples::kTable : Kernels::kTable;
      std::vector<std::string> notes;
      run_.count_matches(source, table.size() > 0);
      run_.add_filter_caveats(head_, of_ == Of::kWaits ? Ranges::kTable : source, notes);
      for (std::string& note : notes) table.add_note(std::move(note));
    }
    write_ranked(run_, table, recorded_, of_ == Of::kGpuWork ? "--stacks" : "--cpu",
                 of_ == Of::kCpuSamples ? kFewSamplesHint : "");
  }

 protected:
  using Sums = std::map<StackTotals::Key, StackTotals::Sum>;
  virtual void fill(ResultTable& table, const StackTree& tree, const Sums& sums) const = 0;

  StatsRun& run_;
  const Of of_;

 private:
  const TableHead head_;
  const bool recorded_;
  StackTotals totals_;
};

class FoldedSection : public StackSection {
 public:
  FoldedSection(StatsRun& run, Of of, std::string name, std::string title)
      : StackSection(run, of,
                     {std::move(name),
                      std::move(title),
                      {{"stack", Unit::kName, "Stack"},
                       {"total_ns", Unit::kDuration, "Total"},
                       {"estimated", Unit::kApproximate},
                       {"count", Unit::kCount, "Count"}}}) {}

 private:
  static void append(std::string& stack, std::string label) {
    std::ranges::replace(label, ';', ',');
    if (!stack.empty()) stack += ';';
    stack += label;
  }

  void fill(ResultTable& table, const StackTree& tree, const Sums& sums) const override {
    std::map<std::string, StackTotals::Sum> stacks;
    for (const auto& [key, sum] : sums) {
      std::string stack;
      for (const CodeFrame* frame : tree.frames(key.first)) append(stack, flame_label(*frame));
      if (stack.empty()) stack = "(no stack)";
      if (of_ == Of::kGpuWork) append(stack, key.second);
      stacks[stack].add(sum);
    }
    for (const auto* entry : heaviest_first(stacks, [](const auto& stack) { return stack.second.ns; })) {
      table.add_row(
          {entry->first, total_cell(entry->second.ns), flag_cell(of_ == Of::kCpuSamples), entry->second.count});
    }
  }
};

class CpuSection : public StackSection {
 public:
  explicit CpuSection(StatsRun& run)
      : StackSection(run, Of::kCpuSamples,
                     {"cpu",
                      "CPU time by function, estimated from samples",
                      {{"function", Unit::kSymbol, "Function"},
                       {"place", Unit::kName, "In"},
                       {"samples", Unit::kCount, "Samples"},
                       {"estimated_self_ns", Unit::kDuration, "Self"},
                       {"share", Unit::kShare, "Share"},
                       {"estimated_total_ns", Unit::kDuration, "With callees"}}}) {}

 private:
  using Function = std::pair<std::string, std::string_view>;  // and the name of its binary or Python file
  struct Times {
    StackTotals::Sum self;
    Total with_callees = 0;
  };

  static Function function_of(const CodeFrame& frame) {
    const std::string_view place = file_name(frame.kind == "python" ? frame.file : frame.binary);
    return {frame.function.empty() && !place.empty() ? "(no symbol)" : function_label(frame), place};
  }

  void fill(ResultTable& table, const StackTree& tree, const Sums& sums) const override {
    std::map<Function, Times> functions;
    std::unordered_map<const CodeFrame*, Times*> known;
    Total total = 0;
    for (const auto& [key, sum] : sums) {
      std::set<Times*> in_stack;  // one that recurses counts once
      Times* innermost = nullptr;
      for (const CodeFrame* frame : tree.frames(key.first)) {
        Times*& times = known[frame];
        if (times == nullptr) times = &functions[function_of(*frame)];
        in_stack.insert(innermost = times);
      }
      if (innermost == nullptr) in_stack.insert(innermost = &functions[{"(no stack)", {}}]);
      innermost->self.add(sum);
      for (Times* times : in_stack) times->with_callees += sum.ns;
      total += sum.ns;
    }
    const auto weight = [](const auto& entry) { return std::pair(entry.second.self.ns, entry.second.with_callees); };
    for (const auto* entry : heaviest_first(functions, weight)) {
      const auto& [function, times] = *entry;
      table.add_row({function.first, stored(function.second), times.self.count, total_cell(times.self.ns),
                     ratio_cell(times.self.ns, total), total_cell(times.with_callees)});
    }
  }
};

}  // namespace

std::unique_ptr<Section> cpu_section(StatsRun& run) { return std::make_unique<CpuSection>(run); }

std::unique_ptr<Section> gpu_stacks_section(StatsRun& run) {
  return std::make_unique<FoldedSection>(run, Of::kGpuWork, "gpu_stacks", "GPU time by the stack that launched it");
}

std::unique_ptr<Section> cpu_stacks_section(StatsRun& run) {
  return std::make_unique<FoldedSection>(run, Of::kCpuSamples, "cpu_stacks",
                                         "CPU time by stack, estimated from samples");
}

std::unique_ptr<Section> wait_stacks_section(StatsRun& run) {
  return std::make_unique<FoldedSection>(run, Of::kWaits, "wait_stacks", "Time in blocking calls, by stack");
}

}  // namespace warpglass::analysis
