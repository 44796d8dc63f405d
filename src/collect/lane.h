// Writing events. The usual path is a bounds check, two copies and one store: no lock, allocation or system call.
#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>

#include "collect/cycle_clock.h"
#include "spool/events.h"
#include "spool/layout.h"

namespace warpglass::collect {

int32_t this_thread();

// What a thread does once, before its first event is timed: in a forked child, that includes attaching.
void begin_thread_lane();

// One ordered stream of events, used by one thread at a time.
class Lane {
 public:
  // False, with the loss counted, if there is no room, or if this is a signal handler that has interrupted the lane.
  template <class Event>
  [[gnu::always_inline]] bool emit(const Event& event, std::string_view text, int64_t time) {
    if (writing_) [[unlikely]]
      return count_loss();
    writing_ = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const bool written = write(event, text, time);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    writing_ = false;
    return written;
  }

  // For a thread's own lane. Timed by the cycle counter, so up to 150 ns early, but never before the lane's last
  // event: use it only where no other thread's event must come first by less. Returns the time, or 0 if it was lost.
  template <class Event>
  [[gnu::always_inline]] int64_t emit_now(const Event& event, std::string_view text = {}) {
    if (!begun_) [[unlikely]]
      begin_thread_lane();
    if (writing_) [[unlikely]]
      return count_loss();
    writing_ = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const int64_t time = std::max(clock_.now(), latest_time_);
    const bool written = write(event, text, time);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    writing_ = false;
    return written ? time : 0;
  }

  int64_t latest_time() const { return latest_time_; }

  // Lets `record` reuse the chunk once it has read it.
  void seal();

  bool begun() const { return begun_; }

 private:
  friend void begin_thread_lane();

  template <class Event>
  [[gnu::always_inline]] bool write(const Event& event, std::string_view text, int64_t time) {
    if (text.size() > spool::kMaxEventText) [[unlikely]] {
      text = write_front_of(text, time);
      if (text.empty()) return false;
    }
    constexpr size_t kFixedSize = sizeof(spool::EventHeader) + spool::padded(sizeof event);
    const size_t size = kFixedSize + spool::padded(text.size());
    if (size > room_ && !take_chunk()) [[unlikely]]
      return false;
    char* const at = cursor_;
    const size_t room = room_ - size;
    spool::Chunk* const chunk = chunk_;
    prefetch_ahead(at, size);
    cursor_ = at + size;
    room_ = room;
    latest_time_ = time;
    const spool::EventHeader header{spool::kTypeOf<Event>, sizeof event, static_cast<uint32_t>(text.size()), time};
    std::memcpy(at, &header, sizeof header);
    std::memcpy(at + sizeof header, &event, sizeof event);
    text.copy(at + kFixedSize, text.size());
    chunk->published_bytes.store(static_cast<uint32_t>(spool::kChunkBytes - room), std::memory_order_release);
    return true;
  }

  // The memory to come was last read by `record`, on another core.
  [[gnu::always_inline]] static void prefetch_ahead(const char* at, size_t size) {
    constexpr size_t kDistance = 768;
    constexpr size_t kLine = 64;
    for (size_t offset = 0; offset < std::min(size, 2 * kLine); offset += kLine) {
#ifdef __x86_64__
      asm("prefetchw (%0)" : : "r"(at + kDistance + offset));
#else
      __builtin_prefetch(at + kDistance + offset, 1);
#endif
    }
  }

  static bool count_loss();
  // Returns the rest, or nothing if a part was lost.
  std::string_view write_front_of(std::string_view text, int64_t time);
  bool take_chunk();

  char* cursor_ = nullptr;
  size_t room_ = 0;
  spool::Chunk* chunk_ = nullptr;
  int64_t latest_time_ = 0;
  CycleClock clock_;
  uint64_t id_ = 0;
  uint32_t next_chunk_ = 0;
  int32_t thread_ = 0;
  bool begun_ = false;
  bool writing_ = false;
};

extern constinit thread_local Lane thread_lane;

// In a forked child, whose lane points into its parent's spool.
void forget_thread_lane();

template <class Event>
bool emit(const Event& event, std::string_view text = {}) {
  if (!thread_lane.begun()) [[unlikely]]
    begin_thread_lane();
  return thread_lane.emit(event, text, spool::now());
}

// For an event whose time has been read already.
template <class Event>
bool emit_at(int64_t time, const Event& event, std::string_view text = {}) {
  if (!thread_lane.begun()) [[unlikely]]
    begin_thread_lane();
  return thread_lane.emit(event, text, time);
}

inline void report_trouble(spool::Problem problem, uint64_t count, std::string_view detail = {}) {
  emit(spool::Trouble{problem, count}, detail);
}

// Records that we kept the calling thread from `start` until now.
inline void report_delay(spool::Cause cause, int64_t start, bool blocking = true) {
  emit(spool::Delay{start, spool::now(), cause, this_thread(), 0, blocking});
}

}  // namespace warpglass::collect
