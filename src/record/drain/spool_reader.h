#pragma once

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
  bool read(int64_t cut, size_t limit, const std::function<void(const SpoolEvent&)>& handle);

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
  void consume(const Cursor& cursor, const std::function<void(const SpoolEvent&)>& handle);

  spool::Spool* spool_;
  std::vector<uint32_t> read_bytes_ = std::vector<uint32_t>(spool::kChunkCount);
  std::vector<Piece> pieces_;
  std::unordered_map<uint64_t, std::pair<int64_t, std::string>> long_texts_;  // by lane, with their event's time
  int64_t corrupt_chunks_ = 0;
};

}  // namespace warpglass::record
