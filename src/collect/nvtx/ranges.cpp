#include "collect/nvtx/ranges.h"

#include <array>
#include <bit>

#include "collect/capture.h"
#include "collect/lane.h"
#ifdef WARPGLASS_HAVE_NVTX_PAYLOADS
#include "collect/nvtx/payloads/render.h"
#endif

namespace warpglass::collect::nvtx {
namespace {

using spool::PayloadType;

constexpr nvtxRangeId_t kIsWatched = nvtxRangeId_t{1} << 62;
constexpr nvtxEventAttributes_t kNoAttributes{};

// The calling thread's push/pop stack in one domain.
struct Stack {
  uint32_t domain;
  uint32_t depth;
  uint32_t watched_depth;  // `depth` inside the watched range, or 0
};

struct Thread {
  Lane* lane;
  std::array<Stack, 32> stacks;  // room for as many domains as may have a range open at once
};

// Each use of thread storage is a call, in a library that is loaded late. The `asm` keeps the compiler to one.
Thread& this_thread_state() {
  static constinit thread_local Thread state{};
  Thread* thread = &state;
  asm("" : "+r"(thread));
  if (thread->lane == nullptr) [[unlikely]]
    thread->lane = &thread_lane;
  return *thread;
}

const std::string* const watched = watched_range();

Stack* stack_of(Thread& thread, uint32_t domain) {
  for (Stack& stack : thread.stacks) {
    if (stack.domain == domain) return &stack;
  }
  for (Stack& stack : thread.stacks) {
    if (stack.depth == 0) return &(stack = {domain, 0, 0});
  }
  return nullptr;
}

bool is_watched(const Described& range) { return watched != nullptr && range.message.text() == *watched; }

void set_payload(const nvtxEventAttributes_t& attributes, spool::Annotation& annotation) {
  const auto set = [&](PayloadType type, uint64_t bits) {
    annotation.payload_type = type;
    annotation.payload = bits;
  };
  const auto& payload = attributes.payload;
  switch (attributes.payloadType) {
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT64:
      return set(PayloadType::kUnsigned, payload.ullValue);
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT32:
      return set(PayloadType::kUnsigned, payload.uiValue);
    case NVTX_PAYLOAD_TYPE_INT64:
      return set(PayloadType::kSigned, payload.llValue);
    case NVTX_PAYLOAD_TYPE_INT32:
      return set(PayloadType::kSigned, int64_t{payload.iValue});
    case NVTX_PAYLOAD_TYPE_DOUBLE:
      return set(PayloadType::kDouble, std::bit_cast<uint64_t>(payload.dValue));
    case NVTX_PAYLOAD_TYPE_FLOAT:
      return set(PayloadType::kFloat, std::bit_cast<uint32_t>(payload.fValue));
    default:
      return;
  }
}

template <class Event>
void emit_described(const Event& event, const Described& described) {
  if (!described.json.empty()) emit(spool::StructuredPayload{}, described.json);
  emit(event, described.message.text());
}

}  // namespace

Described::Described(const nvtxEventAttributes_t* attributes, nvtxDomainHandle_t domain)
    : message((attributes == nullptr ? kNoAttributes : *attributes).messageType,
              (attributes == nullptr ? kNoAttributes : *attributes).message) {
  annotation.domain = domain_id(domain);
  annotation.registered_string = message.number();
  if (attributes == nullptr) return;
  annotation.category = attributes->category;
  annotation.has_color = attributes->colorType == NVTX_COLOR_ARGB;
  annotation.color = attributes->color;
  set_payload(*attributes, annotation);
#ifdef WARPGLASS_HAVE_NVTX_PAYLOADS
  if (attributes->payloadType == NVTX_PAYLOAD_TYPE_EXT && attributes->reserved0 > 0) {
    const auto* payloads = std::bit_cast<const nvtxPayloadData_t*>(attributes->payload.ullValue);
    add_payloads(domain, {payloads, static_cast<size_t>(attributes->reserved0)}, *this);
  }
#endif
}

int push(const Described& range) {
  Thread& thread = this_thread_state();
  Stack* stack = stack_of(thread, range.annotation.domain);
  if (stack == nullptr) {
    report_trouble(spool::Problem::kTooDeep, 1);
    return NVTX_NO_PUSH_POP_TRACKING;
  }
  const uint32_t depth = stack->depth++;
  if (stack->watched_depth == 0 && is_watched(range)) {
    stack->watched_depth = stack->depth;
    enter_watched_range();
  }
  if (depth < spool::kMaxRangeDepth) {
    if (!range.json.empty()) emit(spool::StructuredPayload{}, range.json);
    thread.lane->emit_now(spool::Push{range.annotation, depth}, range.message.text());
  } else {
    report_trouble(spool::Problem::kTooDeep, 1);
  }
  return static_cast<int>(depth);
}

int push(const char* text) {
  Thread& thread = this_thread_state();
  Stack* stack = stack_of(thread, 0);
  if (stack == nullptr || stack->depth >= spool::kMaxRangeDepth || watched != nullptr) [[unlikely]]
    return push(Described(text));
  const uint32_t depth = stack->depth++;
  thread.lane->emit_now(spool::PlainPush{depth}, text_of(text));
  return static_cast<int>(depth);
}

int pop(nvtxDomainHandle_t domain, std::string_view json) {
  Thread& thread = this_thread_state();
  Stack* stack = stack_of(thread, domain_id(domain));
  if (stack == nullptr || stack->depth == 0) return -1;
  const uint32_t depth = --stack->depth;
  if (depth < spool::kMaxRangeDepth) thread.lane->emit_now(spool::Pop{stack->domain, depth}, json);
  if (stack->watched_depth > depth) {
    stack->watched_depth = 0;
    leave_watched_range();
  }
  return static_cast<int>(depth);
}

nvtxRangeId_t start(const Described& range) {
  static std::atomic<nvtxRangeId_t> last_id = 0;
  nvtxRangeId_t id = last_id.fetch_add(1, std::memory_order_relaxed) + 1;
  if (is_watched(range)) {
    id |= kIsWatched;
    enter_watched_range();
  }
  emit_described(spool::RangeStart{range.annotation, id}, range);
  return id;
}

void end(nvtxRangeId_t id, std::string_view json) {
  emit(spool::RangeEnd{id}, json);
  if ((id & kIsWatched) != 0) leave_watched_range();
}

void mark(const Described& event) { emit_described(spool::Mark{event.annotation}, event); }

}  // namespace warpglass::collect::nvtx
