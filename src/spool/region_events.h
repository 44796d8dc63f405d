// The events of --trace mpi, openmp, openacc and functions. A region is a range at a site, which is described once.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpglass::spool {

constexpr const char* kFunctionsFile = "libwarpglass_functions.so";
// Each a POSIX extended pattern, or empty.
constexpr const char* kFunctionsVariable = "WARPGLASS_FUNCTIONS";
constexpr const char* kExcludedFunctionsVariable = "WARPGLASS_EXCLUDED_FUNCTIONS";
constexpr const char* kMuteVariable = "WARPGLASS_MUTE_BELOW";
constexpr int64_t kCallsBeforeMuting = 10'000;

// The regions of one paradigm nest among themselves on each thread.
enum class Paradigm : uint8_t { kFunction, kMpi, kOpenMp, kOpenAcc };
constexpr size_t kParadigms = 4;

// Sites are numbered from 1. All that come after the last share kOtherSites.
constexpr uint32_t kMaxSites = 100'000;
constexpr uint32_t kOtherSites = kMaxSites;

// The text of a Name of kind kSite: this, then the name, category, file and binary, each ended by NUL.
struct SiteHead {
  uint64_t address;  // in that binary, as it was linked, if there is one
  int32_t line;      // 0 if unknown
  Paradigm paradigm;
};

// Each carries its depth in the paradigm, so that a lost event cannot pair the others wrongly.
struct Enter {
  uint32_t site;
  uint16_t depth;
  Paradigm paradigm;
};
struct Leave {
  uint16_t depth;
  Paradigm paradigm;
};
struct LeaveWithBytes {
  int64_t bytes;
  Leave leave;
};

// Whatever else a paradigm has to say. It alone gives meaning to `type` and to the text.
struct Detail {
  uint32_t type;
  Paradigm paradigm;
};

// Later calls of this function are not recorded.
struct Muted {
  uint32_t site;
};

}  // namespace warpglass::spool
