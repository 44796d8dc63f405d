// The formats of docs/check-results.md.
#pragma once

#include <string>
#include <string_view>

#include "check/results/outcome.h"

namespace warpglass::check {

constexpr std::string_view kTextStart = "warpglass check";

std::string to_text(const Outcome& outcome, bool colour = false);
std::string to_json(const Outcome& outcome);
std::string to_sarif(const Outcome& outcome);

// Replaces the file. Throws Error.
void write_report(const Outcome& outcome, const std::string& path);

}  // namespace warpglass::check
