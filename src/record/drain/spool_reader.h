#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/file.h"
#include "spool/events.h"
#include "spool/layout.h"

namespace warpglass::record {

// One event. Its views last until the next is read.
struct SpoolEvent {
  uint16_t type;
  int64_t time;
  int32_t thread;
  std::string_view body;
  std::string_view text;
};

// Events that follow each other in a lane, with none from another lane due between them.
class EventRun {
 public:
  // False at its end.
  bool next(SpoolEvent& event) {
    spool::EventHeader header;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled next
    if (left_ == 0 || static_cast<size_t>(end_ - at_) < sizeof header) return false;
    std::memcpy(&header, at_, sizeof header);
    const char* body = at_ + sizeof header;
    const char* text = body + spool::padded(header.body_size);
    if (end_ - text < static_cast<ptrdiff_t>(spool::padded(header.text_size)) || header.time < 0 ||
        header.time > latest_ || header.type == spool::kTypeOf<spool::TextPart>)
      return false;
    event = {header.type, header.time, thread_, {body, header.body_size}, {text, header.text_size}};
    at_ = text + spool::padded(header.text_size);
    --left_;
    return true;
  }

 private:
  friend class SpoolReader;
  EventRun(std::string_view bytes, int32_t thread, int64_t latest, size_t most)
      : at_(bytes.data()), end_(at_ + bytes.size()), latest_(latest), left_(most), thread_(thread) {}

  const char* at_;
  const char* end_;
  int64_t latest_;
  size_t left_;
  int32_t thread_;
};

// Reads a process's spool. The process can write anything there, so nothing in it is trusted.
class SpoolReader {
 public:
  // Null if it is no spool of this build.
  static std::unique_ptr<SpoolReader> map_file(const Descriptor& file);
  static std::unique_ptr<SpoolReader> map_segment(int segment, int32_t creator);
  SpoolReader(const SpoolReader&) = delete;
  SpoolReader& operator=(const SpoolReader&) = delete;
  ~SpoolReader();

  spool::Spool& shared() { return *spool_; }

  // Passes on up to `limit` events written before `cut`, merged by time. If `cut` is a time already past, an event
  // never comes before one that it depends on, whichever thread wrote that. Returns whether none is left.
  // `handle` must go through the whole run.
  using Handler = std::function<void(EventRun&)>;
  bool read(int64_t cut, size_t limit, const Handler& handle);

  // Chunks that were skipped for making no sense, since the last call.
  int64_t take_corrupt_chunks() { return std::exchange(corrupt_chunks_, 0); }

 private:
  struct Piece {
    uint64_t lane;
    uint64_t sequence;
    uint32_t chunk;
    uint32_t published;
    bool sealed;
  };
  // A lane's unread pieces, and its next event.
  struct Cursor {
    size_t piece;
    size_t end_piece;
    spool::EventHeader header;
  };

  explicit SpoolReader(spool::Spool* spool) : spool_(spool) {}
  static std::unique_ptr<SpoolReader> adopt(void* memory);
  void find_pieces();
  bool peek(Cursor& cursor);
  // Each returns how many events it has taken.
  size_t consume(const Cursor& cursor, int64_t latest, size_t limit, const Handler& handle);
  size_t consume_long_text(const Cursor& cursor, const Handler& handle);

  spool::Spool* spool_;
  std::vector<uint32_t> read_bytes_ = std::vector<uint32_t>(spool::kChunkCount);
  std::vector<Piece> pieces_;
  std::unordered_map<uint64_t, std::pair<int64_t, std::string>> long_texts_;  // by lane, with their event's time
  int64_t corrupt_chunks_ = 0;
};

}  // namespace warpglass::record
