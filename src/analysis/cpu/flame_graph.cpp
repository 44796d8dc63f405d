#include "analysis/cpu/flame_graph.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/cpu/stack_totals.h"
#include "analysis/group_key.h"
#include "analysis/grouping.h"
#include "analysis/stats/stats.h"
#include "base/error.h"

namespace warpglass::analysis {
namespace {

using report::Kernels;

constexpr size_t kMostBoxes = 100'000;
constexpr size_t kKeyBytes = size_t{48} << 20;

class Tree {
 public:
  // Adds to the whole, and returns it.
  size_t begin(double ns, int64_t count) {
    adding_ = {.total_ns = ns, .count = count};
    return add_to(0);
  }

  size_t enter(size_t parent, std::string_view name) {
    auto known = names_.find(name);
    if (known == names_.end()) known = names_.emplace(name, names_.size()).first;
    const auto [child, is_new] = children_.try_emplace({parent, known->second}, boxes_.size());
    boxes_[parent].self_ns -= adding_.total_ns;
    if (is_new) boxes_.push_back({known->second, boxes_[parent].depth + 1});
    return add_to(child->second);
  }

  size_t enter_all(size_t box, std::string_view path, char separator) {
    for (size_t begin = 0, end = 0; begin < path.size(); begin = end + 1) {
      end = std::min(path.find(separator, begin), path.size());
      box = enter(box, path.substr(begin, end - begin));
    }
    return box;
  }

  void lay_out(FlameGraph& graph) {
    const double too_narrow = widest_left_out();
    if (too_narrow >= 0) graph.notes.push_back(fmt::format("Only the widest {} boxes are drawn.", kMostBoxes));
    graph.names.resize(names_.size());
    for (const auto& [name, index] : names_) graph.names[index] = name;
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

  std::map<std::string, size_t, std::less<>> names_ = {{"all", 0}};
  std::vector<FlameGraph::Box> boxes_{1};
  std::map<std::pair<size_t, size_t>, size_t> children_;  // by parent and name
  FlameGraph::Box adding_;
};

// Takes the rows of a report of folded stacks.
class FoldedStacks : public TableSink {
 public:
  FoldedStacks(Tree& tree, FlameGraph& graph) : tree_(tree), graph_(graph) {}

  void begin(const TableHead& /*head*/) override {}
  void row(std::span<const Cell> cells) override {
    const auto* whole = std::get_if<int64_t>(&cells[1]);
    const double ns = whole != nullptr ? static_cast<double>(*whole) : std::get<double>(cells[1]);
    tree_.enter_all(tree_.begin(ns, std::get<int64_t>(cells[3])), std::get<std::string_view>(cells[0]), ';');
    graph_.estimated |= cells[2] == Cell(int64_t{1});
  }
  void end(std::span<const std::string> notes) override { graph_.notes.assign(notes.begin(), notes.end()); }

 private:
  Tree& tree_;
  FlameGraph& graph_;
};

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
    tree.enter(tree.enter_all(whole, text(key[0]), '/'), text(key[1]));
  }
  if (const auto folded = grouping.folded())
    tree.enter(tree.begin(static_cast<double>(folded->total), folded->count), "(too many others to name)");
}

}  // namespace

std::vector<std::string> flame_kinds(const report::Report& report) {
  using Of = StackTotals::Of;
  std::vector<std::string> kinds;
  if (StackTotals::recorded(report, Of::kGpuWork)) kinds.emplace_back("gpu_stacks");
  if (StackTotals::recorded(report, Of::kCpuSamples)) kinds.emplace_back("cpu_stacks");
  if (StackTotals::recorded(report, Of::kWaits)) kinds.emplace_back("wait_stacks");
  if (!report.frames(Kernels::kTable).empty()) kinds.emplace_back("gpu_ranges");
  return kinds;
}

FlameGraph flame_graph(const report::Report& report, const std::string& kind) {
  if (std::ranges::count(flame_kinds(report), kind) == 0) throw Error("the report has no flame graph of '{}'", kind);
  FlameGraph graph;
  Tree tree;
  FoldedStacks stacks(tree, graph);
  if (kind == "gpu_ranges")
    add_kernels_by_range(report, tree);
  else
    write_stats(report, {.reports = {kind}}, stacks);
  tree.lay_out(graph);
  return graph;
}

}  // namespace warpglass::analysis
