// Later versions of a record only add fields at its end, so each is read as its newest version, and fields that
// CUPTI 12.0 lacked are read only where the loaded version has them.
#include "collect/cuda/translator.h"

#include <algorithm>
#include <climits>
#include <utility>

namespace warpglass::collect::cuda {
namespace {

using spool::Cause;
using spool::Direction;
using spool::kNoId;
using spool::Memory;

constexpr size_t kMaxNamedKernelBytes = size_t{16} << 20;  // of names that `record` holds for us

const int64_t load_time = spool::now();
const int64_t clock_shift = spool::clock_ns(CLOCK_REALTIME) - load_time;

template <class Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

// For enumerations of ours that number their values as CUPTI's do.
template <class Enum>
Enum up_to(Enum last, uint32_t value) {
  return value <= static_cast<uint32_t>(last) ? static_cast<Enum>(value) : Enum::kUnknown;
}

Memory memory_of(uint32_t kind) {
  if (kind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC) return Memory::kDevice;
  if (kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC) return Memory::kManaged;
  return up_to(Memory::kManaged, kind);
}

Direction direction_of(uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return Direction::kHtoD;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return Direction::kDtoH;
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
      return Direction::kDtoD;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return Direction::kHtoH;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return Direction::kPtoP;
    default:
      return Direction::kUnknown;
  }
}

std::optional<Cause> cause_of(CUpti_ActivityOverheadKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH:
      return Cause::kFlush;
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION:
      return Cause::kInstrumentation;
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE:
    case CUPTI_ACTIVITY_OVERHEAD_UVM_ACTIVITY_INIT:
      return Cause::kSetup;
    case CUPTI_ACTIVITY_OVERHEAD_ACTIVITY_BUFFER_REQUEST:
      return Cause::kBuffer;
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER:
      return Cause::kCompile;
    case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING:
      return Cause::kModule;
    case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING:
      return Cause::kFunction;
    default:
      return std::nullopt;
  }
}

template <class Record>
spool::GpuWork work_of(const Record& record) {
  spool::GpuWork work{time_of(record.start), time_of(record.end), 0, record.graphId, record.deviceId, record.contextId,
                      record.streamId,       record.correlationId};
  if constexpr (requires { record.graphNodeId; }) work.node = record.graphNodeId;
  return work;
}

template <class Record>
spool::Copy copy_of(const Record& record, uint32_t source_device, uint32_t destination_device) {
  return {work_of(record),
          record.bytes,
          source_device,
          destination_device,
          direction_of(record.copyKind),
          memory_of(record.srcKind),
          memory_of(record.dstKind)};
}

// A graph that begins with a host node has no first device or context. Only a record that can say so has the last ones.
spool::GpuWork work_of_graph(const CUpti_ActivityGraphTrace2& record, uint32_t cupti_version) {
  constexpr uint32_t kFirstWithEnd = 22;  // CUPTI 12.4
  constexpr uint32_t kOnHost = INT_MAX;
  spool::GpuWork work = work_of(record);
  if (work.device != kOnHost) return work;
  const bool has_end = cupti_version >= kFirstWithEnd && record.endDeviceId != kOnHost;
  work.device = has_end ? record.endDeviceId : kNoId;
  work.context = has_end ? record.endContextId : kNoId;
  return work;
}

// Whether anything was written past `last`, the last record that could be read, if any. Buffers are lent zeroed.
bool holds_more(std::span<const uint8_t> buffer, const CUpti_Activity* last) {
  constexpr size_t kLargerThanAnyRecord = 512;
  const size_t read =
      last == nullptr ? 0 : reinterpret_cast<const uint8_t*>(last) - buffer.data() + kLargerThanAnyRecord;
  return std::ranges::any_of(buffer.subspan(std::min(read, buffer.size())), [](uint8_t byte) { return byte != 0; });
}

}  // namespace

uint64_t cupti_clock() { return spool::now() + clock_shift; }

int64_t time_of(uint64_t cupti_timestamp) { return static_cast<int64_t>(cupti_timestamp - clock_shift); }

void Translator::send_untraced(const spool::Kernel& kernel, const char* name) {
  const std::lock_guard lock(mutex_);
  time_ = spool::now();
  kernel_name(name);
  send(kernel);
}

void Translator::translate(std::span<uint8_t> buffer) {
  const std::lock_guard lock(mutex_);
  time_ = spool::now();
  CUpti_Activity* record = nullptr;
  const CUpti_Activity* last = nullptr;
  CUptiResult result = CUPTI_SUCCESS;
  while ((result = cupti_.cuptiActivityGetNextRecord(buffer.data(), buffer.size(), &record)) == CUPTI_SUCCESS) {
    translate(*record);
    last = record;
  }
  // CUPTI cannot step over an incomplete record, so it is not known how many are lost.
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED && holds_more(buffer, last))
    send(spool::Trouble{spool::Problem::kCuptiFailed, 0}, cupti_.describe("cuptiActivityGetNextRecord", result));
  if (untimed_ > 0) send(spool::Trouble{spool::Problem::kUntimed, std::exchange(untimed_, 0)});
}

void Translator::send_watermark(spool::Watermark watermark, bool final) {
  const std::lock_guard lock(mutex_);
  if (sent_final_) return;
  sent_final_ = final;
  time_ = spool::now();
  send(watermark);
}

template <class Event>
void Translator::send_timed(const Event& event, int64_t start, int64_t end) {
  constexpr int64_t kClockError = 1'000'000'000;
  if (start >= load_time && start <= end && end <= time_ + kClockError) {
    send(event);
  } else {
    ++untimed_;
  }
}

void Translator::translate(const CUpti_Activity& record) {
  const auto send_work = [&](const auto& event) { send_timed(event, event.work.start, event.work.end); };
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return kernel(as<CUpti_ActivityKernel10>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return send_work(copy_of(as<CUpti_ActivityMemcpy6>(record), kNoId, kNoId));
    case CUPTI_ACTIVITY_KIND_MEMCPY2: {
      const auto& copy = as<CUpti_ActivityMemcpyPtoP4>(record);
      return send_work(copy_of(copy, copy.srcDeviceId, copy.dstDeviceId));
    }
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto& fill = as<CUpti_ActivityMemset4>(record);
      return send_work(spool::Memset{work_of(fill), fill.bytes, fill.value, memory_of(fill.memoryKind)});
    }
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
      return send_work(spool::WholeGraph{work_of_graph(as<CUpti_ActivityGraphTrace2>(record), cupti_.version)});
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return allocation(as<CUpti_ActivityMemory4>(record));
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      return unified_memory(as<CUpti_ActivityUnifiedMemoryCounter3>(record));
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      return overhead(as<CUpti_ActivityOverhead3>(record));
    default:
      return;
  }
}

uint64_t Translator::kernel_name(const char* name) {
  const std::string_view text = name == nullptr ? "" : name;
  const uint64_t id = kernel_name_id(text);
  if (named_kernels_.contains(id)) return id;
  if (named_kernel_bytes_ > kMaxNamedKernelBytes && send(spool::ForgetKernelNames{})) {
    named_kernels_.clear();
    named_kernel_bytes_ = 0;
  }
  if (send(spool::Name{spool::Named::kKernel, id}, text)) {
    constexpr size_t kBytesPerEntry = 128;
    named_kernels_.insert(id);
    named_kernel_bytes_ += text.size() + kBytesPerEntry;
  }
  return id;
}

void Translator::kernel(const CUpti_ActivityKernel10& record) {
  const spool::Kernel event{work_of(record),
                            kernel_name(record.name),
                            {record.gridX, record.gridY, record.gridZ},
                            {record.blockX, record.blockY, record.blockZ},
                            {record.clusterX, record.clusterY, record.clusterZ},
                            record.staticSharedMemory,
                            record.dynamicSharedMemory,
                            record.sharedMemoryExecuted,
                            record.localMemoryPerThread,
                            record.registersPerThread,
                            record.launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE ||
                                record.launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_MULTI_DEVICE};
  if (keeps_kernel_times_ && record.start != 0 && record.start <= record.end) kernel_times_.add(event);
  send_timed(event, event.work.start, event.work.end);
}

void Translator::allocation(const CUpti_ActivityMemory4& record) {
  const spool::Allocation event{time_of(record.timestamp),
                                record.address,
                                record.bytes,
                                record.deviceId,
                                record.contextId,
                                record.isAsync != 0 ? record.streamId : kNoId,
                                record.correlationId,
                                memory_of(record.memoryKind),
                                record.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE};
  if (event.memory == Memory::kManaged) saw_managed_memory_ = true;
  send_timed(event, event.time, event.time);
}

void Translator::unified_memory(const CUpti_ActivityUnifiedMemoryCounter3& record) {
  const int64_t start = time_of(record.start);
  const int64_t end = time_of(record.end);
  const auto migration = [&](Direction direction, uint32_t device) {
    const auto cause = up_to(spool::MigrationCause::kAccessCounters, record.flags);
    send_timed(spool::Migration{start, end, record.address, record.value, device, direction, cause}, start, end);
  };
  const auto access = up_to(spool::Access::kPrefetch, record.flags);
  switch (record.counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
      return migration(Direction::kHtoD, record.dstId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
      return migration(Direction::kDtoH, record.srcId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD:
      return migration(Direction::kDtoD, record.dstId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT:
      return send_timed(spool::PageFault{start, start, record.address, 1, kNoId, access}, start, start);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
      return send_timed(spool::PageFault{start, end, record.address, record.value, record.srcId, access}, start, end);
    default:
      return;
  }
}

void Translator::overhead(const CUpti_ActivityOverhead3& record) {
  constexpr uint32_t kFirstWithCorrelation = 21;  // CUPTI 12.3
  const std::optional<Cause> cause = cause_of(record.overheadKind);
  const int64_t start = time_of(record.start);
  const int64_t end = time_of(record.end);
  if (!cause || start < load_time || end < start) return;
  const auto thread =
      static_cast<int32_t>(record.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD ? record.objectId.pt.threadId : 0);
  send(spool::Delay{start, end, *cause, thread, cupti_.version >= kFirstWithCorrelation ? record.correlationId : 0,
                    thread != own_thread_ && cause != Cause::kFlush});
}

}  // namespace warpglass::collect::cuda
