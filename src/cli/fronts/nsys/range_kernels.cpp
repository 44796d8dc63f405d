// The rows of nvtx_kern_sum.
#include <algorithm>
#include <unordered_map>

#include "analysis/kernel/counter_rows.h"
#include "cli/fronts/nsys/nsys.h"
#include "formats/export/timeline/names.h"
#include "report/interner.h"

namespace warpglass::fronts::nsys {
namespace {

using namespace report;

// Also ends a loop of parents in a damaged file.
constexpr int kDeepest = 1000;

// The range, its style, and its pid and thread.
using RangeKey = std::tuple<std::string, std::string_view, int64_t, int64_t>;

struct Tally {
  std::vector<int64_t> pending;
  analysis::Distribution times;
  std::vector<int64_t> ranges;  // with repeats

  void settle() {
    if (!pending.empty()) times.add(pending, analysis::Moments::of(pending));
    pending.clear();
  }
};
using Tallies = std::unordered_map<uint32_t, Tally>;  // by kernel name

class RangeKernels {
 public:
  explicit RangeKernels(const Report& report) {
    const exporter::Names names(report);
    analysis::for_each_row<Ranges>(report, [&](const Ranges::Row& row, size_t /*file*/) {
      Tallies* tallies = nullptr;
      if (row.kind == "nvtx")
        tallies = &by_key_[{range_name(row.domain, row.name), style_name(row.style), names.process(row.process).pid,
                            row.thread}];
      ranges_[row.id] = {row.parent, tallies};
    });
    for (const FrameInfo& info : report.frames(Kernels::kTable)) {
      const ColumnSet wanted = columns({Kernels::start_ns, Kernels::end_ns, Kernels::name, Kernels::range});
      if (const auto frame = report.read(info, wanted)) add(*frame);
    }
  }

  analysis::ResultTable table() {
    analysis::ResultTable table;
    for (auto& [key, tallies] : by_key_) {
      std::vector<std::pair<std::string_view, Tally*>> kernels;
      for (auto& [name, tally] : tallies) {
        tally.settle();
        kernels.emplace_back(kernel_names_.at(name), &tally);
      }
      std::ranges::sort(kernels, {}, [](const auto& kernel) {
        return std::pair(-kernel.second->times.moments().total, kernel.first);
      });
      const auto& [range, style, pid, thread] = key;
      for (const auto& [name, tally] : kernels) {
        std::ranges::sort(tally->ranges);
        const int64_t instances = std::unique(tally->ranges.begin(), tally->ranges.end()) - tally->ranges.begin();
        const analysis::Moments of = tally->times.moments();
        table.add_row({range, style, analysis::stored(pid), analysis::stored(thread), instances, of.count,
                       analysis::total_cell(of.total), of.mean(), *tally->times.take_median().value, of.min, of.max,
                       of.standard_deviation(), name});
      }
    }
    return table;
  }

 private:
  struct Range {
    int64_t parent;
    Tallies* tallies;  // null unless it is NVTX's
  };

  // A kernel counts in every range around its launch.
  void add(const Frame& frame) {
    constexpr size_t kBatch = 64;
    std::vector<uint32_t> names;
    for (const int64_t name : frame.values[Kernels::name]) names.push_back(kernel_names_.intern(frame.text(name)));
    for (size_t row = 0; row < frame.rows; ++row) {
      auto range = ranges_.find(frame.column(Kernels::range)[row]);
      for (int depth = 0; range != ranges_.end() && depth < kDeepest;
           ++depth, range = ranges_.find(range->second.parent)) {
        if (range->second.tallies == nullptr) continue;
        Tally& tally = (*range->second.tallies)[names[frame.shapes[row]]];
        tally.pending.push_back(frame.column(Kernels::end_ns)[row] - frame.column(Kernels::start_ns)[row]);
        if (tally.pending.size() == kBatch) tally.settle();
        if (tally.ranges.empty() || tally.ranges.back() != range->first) tally.ranges.push_back(range->first);
      }
    }
  }

  std::map<RangeKey, Tallies> by_key_;
  std::unordered_map<int64_t, Range> ranges_;
  Interner kernel_names_;
};

}  // namespace

std::string range_name(std::string_view domain, std::string_view name) { return fmt::format("{}:{}", domain, name); }
std::string_view style_name(std::string_view style) { return style == "start_end" ? "StartEnd" : "PushPop"; }

analysis::ResultTable kernels_in_ranges(const Report& report) { return RangeKernels(report).table(); }

}  // namespace warpglass::fronts::nsys
