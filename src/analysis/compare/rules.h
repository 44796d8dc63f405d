// The rules file of `warpglass gate`, which docs/compare.md defines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/compare/counters.h"

namespace warpglass::analysis::compare {

enum class Measure : uint8_t { kTotal, kMean, kLongest, kCount, kBytes, kCounter, kPart, kBusyShare, kPeakMemory };

struct Limit {
  enum Type : uint8_t { kMax, kMin, kMaxIncrease, kMaxDecrease };
  static constexpr auto kKeys = std::to_array<std::string_view>({"max", "min", "max_increase", "max_decrease"});

  Type type = kMax;
  double amount = 0;
  bool is_share_of_baseline = false;

  bool is_relative() const { return type == kMaxIncrease || type == kMaxDecrease; }
};

struct Rule {
  std::string name;
  std::string place;  // "FILE:LINE"

  std::optional<Kind> kind;  // nothing for the whole run
  std::string expression;
  Pattern pattern;
  std::string range_expression;
  Pattern range;
  bool each = false;
  bool may_be_absent = false;

  std::string measure_name;
  Measure measure = Measure::kTotal;
  Part part = kWall;
  Counter counter;
  std::string unit;  // as of a figure: "ns", "byte", "share" and so on
  std::vector<Limit> limits;

  bool needs_baseline() const;
};

struct Rules {
  std::string baseline;  // a path from the working folder; may be empty
  std::optional<int64_t> ranks;
  std::vector<Rule> rules;
};

// They point into the catalog. Throws Error, with the file and line.
Rules read_rules(const std::string& path, const metrics::Catalog& catalog);

// "5%" as 0.05. Throws an Error that names `option`.
double parse_percentage(std::string_view text, std::string_view option);

}  // namespace warpglass::analysis::compare
