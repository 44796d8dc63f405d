// Parts of an entry in words.
#pragma once

#include <string>
#include <string_view>

#include "analysis/source/entries.h"

namespace warpglass::analysis::source {

// "kernels.cu:31", or nothing.
std::string short_place(const Place& place);

// The calls that its hottest instruction was inlined through: "f at a.cuh:9 < g at a.cu:20".
std::string inlined_at(const Entry& entry);

// Of its first few instructions: "0x00a0 0x00b0".
std::string addresses(const Entry& entry);

std::string_view waste_name(Waste::Kind kind);
std::string waste_text(const Waste& waste);

// A function's name without parameters, and cut short if it is long.
std::string brief_name(std::string_view name);

// Code with single spaces, and none at its ends; and code with its indentation kept.
std::string squeezed(std::string_view code);
std::string without_tabs(std::string_view code);

}  // namespace warpglass::analysis::source
