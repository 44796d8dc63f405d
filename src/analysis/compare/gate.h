// Holds a run to the limits of a rules file.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/compare/rules.h"

namespace warpglass::analysis::compare {

// One limit of one rule, for all the events that it matches or for those of one name.
struct Check {
  enum class Status : uint8_t { kPassed, kWithinNoise, kSkipped, kFailed, kError };

  const Rule* rule = nullptr;
  const Limit* limit = nullptr;  // null if the whole rule could not be checked
  std::string subject;           // the name, for a rule with `each`
  Status status = Status::kPassed;
  std::string reason;  // why it was skipped, or is an error

  std::optional<double> value;
  bool estimated = false;
  std::optional<double> baseline;  // the mean of its runs
  std::optional<double> noise;     // nothing from one baseline run
  bool noise_assumed = false;
  std::optional<double> bound;  // the value at which the limit lies

  std::string_view status_name() const;
};

struct GateOutcome {
  std::vector<Check> checks;
  std::vector<report::Warning> warnings;

  size_t count(Check::Status status) const;
};

// The outcome points into the rules. Throws Error if a run is not whole, or cannot be set against the baseline.
GateOutcome gate(const Run& run, std::span<const Run> baseline, const Rules& rules, const metrics::Catalog& catalog,
                 const Progress& progress = {});

}  // namespace warpglass::analysis::compare
