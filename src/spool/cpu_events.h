// The events of --cpu, --stacks and --trace torch. Code and stacks are known by keys: hashes that are never 0.
#pragma once

#include <cstdint>

namespace warpglass::spool {

constexpr const char* kCpuPeriodVariable = "WARPGLASS_CPU_PERIOD";
constexpr const char* kWaitThresholdVariable = "WARPGLASS_WAIT_THRESHOLD";
constexpr const char* kCollectorFile = "libwarpglass_collect.so";
constexpr const char* kShimFile = "libwarpglass_shim.so";

enum class CodeKind : uint32_t {
  kBinary,  // text: its path
  // Text: the function's name, NUL, its file, NUL, and its table of lines in that version's format.
  kPython38,
  kPython310,
  kPython311,
  kOperator,      // text: its name
  kBlockingCall,  // text: its name
  kModule,        // of PyTorch. Text: its name, NUL, its class
};

// Sent before the key is used, and maybe again.
struct CodeDefined {
  uint64_t key;
  CodeKind kind;
  int32_t first_line;
};

// The text of the three events that follow is an array of these, innermost first.
struct RawFrame {
  uint64_t code;    // 0 for code that is in no binary
  uint64_t offset;  // an address as the binary was linked, or a position in Python's bytecode
};

// `outer`, here and below, is 0 or a stack that goes around the frames.
struct StackDefined {
  uint64_t key;
  uint64_t outer;
};

enum class CpuMode : uint8_t { kUnknown, kUser, kKernel };

struct CpuSample {
  uint64_t outer;
  int64_t cpu_ns;  // that it stands for
  int32_t thread;
  CpuMode mode;
};

// Its innermost frame names the call.
struct Wait {
  int64_t start;
  int64_t end;
  uint64_t outer;
  int32_t thread;
};

// Text: the name, NUL, then for each argument a byte: kZeroArgument, kOtherArgument, or a tensor's type as PyTorch
// numbers it. After a tensor's come its rank, as a byte, and its sizes in LEB128.
struct OperatorBegin {
  uint64_t stack;
  uint64_t module;
  uint32_t depth;
};
constexpr uint8_t kZeroArgument = 254;  // such as False
constexpr uint8_t kOtherArgument = 255;

struct OperatorEnd {
  uint32_t depth;
};

enum class CpuProblem : uint32_t {
  kNoPerfEvents,
  kNoClock,
  kNoKernelTime,
  kUnknownPython,
  kUnknownTorch,
  kThreadSanitizer
};

// Text: any detail for the message.
struct CpuTrouble {
  CpuProblem problem;
  int32_t error;  // an errno, or 0
};

}  // namespace warpglass::spool
