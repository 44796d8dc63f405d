// The outcome of `warpglass gate` for people, for programs and for CI servers.
#pragma once

#include <string>
#include <string_view>

#include "analysis/compare/gate.h"
#include "cli/render/output.h"

namespace warpglass::cli {

void write_checks(const analysis::compare::GateOutcome& outcome, Output& output);
analysis::ResultTable checks_table(const analysis::compare::GateOutcome& outcome);

// JUnit's XML, with a test case for each check; or with one that says why none could be made.
std::string junit_of(const analysis::compare::GateOutcome& outcome);
std::string junit_of_error(std::string_view message);

}  // namespace warpglass::cli
