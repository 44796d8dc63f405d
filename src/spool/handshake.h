// How a process learns what to collect, and hands its spool to `record`.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstdint>
#include <string_view>

namespace warpglass::spool {

// Set by `record` for the program and inherited by its children.
constexpr const char* kSocketVariable = "WARPGLASS_SOCKET";
constexpr const char* kFlagsVariable = "WARPGLASS_FLAGS";
constexpr const char* kCaptureRangeVariable = "WARPGLASS_CAPTURE_RANGE";

enum Flag : uint32_t {
  kTraceCuda = 1,
  kTraceEveryCall = 2,
  kWholeGraphs = 4,
  kOpenAtStart = 8,      // trace at once, without waiting for the first order
  kCaptureApi = 16,      // cudaProfilerStart and cudaProfilerStop open and close windows
  kCaptureRange = 32,    // the range in kCaptureRangeVariable does
  kSampleSource = 1024,  // PC samples and instruction counts
  kSampleCpu = 1 << 16,
  kLaunchStacks = 1 << 17,
  kTraceTorch = 1 << 18,
  kCycleCounter = 1 << 19,  // it runs evenly, and alike on all cores
  kTraceMpi = 1 << 20,
  kTraceOpenMp = 1 << 21,
  kTraceOpenAcc = 1 << 22,
};

// The one message sent on each connection to the socket, which is SOCK_SEQPACKET.
struct Request {
  enum Kind : int32_t {
    kAttachFile,     // with the spool's descriptor
    kAttachSegment,  // a System V segment, for a process whose file-size limit is below the spool's size
    kStart,
    kStop,
  };
  Kind kind;
  int32_t segment;
};

// The path is cut short if it is too long for an address.
inline sockaddr_un socket_address(std::string_view path) {
  sockaddr_un address{AF_UNIX, {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

}  // namespace warpglass::spool
