// Results made ready to show: suppressed, folded by place, and with their source text.
#pragma once

#include <map>
#include <span>
#include <string_view>

#include "check/results/results.h"
#include "check/results/suppressions.h"

namespace warpglass::check {

// The first finding at a place, with the count of them all. For a leak, `bytes` is their total.
struct FoldedFinding : Finding {
  int64_t processes = 1;
};

struct RuleUse {
  std::string place;
  std::string reason;
  int64_t findings = 0;
};

// The text of the files that findings name, as far as they are on this machine.
class SourceLines {
 public:
  void load(const Place& place);
  std::optional<std::string_view> find(const std::string& file, int64_t line) const;
  // Without blanks around it; empty if unknown.
  std::string_view text(const Place& place) const;

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

struct Outcome {
  int64_t kernels_at(Level level) const;
  int64_t suppressed() const;
  // Whether every kernel was checked precisely and nothing was passed over.
  bool is_complete() const;

  Results run;  // without its findings; each kernel comes once for each level and reason, the most launched first
  std::vector<FoldedFinding> findings;
  std::vector<RuleUse> rules;
  uint64_t unfreed = 0;  // allocations, if leaks are no findings
  uint64_t unfreed_bytes = 0;
  SourceLines source;
};

std::vector<FoldedFinding> fold(std::vector<Finding> findings);
std::vector<Coverage> fold(std::vector<Coverage> kernels);

Outcome outcome_of(Results results, std::span<const Suppression> rules = {}, bool leaks = false);

}  // namespace warpglass::check
