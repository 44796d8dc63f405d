// Which events of the baseline are which of the other side.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "analysis/compare/profile.h"

namespace warpglass::analysis::compare {

// The launches of each kernel in a run.
using Launches = std::map<std::string, double, std::less<>>;

// Two kernels that the user says are the same, each named as for `warpglass kernel`.
struct NamedPair {
  std::string before;
  std::string after;
};

// The baseline's name for each kernel that has another in `after`. Throws Error if a pair names no single kernel.
std::map<std::string, std::string> find_renamed(const Launches& before, const Launches& after,
                                                std::span<const NamedPair> given = {});

// One thing in all runs.
struct Matched {
  struct Side {
    std::string name;
    std::vector<Tally> runs;  // empty ones where it did not occur
    std::vector<std::string> shape;

    size_t occurrences() const;
    double mean_of(double Tally::* field) const;
    std::vector<Sample> totals() const;
    std::vector<Sample> means() const;  // of the runs in which it occurred
  };
  Side before;
  Side after;
};

std::vector<Matched> match(const Sides& sides, Kind kind, std::span<const NamedPair> given = {});

// Joins names that differ only in their numbers and each occur once in a process, such as "step 1" and "step 2".
std::vector<Matched> join_numbered(std::vector<Matched> all, size_t processes);

}  // namespace warpglass::analysis::compare
