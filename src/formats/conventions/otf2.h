// What reading and writing OTF2 share. Only with WARPGLASS_HAVE_OTF2.
#pragma once

#include <otf2/otf2.h>

#include "formats/conventions/spellings.h"
#include "report/tables.h"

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

// By `ranges.category`, for OpenMP.
constexpr Spellings<OTF2_RegionRole, 8> kOpenMpRoles = {{{{"parallel", OTF2_REGION_ROLE_PARALLEL},
                                                          {"loop", OTF2_REGION_ROLE_LOOP},
                                                          {"sections", OTF2_REGION_ROLE_SECTIONS},
                                                          {"single", OTF2_REGION_ROLE_SINGLE},
                                                          {"task", OTF2_REGION_ROLE_TASK},
                                                          {"barrier", OTF2_REGION_ROLE_BARRIER},
                                                          {"implicit_barrier", OTF2_REGION_ROLE_IMPLICIT_BARRIER},
                                                          {"taskwait", OTF2_REGION_ROLE_TASK_WAIT}}},
                                                        {{}, OTF2_REGION_ROLE_FUNCTION}};

// By OTF2_CollectiveOp.
constexpr auto kCollectiveNames = std::to_array<std::string_view>({"barrier",
                                                                   "bcast",
                                                                   "gather",
                                                                   "gatherv",
                                                                   "scatter",
                                                                   "scatterv",
                                                                   "allgather",
                                                                   "allgatherv",
                                                                   "alltoall",
                                                                   "alltoallv",
                                                                   "alltoallw",
                                                                   "allreduce",
                                                                   "reduce",
                                                                   "reduce_scatter",
                                                                   "scan",
                                                                   "exscan",
                                                                   "reduce_scatter_block",
                                                                   "create_handle",
                                                                   "destroy_handle",
                                                                   "allocate",
                                                                   "deallocate",
                                                                   "create_handle_and_allocate",
                                                                   "destroy_handle_and_deallocate"});

// Attributes of events. The first is Score-P's, and the others are our own, written only where a reader could not tell
// without them. Those from kOperation on are text.
enum Attribute : uint8_t {
  kProcessId,
  kCorrelation,
  kBytes,
  kUnfinished,  // also of a message whose other end was not recorded
  kMeasured,
  kSent,  // the time of the send, for a receive that completed after that of a later one
  kSequence,
  kGroupSize,
  kOperation,
  kLibrary,
  kDataType,
  kGroupName,
};
constexpr auto kAttributeNames =
    std::to_array<std::string_view>({"ProcessId", "correlation", "bytes", "unfinished", "measured", "sent", "sequence",
                                     "group_size", "operation", "library", "data_type", "group_name"});

// In our archives a communicator's group is named by this and its number, and a region's description is its category.
constexpr std::string_view kCreator = "Warpglass";
constexpr std::string_view kGroupPrefix = "communicator ";

// A process's use of resources, as the metrics that Score-P has for it.
struct UsageMetric {
  std::string_view name;
  std::string_view unit;
  int64_t report::Processes::Row::* field;
  double scale;
};
constexpr auto kUsageMetrics =
    std::to_array<UsageMetric>({{"ru_maxrss", "kB", &report::Processes::Row::max_rss_bytes, 1024},
                                {"ru_utime", "usec", &report::Processes::Row::user_ns, 1000},
                                {"ru_stime", "usec", &report::Processes::Row::system_ns, 1000}});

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
