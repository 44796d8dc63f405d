// What a process writes to its spool: an EventHeader, one of the structs below, then any text.
// All times are spool::now()'s. Ids are CUPTI's or NVTX's own.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <variant>

#include "spool/counter_events.h"
#include "spool/cpu_events.h"
#include "spool/region_events.h"
#include "spool/source_events.h"

namespace warpglass::spool {

struct EventHeader {
  uint16_t type;  // index in AnyEvent
  uint16_t body_size;
  uint32_t text_size;
  int64_t time;  // when it was written, which for CUPTI's records is long after they happened
};

constexpr size_t padded(size_t size) { return (size + 7) & ~size_t{7}; }
constexpr size_t kMaxEventText = 4000;
constexpr size_t kMaxText = size_t{64} << 10;
constexpr uint32_t kMaxRangeDepth = 1000;
constexpr uint32_t kNoId = 0xffffffff;

// ---- Any source ----

// The front of a text too long for one event. The lane's next event has the rest.
struct TextPart {
  bool first;
};

// Text: the command line, its words ended by NUL.
struct Started {
  int32_t parent_pid;
  int32_t rank;        // -1 if none
  int32_t world_size;  // likewise
};

enum class Problem : uint32_t {
  kNoCupti,
  kCuptiFailed,
  kCuptiHeldByOther,
  kCuptiTakenOver,
  kNoUnifiedMemory,
  kDroppedByCupti,
  kUntimed,
  kNameTruncated,
  kTooDeep,
  // Of measuring. Text: the call that failed, or the kernel's mangled name.
  kCountersForbidden,
  kCountersBusy,
  kCountersFailed,
  kNoCounterLibraries,
  kNeverAlone,
  kNotReplayed,  // text: why
  kRestoreFailed,
  kBudgetSpent,
  kGpuMetricsLost,
  kNoOpenMpTools,
};

// Text: any detail for the message.
struct Trouble {
  Problem problem;
  uint64_t count;
};

enum class Cause : uint32_t {
  kSetup,
  kInstrumentation,
  kBuffer,
  kFlush,
  kWindow,
  kBacklog,
  kExit,
  kCounters,
  kSampling,
  // The driver's own work, not ours.
  kCompile,
  kModule,
  kFunction,
};

struct Delay {
  int64_t start;
  int64_t end;
  Cause cause;
  int32_t thread;
  uint32_t correlation;
  bool blocking;
};

// The program itself opened or closed its window.
struct WindowEdge {
  bool open;
};

enum class Named : uint32_t {
  kThread,
  kSystemThread,  // by the operating system, not through NVTX
  kDomain,
  kCategory,  // id: the domain, then the category in the low 32 bits
  kRegisteredString,
  kStream,
  kContext,
  kDevice,
  kKernel,
  kCall,
  kFunction,     // in a cubin, mangled
  kStallReason,  // as CUPTI names it
  kSite,
};

// Text: the name.
struct Name {
  Named kind;
  uint64_t id;
};

// Kernel names sent so far will be sent again before they are used.
struct ForgetKernelNames {};

// ---- NVTX ----

enum class PayloadType : uint8_t { kNone, kUnsigned, kSigned, kDouble, kFloat, kStructured };

// Text: the message, unless `registered_string` names it.
struct Annotation {
  uint64_t payload;
  uint32_t registered_string;
  uint32_t domain;
  uint32_t category;
  uint32_t color;
  bool has_color;
  PayloadType payload_type;
};

// Text: JSON, for the lane's next annotation.
struct StructuredPayload {};

// Each carries its depth in the domain, so that a lost event cannot pair the others wrongly.
struct Push {
  Annotation annotation;
  uint32_t depth;
};
// Text: the message. It is in the default domain, and has no attributes.
struct PlainPush {
  uint32_t depth;
};
// Text, here and in RangeEnd: JSON, with more fields for the payload.
struct Pop {
  uint32_t domain;
  uint32_t depth;
};

struct RangeStart {
  Annotation annotation;
  uint64_t id;
};
struct RangeEnd {
  uint64_t id;
};

struct Mark {
  Annotation annotation;
};

// ---- CUDA ----

struct CudaStarted {
  int32_t driver_version;
  uint32_t cupti_version;  // 0 if CUPTI is not tracing
};

// Text: the product name.
struct Device {
  uint32_t ordinal;
  std::array<uint8_t, 16> uuid;
  uint64_t memory_bytes;
  // -1 where the driver did not say.
  int32_t compute_major, compute_minor, sm_count, l2_bytes, sm_clock_khz, memory_clock_khz, memory_bus_bits;
  int32_t warp_size, max_threads_per_sm, max_blocks_per_sm, max_threads_per_block;
  int32_t registers_per_sm, registers_per_block;
  int32_t shared_bytes_per_sm, shared_bytes_per_block, reserved_shared_bytes_per_block;
  int32_t pci_domain, pci_bus, pci_device;
};

struct ContextCreated {
  uint32_t context;
  uint32_t device;
};

struct ContextDestroyed {
  uint32_t context;
};

struct NodeCreated {
  uint64_t node;
  uint64_t stack;  // its key, or 0
};
struct NodeCloned {
  uint64_t node;
  uint64_t original;
};
struct NodeDestroyed {
  uint64_t node;
};

// Every record of work launched before `complete` has been written.
struct Watermark {
  int64_t complete;
  bool last;  // and the process is ending
};

struct GpuWork {
  int64_t start;
  int64_t end;
  uint64_t node;
  uint32_t graph;  // 0 outside graphs
  uint32_t device;
  uint32_t context;
  uint32_t stream;
  uint32_t correlation;
};

struct Kernel {
  GpuWork work;
  uint64_t name;
  std::array<int32_t, 3> grid, block;
  std::array<uint32_t, 3> cluster;
  int32_t static_shared_bytes;
  int32_t dynamic_shared_bytes;
  uint32_t shared_config_bytes;
  uint32_t local_bytes;
  uint16_t registers;
  bool cooperative;
};

enum class Memory : uint8_t { kUnknown, kPageable, kPinned, kDevice, kArray, kManaged };
enum class Direction : uint8_t { kUnknown, kHtoD, kDtoH, kDtoD, kHtoH, kPtoP };

struct Copy {
  GpuWork work;
  uint64_t bytes;
  uint32_t source_device;  // kNoId unless between peers
  uint32_t destination_device;
  Direction direction;
  Memory source;
  Memory destination;
};

struct Memset {
  GpuWork work;
  uint64_t bytes;
  uint32_t value;
  Memory memory;
};

struct WholeGraph {
  GpuWork work;
};

struct Call {
  int64_t start;
  int64_t end;
  uint32_t name;
  uint32_t correlation;
  uint32_t result;
  bool driver;
  bool nested;     // in a runtime call
  uint64_t stack;  // its key, or 0
};

enum class SyncKind : uint8_t { kUnknown, kEvent, kStreamWait, kStream, kContext };

struct Sync {
  int64_t start;
  int64_t end;
  uint64_t event;  // its handle, or 0
  uint32_t context, stream, correlation;
  SyncKind kind;
};

struct EventRecord {
  int64_t time;
  uint64_t event;
  uint32_t context, stream, correlation;
};

struct Allocation {
  int64_t time;
  uint64_t address;
  uint64_t bytes;
  uint32_t device, context, stream, correlation;
  Memory memory;
  bool freed;
};

enum class MigrationCause : uint8_t { kUnknown, kUser, kCoherence, kPrefetch, kEviction, kAccessCounters };

struct Migration {
  int64_t start;
  int64_t end;
  uint64_t address;
  uint64_t bytes;
  uint32_t device;
  Direction direction;
  MigrationCause cause;
};

enum class Access : uint8_t { kUnknown, kRead, kWrite, kAtomic, kPrefetch };

struct PageFault {
  int64_t start;
  int64_t end;
  uint64_t address;
  uint64_t faults;
  uint32_t device;  // kNoId on the CPU
  Access access;
};

using AnyEvent =
    std::variant<TextPart, Started, Trouble, Delay, WindowEdge, Name, ForgetKernelNames, StructuredPayload, Push, Pop,
                 RangeStart, RangeEnd, Mark, CudaStarted, Device, ContextCreated, ContextDestroyed, NodeCreated,
                 NodeCloned, NodeDestroyed, Watermark, Kernel, Copy, Memset, WholeGraph, Call, Sync, EventRecord,
                 Allocation, Migration, PageFault, CubinPiece, PcSamples, SamplingTotals, InstructionCounts,
                 CountedLaunch, CodeDefined, StackDefined, CpuSample, Wait, OperatorBegin, OperatorEnd, CpuTrouble,
                 Holding, Chosen, Measured, CountersMissing, NodeUnrolled, GpuMetrics, PlainPush, Enter, Leave,
                 LeaveWithBytes, Detail, Muted>;

template <class Event>
constexpr uint16_t kTypeOf = AnyEvent(std::in_place_type<Event>).index();

}  // namespace warpglass::spool
