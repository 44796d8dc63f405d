// The PTX of checks.cu and inspector.cu. Both are empty in a build without a CUDA compiler.
#pragma once

#include <string_view>

namespace warpglass::check {

extern const std::string_view kChecksPtx;
extern const std::string_view kInspectorPtx;

}  // namespace warpglass::check
