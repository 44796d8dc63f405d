#include "analysis/stats/device_samples.h"

#include <fmt/core.h>

#include "analysis/stats/section.h"

namespace warpglass::analysis {
namespace {

using namespace report;

constexpr std::array kSampled = {GpuSamples::sm_clock_mhz, GpuSamples::memory_clock_mhz, GpuSamples::power_mw,
                                 GpuSamples::temperature_c, GpuSamples::memory_used_bytes};

void add_reasons(std::string_view throttle, std::string& reasons) {
  for (const std::string_view reason : {"power", "thermal", "hardware", "sync_boost"}) {
    if (throttle.find(reason) == std::string_view::npos || reasons.find(reason) != std::string::npos) continue;
    (reasons += reasons.empty() ? "" : "+") += reason;
  }
}

}  // namespace

DeviceSamples::DeviceSamples(const Report& report, const Filter& filter) {
  static_assert(kSampled.size() == kQuantities);
  for (const Devices::Row& device : report.rows<Devices>()) devices_[device.device];
  for (const FrameInfo& info : report.frames(GpuSamples::kTable)) {
    if (const auto frame = filter.may_match(info) ? filter.read(report, info, kAllColumns) : nullptr) add(*frame);
  }
}

void DeviceSamples::add(const Frame& frame) {
  for (size_t row = 0; row < frame.rows; ++row) {
    const auto found = devices_.find(frame.column(GpuSamples::device)[row]);
    if (found == devices_.end()) continue;
    Summary& summary = found->second;
    ++summary.samples;
    if (const std::string_view throttle = frame.text(frame.column(GpuSamples::throttle)[row]); !throttle.empty()) {
      ++summary.throttled;
      add_reasons(throttle, summary.reasons);
    }
    for (size_t i = 0; i < kQuantities; ++i) {
      const int64_t value = frame.column(kSampled[i])[row];
      if (value != kNull) summary.quantities[i].merge(Moments::of({&value, 1}));
    }
  }
}

std::vector<ResultColumn> DeviceSamples::columns() {
  std::vector<ResultColumn> result = {
      {"samples", Unit::kCount}, {"throttled_samples", Unit::kCount}, {"throttle_reasons"}};
  for (const size_t position : kSampled) {
    for (const std::string_view statistic : {"min", "mean", "max"}) {
      ResultColumn& column = result.emplace_back(result_column(GpuSamples::kColumns[position]));
      column.name = fmt::format("{}_{}", statistic, column.name);
      if (column.unit == Unit::kPlain) column.unit = Unit::kCount;
    }
  }
  return result;
}

void DeviceSamples::append_cells(int64_t device, std::vector<Cell>& cells) const {
  const Summary& summary = devices_.at(device);
  cells.insert(cells.end(), {summary.samples, summary.samples > 0 ? Cell(summary.throttled) : Cell(),
                             summary.reasons.empty() ? Cell() : Cell(summary.reasons)});
  for (const Moments& moments : summary.quantities) {
    if (moments.count > 0) {
      cells.insert(cells.end(), {moments.min, moments.mean(), moments.max});
    } else {
      cells.resize(cells.size() + 3);
    }
  }
}

}  // namespace warpglass::analysis
