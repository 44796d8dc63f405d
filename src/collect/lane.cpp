#include "collect/lane.h"

#include <pthread.h>
#include <sys/prctl.h>

#include <algorithm>
#include <utility>

#include "collect/attachment.h"
#include "collect/guard.h"

namespace warpglass::collect {
namespace {

using spool::ChunkState;
using spool::Spool;

// `record` never waits for a disk, so this long without progress means that it is stopped or gone.
constexpr int64_t kPatienceNs = 1'000'000'000;
constexpr int64_t kRetryNs = 200'000;

// Until `record` frees a chunk beyond this count, events are dropped without waiting.
std::atomic<int64_t> gave_up_at_freed = -1;

// One that was used before if there is any, so that few pages are ever touched. Chunks are freed in the order in which
// they were filled, so the search goes round from `first`.
spool::Chunk* claim_chunk(Spool& spool, uint32_t first) {
  const uint32_t used = std::min<uint32_t>(spool.chunks_touched, spool::kChunkCount);
  for (uint32_t step = 0; step < spool::kChunkCount; ++step) {
    const uint32_t index = step < used ? (first + step) % used : step;
    std::atomic<ChunkState>& state = spool.chunks[index].state;
    ChunkState expected = ChunkState::kFree;
    if (state.load(std::memory_order_relaxed) != expected ||
        !state.compare_exchange_strong(expected, ChunkState::kClaimed)) {
      continue;
    }
    uint32_t touched = spool.chunks_touched;
    while (touched <= index && !spool.chunks_touched.compare_exchange_weak(touched, index + 1)) {
    }
    return &spool.chunks[index];
  }
  return nullptr;
}

spool::Chunk* wait_for_chunk(Spool& spool) {
  uint32_t freed = spool.chunks_freed;
  for (int64_t waited = 0; waited < kPatienceNs; waited += kRetryNs) {
    const int64_t before = spool::now();
    spool::wait_for_change(spool.chunks_freed, freed, kRetryNs);
    if (spool::Chunk* chunk = claim_chunk(spool, 0)) return chunk;
    // A long gap means that we were stopped too, as by Ctrl-Z.
    waited += std::min(spool::now() - before, 10 * kRetryNs) - kRetryNs;
    if (const uint32_t latest = spool.chunks_freed; std::exchange(freed, latest) != latest) waited = 0;
  }
  gave_up_at_freed = freed;
  return nullptr;
}

void seal_at_thread_exit() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void*) { thread_lane.seal(); });
    return created;
  }();
  pthread_setspecific(key, &thread_lane);
}

// Only one that the program chose: it may run through millions of threads that just bear its own name.
void send_system_thread_name() {
  std::array<char, 16> name{};
  if (prctl(PR_GET_NAME, name.data()) != 0) return;
  if (std::strncmp(name.data(), program_invocation_short_name, name.size() - 1) == 0) return;
  emit(spool::Name{spool::Named::kSystemThread, static_cast<uint64_t>(this_thread())}, name.data());
}

}  // namespace

constinit thread_local Lane thread_lane;

int32_t this_thread() { return static_cast<int32_t>(syscall(SYS_gettid)); }

void forget_thread_lane() {
  thread_lane = {};
  gave_up_at_freed = -1;
}

void begin_thread_lane() {
  const Unobserved unobserved;
  thread_lane.begun_ = true;
  if (attached_spool() != nullptr) send_system_thread_name();
}

void Lane::seal() {
  if (chunk_ != nullptr) chunk_->state.store(ChunkState::kSealed, std::memory_order_release);
  chunk_ = nullptr;
  room_ = 0;
}

bool Lane::count_loss() {
  if (Spool* spool = attached_spool()) ++spool->lost_events;
  return false;
}

bool Lane::take_chunk() {
  const Unobserved unobserved;
  Spool* spool = attached_spool();
  if (spool == nullptr) return false;
  seal();
  const bool gave_up = gave_up_at_freed == spool->chunks_freed;
  chunk_ = gave_up ? nullptr : claim_chunk(*spool, next_chunk_);
  const int64_t wait_start = chunk_ == nullptr && !gave_up ? spool::now() : 0;
  if (wait_start != 0) chunk_ = wait_for_chunk(*spool);
  if (chunk_ == nullptr) return count_loss();

  chunk_->published_bytes.store(0, std::memory_order_relaxed);
  chunk_->sequence = ++spool->next_sequence;
  if (id_ == 0) id_ = chunk_->sequence;
  chunk_->lane = id_;
  const bool own_thread = begun_;  // only a thread's own is; a signal handler must not touch thread_lane
  if (!own_thread || thread_ == 0) thread_ = this_thread();
  chunk_->thread = thread_;
  chunk_->state.store(ChunkState::kOpen, std::memory_order_release);
  next_chunk_ = chunk_ - spool->chunks.data();
  cursor_ = spool->data[next_chunk_++].data();
  room_ = spool::kChunkBytes;

  if (own_thread) seal_at_thread_exit();
  if (wait_start != 0) {
    write(spool::Delay{wait_start, spool::now(), spool::Cause::kBacklog, chunk_->thread, 0, own_thread}, {},
          wait_start);
  }
  return true;
}

std::string_view Lane::write_front_of(std::string_view text, int64_t time) {
  if (text.size() > spool::kMaxText) {
    text = text.substr(0, spool::kMaxText);
    write(spool::Trouble{spool::Problem::kNameTruncated, 1}, {}, time);
  }
  for (bool first = true; text.size() > spool::kMaxEventText; first = false) {
    if (!write(spool::TextPart{first}, text.substr(0, spool::kMaxEventText), time)) return {};
    text.remove_prefix(spool::kMaxEventText);
  }
  return text;
}

}  // namespace warpglass::collect
