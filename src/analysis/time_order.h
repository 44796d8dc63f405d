#pragma once

#include <functional>

#include "analysis/scan.h"

namespace warpglass::analysis {

// Returns false to stop.
using RowVisitor = std::function<bool(const report::Frame& frame, size_t row)>;

constexpr size_t kMostOpenRows = 1'000'000;

// Visits the matching rows of a table in the order of their starts, holding about `most_open_rows` at a time.
void visit_in_time_order(const report::Report& report, const Filter& filter, const report::Table& table,
                         report::ColumnSet wanted, const RowVisitor& visit, const Progress& progress = {},
                         size_t most_open_rows = kMostOpenRows);

// The same for these frames, which may be of several tables. The visitor may keep a frame. Rows are whole, unless
// `wanted` gives the columns of each table.
using SharedRowVisitor = std::function<bool(const std::shared_ptr<const report::Frame>& frame, size_t row)>;
void visit_in_time_order(const report::Report& report, std::span<const report::FrameInfo* const> frames,
                         const SharedRowVisitor& visit, report::ColumnSet (*wanted)(const report::Table&) = nullptr);

}  // namespace warpglass::analysis
