// What reading and writing OTF2 share. Only with WARPGLASS_HAVE_OTF2.
#pragma once

#include <otf2/otf2.h>

#include "formats/conventions/spellings.h"

namespace warpglass::conventions::otf2 {

// By `ranges.kind`.
constexpr Spellings<OTF2_Paradigm, 5> kParadigms = {{{{"nvtx", OTF2_PARADIGM_USER},
                                                      {"mpi", OTF2_PARADIGM_MPI},
                                                      {"openmp", OTF2_PARADIGM_OPENMP},
                                                      {"openacc", OTF2_PARADIGM_OPENACC},
                                                      {"os", OTF2_PARADIGM_PTHREAD}}},
                                                    {"function", OTF2_PARADIGM_COMPILER}};

// OTF2 has no paradigm for operators, so they are the compiler's regions of this role.
constexpr OTF2_RegionRole kOperatorRole = OTF2_REGION_ROLE_CODE;

// Attributes of events. The first is Score-P's, and the others are our own.
enum Attribute : uint8_t { kProcessId, kCorrelation, kBytes, kUnfinished, kMeasured };
constexpr auto kAttributeNames =
    std::to_array<std::string_view>({"ProcessId", "correlation", "bytes", "unfinished", "measured"});

// Our archives' description has a line for each warning: one of these, its code, ": " and its message.
constexpr std::string_view kIncompleteLine = "incomplete, ";
constexpr std::string_view kWarningLine = "warning, ";

// While it lives, libotf2 tells its errors to this and does not print them. Some it tells in no other way.
class Errors {
 public:
  Errors() : before_(OTF2_Error_RegisterCallback(keep, &first_)) {}
  Errors(const Errors&) = delete;
  Errors& operator=(const Errors&) = delete;
  ~Errors() { OTF2_Error_RegisterCallback(before_, nullptr); }

  OTF2_ErrorCode first() const { return first_; }

 private:
  static OTF2_ErrorCode keep(void* first, const char* /*file*/, uint64_t /*line*/, const char* /*function*/,
                             OTF2_ErrorCode code, const char* /*format*/, va_list /*arguments*/) {
    auto& kept = *static_cast<OTF2_ErrorCode*>(first);
    if (kept == OTF2_SUCCESS && code > OTF2_SUCCESS) kept = code;
    return code;
  }

  OTF2_ErrorCode first_ = OTF2_SUCCESS;
  OTF2_ErrorCallback before_;
};

}  // namespace warpglass::conventions::otf2
