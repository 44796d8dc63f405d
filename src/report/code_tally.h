#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "report/schema.h"

namespace warpglass::report {

// The counts of source_tables.h. One that was not taken is kNull.
struct Counts {
  int64_t executed = kNull;
  int64_t threads = kNull;
  int64_t threads_predicated_on = kNull;
  int64_t global_sectors = kNull;
  int64_t global_sectors_ideal = kNull;
  int64_t shared_wavefronts = kNull;
  int64_t shared_wavefronts_ideal = kNull;
  int64_t local_sectors = kNull;

  Counts& operator+=(const Counts& other);
  // 0 for each count that was taken.
  Counts zeroed() const;
};

// References to the counts in anything that has fields of those names: `counts_in(row) = counts_in(counts)`.
template <class Holder>
auto counts_in(Holder& holder) {
  return std::tie(holder.executed, holder.threads, holder.threads_predicated_on, holder.global_sectors,
                  holder.global_sectors_ideal, holder.shared_wavefronts, holder.shared_wavefronts_ideal,
                  holder.local_sectors);
}

// What was sampled and counted in an instruction, a line or a function.
struct CodeTally {
  struct Stall {
    int64_t samples = 0;
    int64_t not_issued = 0;
  };
  // The reason given for a warp that was not stalled.
  static constexpr std::string_view kIssuing = "selected";

  std::map<std::string, Stall, std::less<>> stalls;
  Counts counts;

  void add_stall(std::string_view reason, const Stall& more);
  CodeTally& operator+=(const CodeTally& other);

  int64_t samples() const;
  int64_t samples(std::string_view reason) const;
  // NULL without samples.
  std::string_view top_stall() const;
  bool empty() const { return samples() == 0 && counts.executed <= 0; }
};

}  // namespace warpglass::report
