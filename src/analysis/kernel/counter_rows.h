// Reading the tables of counters.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/kernel/launch_class.h"
#include "report/report.h"

namespace warpglass::analysis {

bool has_counters(const report::Report& report);
// Whether it has counters, and some were asked for by name.
bool has_named_metrics(const report::Report& report);

// Nothing for NULL, and for what is no number.
inline std::optional<double> stored_real(int64_t bits) {
  return bits != report::kNull && std::isfinite(report::to_real(bits)) ? std::optional(report::to_real(bits))
                                                                       : std::nullopt;
}

// Calls `visit(row, file)` for each row of an event table. Slow for millions of rows.
template <class T, class Visit>
void for_each_row(const report::Report& report, const Visit& visit) {
  for (const report::FrameInfo& info : report.frames(T::kTable)) {
    const auto frame = report.read(info);
    for (size_t row = 0; frame && row < frame->rows; ++row) visit(frame->template row<T>(row), info.file);
  }
}

// By class and name: imported reports may have no classes.
using ClassKey = std::pair<int64_t, std::string>;
using Classes = std::map<ClassKey, LaunchClass>;

LaunchClass& class_in(Classes& classes, int64_t id, std::string_view name);

// Adds `kernel_metrics`, with the rows of several files combined, and how they were measured.
void add_estimates(const report::Report& report, Classes& classes);

// Adds the values behind those estimates that come from a few launches.
void add_samples(const report::Report& report, std::vector<LaunchClass>& classes);

}  // namespace warpglass::analysis
