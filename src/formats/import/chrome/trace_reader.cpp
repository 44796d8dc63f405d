// The file is cut into chunks at places that look like the start of an event, and these are parsed in parallel. A
// chunk's events count only if the chunk before ended between two events. If not, the guess was wrong, and the rest of
// that chunk is parsed again together with this one.
#include "formats/import/chrome/trace_reader.h"

#include <algorithm>
#include <future>
#include <memory>
#include <thread>

#include "base/cores.h"
#include "base/error.h"

namespace warpglass::importer {
namespace {

constexpr size_t kLargestValue = size_t{64} << 20;

using Chunk = std::unique_ptr<EventChunk>;

void set_size(EventChunk& chunk, size_t size) {
  chunk.size = size;
  if (chunk.text.size() < size + kJsonPadding) chunk.text.resize(size + kJsonPadding);
  std::fill_n(chunk.text.data() + size, kJsonPadding, '\0');
}

class ChunkQueue {
 public:
  ChunkQueue(ByteStream& stream, size_t chunk_bytes) : stream_(stream), chunk_bytes_(chunk_bytes) {}

  // There is none after the one that `is_last`.
  Chunk next_parsed() {
    const size_t ahead = std::clamp<size_t>(2 * usable_cores(), 2, 8);
    while (parsing_.size() < ahead && !ended_) {
      Chunk chunk = read();
      auto parsed = std::async(std::launch::async | std::launch::deferred, &EventChunk::parse, chunk.get());
      parsing_.push_back({std::move(chunk), std::move(parsed)});
    }
    parsing_.front().parsed.get();
    return next_unparsed();
  }

  Chunk next_unparsed() {
    if (parsing_.empty()) return read();
    Chunk chunk = std::move(parsing_.front().chunk);
    if (parsing_.front().parsed.valid()) parsing_.front().parsed.wait();
    parsing_.pop_front();
    return chunk;
  }

  // Fresh memory costs more than parsing it does.
  void reuse(Chunk chunk) { spare_.push_back(std::move(chunk)); }

 private:
  struct Parsing {
    Chunk chunk;
    std::future<void> parsed;  // destroyed first, and waits then
  };

  Chunk read() {
    if (spare_.empty()) spare_.push_back(std::make_unique<EventChunk>());
    Chunk chunk = std::move(spare_.back());
    spare_.pop_back();
    set_size(*chunk, carried_.size() + chunk_bytes_);
    char* const fresh = std::ranges::copy(carried_, chunk->text.data()).out;
    const size_t got = stream_.read({fresh, chunk_bytes_});
    set_size(*chunk, carried_.size() + got);
    chunk->is_last = ended_ = got < chunk_bytes_;

    const size_t searched = ended_ ? 0 : chunk_bytes_ / 16;
    const std::string_view tail(fresh + got - searched, searched);
    carried_ = tail.substr(std::min(find_likely_event(tail), tail.size()));
    set_size(*chunk, chunk->size - carried_.size());
    return chunk;
  }

  ByteStream& stream_;
  size_t chunk_bytes_;
  std::deque<Parsing> parsing_;
  std::vector<Chunk> spare_;
  std::string carried_;
  bool ended_ = false;
};

class TraceReader {
 public:
  TraceReader(ByteStream& stream, TraceVisitor& visitor, size_t chunk_bytes)
      : queue_(stream, chunk_bytes), visitor_(visitor), chunk_(queue_.next_unparsed()), at_(chunk_->text.data()) {}

  TraceOutcome read() {
    if (take('[')) {
      // The format lets a bare array go without its end.
      outcome_.cut_short = read_events() == EventChunk::End::kInsideEvent;
    } else {
      outcome_.cut_short = !take('{') || !read_members();
    }
    outcome_.has_more =
        outcome_.is_trace && !outcome_.cut_short && attempt([](JsonCursor& cursor) { return cursor.peek() != '\0'; });
    return outcome_;
  }

 private:
  const char* end() const { return chunk_->text.data() + chunk_->size; }

  // Keeps the text from `at_` on, and puts it at the front of the chunk.
  void drop_what_was_read() {
    const std::string_view rest(at_, end());
    std::memmove(chunk_->text.data(), rest.data(), rest.size());
    set_size(*chunk_, rest.size());
    at_ = chunk_->text.data();
  }

  // At least doubles what is unread, so that reading it again and again takes linear time.
  bool extend() {
    if (chunk_->is_last) return false;
    drop_what_was_read();
    refuse_if_too_large(chunk_->size);
    for (const size_t wanted = std::min(2 * chunk_->size, kLargestValue); chunk_->size <= wanted && !chunk_->is_last;) {
      Chunk next = queue_.next_unparsed();
      chunk_->text.replace(chunk_->size, std::string::npos, next->text, 0, next->size);
      set_size(*chunk_, chunk_->size + next->size);
      chunk_->is_last = next->is_last;
      queue_.reuse(std::move(next));
    }
    at_ = chunk_->text.data();
    if (JsonValue value; chunk_->size > kLargestValue && JsonCursor(at_, JsonCursor::Mode::kStrict).value(value))
      refuse_if_too_large(value.raw.size());
    return true;
  }

  static void refuse_if_too_large(size_t bytes) {
    if (bytes > kLargestValue) throw Error("an event or a property in it is past the limit of 64 MiB");
  }

  // Runs `step` at `at_`, and again with more text while it gets to the end of what there is.
  template <class Step>
  bool attempt(Step step, JsonCursor::Mode mode = JsonCursor::Mode::kStrict) {
    for (;;) {
      JsonCursor cursor(at_, mode);
      const bool done = step(cursor);
      if (skip_space(cursor.position()) == end() && extend()) continue;
      if (done) at_ = cursor.position();
      return done;
    }
  }

  bool take(char c) {
    return attempt([c](JsonCursor& cursor) { return cursor.take(c); });
  }

  bool read_members() {
    while (!take('}')) {
      std::string_view found;
      if (!attempt([&](JsonCursor& cursor) { return cursor.key(found); })) return false;
      const std::string key(found);
      if (key == "traceEvents" && take('[')) {
        if (read_events() != EventChunk::End::kArrayClosed) return false;
      } else if (!read_property(key)) {
        return false;
      }
      take(',');
    }
    return true;
  }

  bool read_property(const std::string& key) {
    JsonValue value;
    const auto step = [&](JsonCursor& cursor) {
      return cursor.value(value) && (cursor.peek() == ',' || cursor.peek() == '}');
    };
    if (!attempt(step) && !attempt(step, JsonCursor::Mode::kLoose)) return false;
    visitor_.property(key, value);
    return true;
  }

  EventChunk::End read_events() {
    outcome_.is_trace = true;
    drop_what_was_read();
    chunk_->parse();
    for (;;) {
      for (const TraceEvent& event : chunk_->events()) visitor_.event(event);
      outcome_.unreadable_events += chunk_->unreadable();
      at_ = chunk_->rest().data();
      if (chunk_->is_last || chunk_->end() == EventChunk::End::kArrayClosed) return chunk_->end();
      if (chunk_->end() == EventChunk::End::kBetweenEvents) {
        queue_.reuse(std::exchange(chunk_, queue_.next_parsed()));
      } else {
        extend();
        chunk_->parse();
      }
    }
  }

  ChunkQueue queue_;
  TraceVisitor& visitor_;
  Chunk chunk_;
  const char* at_;
  TraceOutcome outcome_;
};

}  // namespace

TraceOutcome read_trace(ByteStream& stream, TraceVisitor& visitor, size_t chunk_bytes) {
  TraceOutcome outcome = TraceReader(stream, visitor, chunk_bytes).read();
  // Only the end of compressed data tells whether it was damaged.
  if (outcome.is_trace && !stream.is_plain()) stream.copy(~uint64_t{0}, [](std::string_view) {});
  outcome.cut_short |= stream.was_cut();
  return outcome;
}

}  // namespace warpglass::importer
