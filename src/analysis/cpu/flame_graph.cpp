#include "analysis/cpu/flame_graph.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/cpu/stack_totals.h"
#include "analysis/group_key.h"
#include "analysis/grouping.h"
#include "base/demangle.h"
#include "base/error.h"
#include "report/code_owner.h"

namespace warpglass::analysis {
namespace {

using report::Kernels;
using Of = StackTotals::Of;

constexpr size_t kMostBoxes = 100'000;
constexpr size_t kKeyBytes = size_t{48} << 20;

class Tree {
 public:
  // Adds to the whole, and returns it.
  size_t begin(double ns, int64_t count) {
    adding_ = {.total_ns = ns, .count = count};
    return add_to(0);
  }

  size_t name(std::string_view kind, std::string_view text) {
    return names_.try_emplace(FlameGraph::Name(kind, text), names_.size()).first->second;
  }

  size_t enter(size_t parent, size_t named) {
    const auto [child, is_new] = children_.try_emplace({parent, named}, boxes_.size());
    boxes_[parent].self_ns -= adding_.total_ns;
    if (is_new) boxes_.push_back({named, boxes_[parent].depth + 1});
    return add_to(child->second);
  }

  size_t enter_ranges(size_t box, std::string_view path) {
    for (size_t begin = 0, end = 0; begin < path.size(); begin = end + 1) {
      end = std::min(path.find('/', begin), path.size());
      box = enter(box, name("range", path.substr(begin, end - begin)));
    }
    return box;
  }

  void lay_out(FlameGraph& graph) {
    const double too_narrow = widest_left_out();
    if (too_narrow >= 0) graph.notes.push_back(fmt::format("Only the widest {} boxes are drawn.", kMostBoxes));
    graph.names.resize(names_.size());
    for (const auto& [both, index] : names_) graph.names[index] = both;
    for (std::vector<size_t> waiting = {0}; !waiting.empty();) {
      const size_t parent = waiting.back();
      waiting.pop_back();
      graph.boxes.push_back(boxes_[parent]);
      std::vector<size_t> inside;
      for (auto at = children_.lower_bound({parent, 0}); at != children_.end() && at->first.first == parent; ++at) {
        if (boxes_[at->second].total_ns > too_narrow) inside.push_back(at->second);
      }
      std::ranges::stable_sort(inside, std::greater(), [&](size_t box) { return boxes_[box].total_ns; });
      double left_ns = boxes_[parent].left_ns;
      for (const size_t box : inside) boxes_[box].left_ns = std::exchange(left_ns, left_ns + boxes_[box].total_ns);
      waiting.insert(waiting.end(), inside.rbegin(), inside.rend());
    }
  }

 private:
  size_t add_to(size_t box) {
    boxes_[box].total_ns += adding_.total_ns;
    boxes_[box].self_ns += adding_.total_ns;
    boxes_[box].count += adding_.count;
    return box;
  }

  double widest_left_out() const {
    if (boxes_.size() <= kMostBoxes) return -1;
    std::vector<double> widths;
    for (const FlameGraph::Box& box : boxes_) widths.push_back(box.total_ns);
    std::ranges::nth_element(widths, widths.begin() + kMostBoxes, std::greater());
    return widths[kMostBoxes];
  }

  std::map<FlameGraph::Name, size_t> names_ = {{{"native", "all"}, 0}};
  std::vector<FlameGraph::Box> boxes_{1};
  std::map<std::pair<size_t, size_t>, size_t> children_;  // by parent and name
  FlameGraph::Box adding_;
};

bool is_own(const CodeFrame& frame) {
  const bool has_place = !frame.file.empty() || !frame.binary.empty();
  return (frame.kind == "python" || frame.kind == "native") && has_place && !report::is_library_path(frame.file) &&
         !report::is_library_path(frame.binary);
}

void add_stacks(const report::Report& report, Of of, FlameFrames wanted, Tree& tree) {
  StackTotals totals(of);
  scan(report, {}, std::array<Accumulator*, 1>{&totals});
  const StackTree stacks(report);
  std::map<const CodeFrame*, std::optional<size_t>> names;  // nothing for a frame that is left out
  for (const auto& [key, sum] : totals.sums()) {
    size_t box = tree.begin(static_cast<double>(sum.ns), sum.count);
    const std::vector<const CodeFrame*> frames = stacks.frames(key.first);
    for (const CodeFrame* frame : frames) {
      const auto [name, is_new] = names.try_emplace(frame);
      const bool own = is_new && is_own(*frame);
      const bool kept = own || wanted == FlameFrames::kAll || frame->kind == "os" ||
                        (wanted == FlameFrames::kNoNativeLibraries && frame->kind != "native");
      if (is_new && kept) name->second = tree.name(own ? "own" : frame->kind, flame_label(*frame));
      if (name->second) box = tree.enter(box, *name->second);
    }
    if (box == 0) box = tree.enter(box, tree.name("native", frames.empty() ? "(no stack)" : "(libraries)"));
    if (of == Of::kGpuWork) tree.enter(box, tree.name("gpu", key.second));
  }
}

void add_kernels_by_range(const report::Report& report, Tree& tree) {
  MedianBudget no_medians(size_t{1} << 20);
  Grouping grouping({&Kernels::kTable, {Kernels::range_path, Kernels::name}}, kKeyBytes, no_medians);
  scan(report, {}, std::array<Accumulator*, 1>{&grouping});
  for (const Grouping::Row& row : grouping.take_rows(0)) {
    const std::vector<Cell> key = decode_key(row.key);
    const auto text = [](const Cell& cell) {
      return std::holds_alternative<std::string_view>(cell) ? std::get<std::string_view>(cell) : "";
    };
    const size_t whole = tree.begin(static_cast<double>(row.moments.total), row.moments.count);
    tree.enter(tree.enter_ranges(whole, text(key[0])), tree.name("gpu", text(key[1])));
  }
  if (const auto folded = grouping.folded())
    tree.enter(tree.begin(static_cast<double>(folded->total), folded->count),
               tree.name("gpu", "(too many others to name)"));
}

}  // namespace

std::vector<std::string> flame_kinds(const report::Report& report) {
  std::vector<std::string> kinds;
  if (StackTotals::recorded(report, Of::kGpuWork)) kinds.emplace_back("gpu_stacks");
  if (StackTotals::recorded(report, Of::kCpuSamples)) kinds.emplace_back("cpu_stacks");
  if (StackTotals::recorded(report, Of::kWaits)) kinds.emplace_back("wait_stacks");
  if (!report.frames(Kernels::kTable).empty()) kinds.emplace_back("gpu_ranges");
  return kinds;
}

// An address would give each instruction of a nameless function a box of its own.
std::string flame_label(const CodeFrame& frame) {
  if (frame.kind == "python" && frame.line != report::kNull)
    return fmt::format("{} ({}:{})", frame.function, file_name(frame.file), frame.line);
  if (frame.function.empty() && !frame.binary.empty()) return fmt::format("[{}]", file_name(frame.binary));
  return std::string(without_parameters(function_label(frame)));  // a framework's run to thousands of characters
}

FlameGraph flame_graph(const report::Report& report, const std::string& kind, FlameFrames frames) {
  if (std::ranges::count(flame_kinds(report), kind) == 0) throw Error("the report has no flame graph of '{}'", kind);
  FlameGraph graph{.estimated = kind == "cpu_stacks"};
  Tree tree;
  if (kind == "gpu_ranges") add_kernels_by_range(report, tree);
  if (kind == "gpu_stacks") add_stacks(report, Of::kGpuWork, frames, tree);
  if (kind == "cpu_stacks") add_stacks(report, Of::kCpuSamples, frames, tree);
  if (kind == "wait_stacks") add_stacks(report, Of::kWaits, frames, tree);
  tree.lay_out(graph);
  return graph;
}

}  // namespace warpglass::analysis
