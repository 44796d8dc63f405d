// The stand-in for CUPTI: its activity buffers. Like the real one, it keeps a buffer until every record in it has
// finished or the flush is forced.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <deque>
#include <mutex>
#include <set>
#include <utility>

#include "controls.h"
#include "records.h"

namespace {

struct Buffer {
  uint8_t* data = nullptr;
  size_t size = 0;
  size_t used = 0;
  uint64_t finished = 0;
  bool full = false;
};

struct Activity {
  std::recursive_mutex mutex;  // held during the client's callbacks, which call back
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::set<CUpti_ActivityKind> kinds;
  std::deque<Buffer> buffers;
  uint64_t clock_shift = 0;
  size_t dropped = 0;
  bool spoils_next = false;
  CUptiResult flush_result = CUPTI_SUCCESS;
  bool detached = false;
};

Activity& activity = *new Activity;  // used by exit handlers

// An older record is the start of the newer one, and the next record follows it at once.
size_t size_of(CUpti_Activity* record) {
#if STANDIN_VERSION < 130000
  switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return sizeof(CUpti_ActivityKernel9);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return sizeof(CUpti_ActivityMemcpy5);
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return sizeof(CUpti_ActivityMemory3);
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      return sizeof(CUpti_ActivityUnifiedMemoryCounter2);
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      if (uint32_t version = 0; cuptiGetVersion(&version) == CUPTI_SUCCESS && version < 21)
        return sizeof(CUpti_ActivityOverhead);
      break;
    default:
      break;
  }
#endif
  size_t size = 0;
  standin::visit_record(record, [&](const auto& typed) { size = sizeof typed; });
  return size;
}

Buffer* buffer_with_room(size_t bytes) {
  if (!activity.buffers.empty() && !activity.buffers.back().full) {
    Buffer& last = activity.buffers.back();
    if (last.used + bytes <= last.size) return &last;
    last.full = true;
  }
  Buffer fresh;
  size_t max_records = 0;
  activity.request(&fresh.data, &fresh.size, &max_records);
  return fresh.data == nullptr ? nullptr : &activity.buffers.emplace_back(fresh);
}

CUptiResult set_kind(CUpti_ActivityKind kind, bool on) {
  const std::lock_guard lock(activity.mutex);
  activity.kinds.erase(kind);
  if (on) activity.kinds.insert(kind);
  return CUPTI_SUCCESS;
}

}  // namespace

bool standin_add_record(CUpti_Activity* record, uint64_t finished) {
  const std::lock_guard lock(activity.mutex);
  if (!activity.kinds.contains(record->kind)) return false;
  standin::visit_record(record, [](auto& typed) {
    standin::change_times(typed, [](uint64_t time) { return time + activity.clock_shift; });
  });
  Buffer* buffer = buffer_with_room(size_of(record));
  if (buffer == nullptr) {
    standin_drop_record();
    return true;
  }
  auto* stored = static_cast<CUpti_Activity*>(std::memcpy(buffer->data + buffer->used, record, size_of(record)));
  if (std::exchange(activity.spoils_next, false)) stored->kind = CUPTI_ACTIVITY_KIND_INVALID;
  buffer->used += size_of(record);
  buffer->finished = std::max(buffer->finished, finished);
  return true;
}

bool standin_is_enabled(CUpti_ActivityKind kind) {
  const std::lock_guard lock(activity.mutex);
  return activity.kinds.contains(kind);
}

void standin_drop_record() {
  const std::lock_guard lock(activity.mutex);
  ++activity.dropped;
}

void standin_spoil_next_record() {
  const std::lock_guard lock(activity.mutex);
  activity.spoils_next = true;
}

void standin_starve(int records) {
  const std::lock_guard lock(activity.mutex);
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  activity.dropped += records;
}

void standin_fail_flushes(int result) {
  const std::lock_guard lock(activity.mutex);
  activity.flush_result = static_cast<CUptiResult>(result);
}

void standin_fail_fatally(int result) {
  CUpti_StateData state{};
  state.notification.result = static_cast<CUptiResult>(result);
  standin_notify(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &state);
  cuptiUnsubscribe(nullptr);
  const std::lock_guard lock(activity.mutex);
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  activity.kinds.clear();
  activity.detached = true;
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  activity.request = request;
  activity.complete = complete;
  return CUPTI_SUCCESS;
}

// Of several readings of both clocks, takes the one that was least disturbed.
CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  uint64_t quickest = standin::kNever;
  for (int reading = 0; reading < 10; ++reading) {
    const uint64_t before = standin::now(), theirs = clock(), took = standin::now() - before;
    if (took < quickest) activity.clock_shift = theirs - before;
    quickest = std::min(quickest, took);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { return set_kind(kind, true); }
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { return set_kind(kind, false); }

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  const std::lock_guard lock(activity.mutex);
  if (activity.detached && flags != 0) std::puts("flushed after detaching");
  if (activity.flush_result != CUPTI_SUCCESS) return activity.flush_result;
  const uint64_t limit = (flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != 0 ? standin::kNever : standin::now();
  for (const Buffer& buffer : std::exchange(activity.buffers, {})) {
    if (buffer.finished <= limit) {
      activity.complete(nullptr, 0, buffer.data, buffer.size, buffer.used);
    } else {
      activity.buffers.push_back(buffer);
    }
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<uint8_t*>(*record) + size_of(*record);
  if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  if (reinterpret_cast<CUpti_Activity*>(next)->kind == CUPTI_ACTIVITY_KIND_INVALID) return CUPTI_ERROR_INVALID_KIND;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* dropped) {
  const std::lock_guard lock(activity.mutex);
  *dropped = std::exchange(activity.dropped, 0);
  return CUPTI_SUCCESS;
}

// Settings that make no difference to a replay.
CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute, size_t*, void*) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig*, uint32_t) {
  return CUPTI_SUCCESS;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
