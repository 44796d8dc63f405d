// The samples of --gpu-metrics, by kernel and by range.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/sample_sharing.h"
#include "analysis/stats/section.h"
#include "base/units.h"
#include "report/counter_tables.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using Account = SampledAccount;

constexpr size_t kBytesForName = 200;  // beside its text

TableHead table_head(bool by_range) {
  return {by_range ? "range_gpu_metrics" : "gpu_metrics",
          by_range ? "Sampled GPU metrics by range" : "Sampled GPU metrics",
          {{"name", by_range ? Unit::kName : Unit::kSymbol, by_range ? "Range" : "Work"},
           {"sampled_ns", Unit::kDuration, "Sampled"},
           {"mixed_share", Unit::kShare, "Mixed"},
           {"sm_active", Unit::kShare, "SMs"},
           {"tensor_active", Unit::kShare, "Tensor"},
           {"dram_bytes_per_s", Unit::kBytesPerSecond, "DRAM"},
           {"pcie_bytes_per_s", Unit::kBytesPerSecond, "PCIe", Shown::kIfRoom},
           {"nvlink_bytes_per_s", Unit::kBytesPerSecond, "NVLink", Shown::kIfRoom},
           {"dram_read_bytes", Unit::kBytes, "DRAM read", Shown::kIfRoom},
           {"dram_write_bytes", Unit::kBytes, "DRAM written", Shown::kIfRoom},
           {"pcie_read_bytes", Unit::kBytes, "", Shown::kNever},
           {"pcie_write_bytes", Unit::kBytes, "", Shown::kNever},
           {"nvlink_receive_bytes", Unit::kBytes, "", Shown::kNever},
           {"nvlink_send_bytes", Unit::kBytes, "", Shown::kNever}}};
}

Cell whole(double value) { return value < 9e18 ? Cell(int64_t{std::llround(value)}) : Cell(value); }

std::vector<Cell> cells_of(std::string_view name, const Account& account) {
  std::vector<Cell> cells{name, whole(account.time_ns), account.mixed_ns / account.time_ns};
  for (const size_t active : {Account::kSmActive, Account::kTensorActive})
    cells.push_back(account.counted[active] ? Cell(account.amounts[active] / account.time_ns) : Cell());
  for (size_t in = Account::kDramRead; in < Account::kAmounts; in += 2) {
    const double bytes = account.amounts[in] + account.amounts[in + 1];
    cells.push_back(account.counted[in] && account.counted[in + 1] ? Cell(bytes * kSecond / account.time_ns) : Cell());
  }
  for (size_t bytes = Account::kDramRead; bytes < Account::kAmounts; ++bytes)
    cells.push_back(account.counted[bytes] ? whole(account.amounts[bytes]) : Cell());
  return cells;
}

class SampledSection : public Section {
 public:
  SampledSection(StatsRun& run, bool by_range) : run_(run), filter_(run.request.filter), by_range_(by_range) {}

  void write() override {
    const bool recorded = has_gpu_metrics(run_.report);
    if (recorded) gather();
    std::vector<const decltype(accounts_)::value_type*> rows;
    for (const auto& entry : accounts_) {
      if (entry.second.time_ns > 0) rows.push_back(&entry);
    }
    std::ranges::stable_sort(rows, std::greater(), [](const auto* entry) { return entry->second.time_ns; });
    if (recorded) run_.count_matches(Kernels::kTable, !rows.empty());
    if (rows.empty()) return run_.write_empty(table_head(by_range_), recorded);

    std::vector<std::string> notes;
    if (const size_t top = run_.request.top; top > 0 && top < rows.size()) {
      notes.push_back(fmt::format("... and {} more", format_count(static_cast<int64_t>(rows.size() - top))));
      rows.resize(top);
    }
    if (std::ranges::any_of(rows, [](const auto* entry) { return entry->second.mixed_ns > 0; })) {
      run_.add_caveat("samples_mixed",
                      "Mixed is the share of time in samples that held other work too. That part of a row is an "
                      "estimate; a shorter --gpu-metrics-interval makes it smaller.",
                      notes);
    }
    run_.sink.begin(table_head(by_range_));
    for (const auto* entry : rows) run_.sink.row(cells_of(entry->first, entry->second));
    run_.sink.end(notes);
  }

 private:
  void gather() {
    if (by_range_ || !filter_.range.empty()) learn_ranges();
    const bool shows_idle = !by_range_ && filter_.name.empty() && filter_.range.empty() && filter_.processes.empty();
    const auto of_idle = [&](Span span, int64_t device) {
      const bool kept = shows_idle && filter_.keeps_device(device) && filter_.time.overlaps(span.start, span.end);
      return kept ? account("[nothing recorded]") : nullptr;
    };
    share_samples(run_.report, {[&](const SampledWork& work) { return accounts_for(work); }, of_idle});
  }

  bool has_room_for(std::string_view text) { return (bytes_ += text.size() + kBytesForName) < run_.key_bytes; }

  // Names may have slashes of their own, so a path cannot simply be split.
  void learn_ranges() {
    for (const FrameInfo& info : run_.report.frames(GpuRanges::kTable)) {
      const auto frame = run_.report.read(info, columns({GpuRanges::name, GpuRanges::range_path}));
      for (size_t shape = 0; frame && shape < frame->shape_count; ++shape) {
        const std::string_view name = frame->text(frame->values[GpuRanges::name][shape]);
        const std::string_view around = frame->text(frame->values[GpuRanges::range_path][shape]);
        std::string path = fmt::format("{}{}{}", around, around.empty() ? "" : "/", name);
        if (!name_lengths_.contains(path) && has_room_for(path)) name_lengths_.emplace(std::move(path), name.size());
      }
    }
  }

  std::vector<std::string_view> ranges_in(std::string_view path) const {
    std::vector<std::string_view> names;
    for (size_t end = 1; !name_lengths_.empty() && end <= path.size(); ++end) {
      if (end < path.size() && path[end] != '/') continue;
      if (const auto found = name_lengths_.find(path.substr(0, end)); found != name_lengths_.end())
        names.push_back(path.substr(end - found->second, found->second));
    }
    return names;
  }

  std::vector<Account*> accounts_for(const SampledWork& work) {
    if (!filter_.keeps_device(work.device) || !filter_.keeps_process(work.process) ||
        !filter_.time.overlaps(work.span.start, work.span.end)) {
      return {};
    }
    std::vector<std::string_view> names = ranges_in(work.range_path);
    if (!filter_.range.empty()) {
      names.erase(names.begin(), std::ranges::find_if(names, [&](auto name) { return filter_.range.matches(name); }));
      if (names.empty()) return {};
    }
    if (!by_range_) names = {work.name};
    std::vector<Account*> accounts;
    for (const std::string_view name : names) {
      Account* found = filter_.name.matches(name) ? account(name) : nullptr;
      if (found != nullptr && std::ranges::count(accounts, found) == 0) accounts.push_back(found);
    }
    return accounts;
  }

  Account* account(std::string_view name) {
    if (const auto found = accounts_.find(name); found != accounts_.end()) return &found->second;
    return &accounts_[std::string(has_room_for(name) ? name : "[too many names to keep]")];
  }

  StatsRun& run_;
  const Filter& filter_;
  const bool by_range_;
  std::map<std::string, Account, std::less<>> accounts_;
  std::map<std::string, size_t, std::less<>> name_lengths_;  // of each range, by the path that it ends
  size_t bytes_ = 0;
};

}  // namespace

bool has_gpu_metrics(const Report& report) { return !report.frames(GpuMetrics::kTable).empty(); }

std::unique_ptr<Section> gpu_metrics_section(StatsRun& run) { return std::make_unique<SampledSection>(run, false); }
std::unique_ptr<Section> range_gpu_metrics_section(StatsRun& run) {
  return std::make_unique<SampledSection>(run, true);
}

}  // namespace warpglass::analysis
