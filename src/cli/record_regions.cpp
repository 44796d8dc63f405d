#include "cli/record_regions.h"

#include "base/error.h"
#include "cli/record_counters.h"

namespace warpglass::cli {
namespace {

std::string any_of(const std::vector<std::string>& patterns, std::string_view option) {
  check_patterns(patterns, option);
  std::string any;
  for (const std::string& pattern : patterns) any += (any.empty() ? "(" : "|(") + pattern + ')';
  return any;
}

}  // namespace

void RegionFlags::declare(Arguments& arguments) {
  arguments.flag("--llvm-openmp", llvm_openmp_,
                 "With --trace openmp, run on LLVM's OpenMP runtime, since GCC's reports nothing");
  arguments.repeated("--function", "REGEX", functions_, "With --trace functions, record only those that match");
  arguments.repeated("--exclude-function", "REGEX", excluded_functions_, "Leave out the functions that match");
  arguments.repeated("--mute-below", "TIME", mute_below_,
                     "Stop recording a function once 10,000 calls average less (default 1us; 0 for never)");
}

record::RegionOptions RegionFlags::read(const record::Sources& sources) const {
  if (llvm_openmp_ && !sources.openmp) throw Error("--llvm-openmp needs openmp in --trace");
  if (!sources.functions && !(functions_.empty() && excluded_functions_.empty() && mute_below_.empty()))
    throw Error("--function, --exclude-function and --mute-below need functions in --trace");
  record::RegionOptions options{llvm_openmp_, any_of(functions_, "--function"),
                                any_of(excluded_functions_, "--exclude-function")};
  if (!mute_below_.empty()) options.mute_below_ns = parse_duration(mute_below_.back(), "--mute-below");
  return options;
}

}  // namespace warpglass::cli
