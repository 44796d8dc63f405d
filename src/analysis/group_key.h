// The values of a group's key columns as one string of bytes, which is the same in every frame.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/result_table.h"
#include "report/frame.h"

namespace warpglass::analysis {

// `positions` are columns that are stored by shape.
void encode_key(const report::Frame& frame, std::span<const size_t> positions, size_t shape, std::string& key);

// The cells' text lies in `key`.
std::vector<Cell> decode_key(std::string_view key);

}  // namespace warpglass::analysis
