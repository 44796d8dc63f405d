#include "record/drain/spool_reader.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

namespace warpglass::record {
namespace {

using spool::ChunkState;
using spool::EventHeader;
using spool::Spool;

size_t size_of(const EventHeader& header) {
  return sizeof header + spool::padded(header.body_size) + spool::padded(header.text_size);
}

}  // namespace

std::unique_ptr<SpoolReader> SpoolReader::adopt(void* memory) {
  if (memory == MAP_FAILED) return nullptr;
  std::unique_ptr<SpoolReader> reader(new SpoolReader(static_cast<Spool*>(memory)));
  return reader->spool_->protocol == spool::kProtocol ? std::move(reader) : nullptr;
}

std::unique_ptr<SpoolReader> SpoolReader::map_file(const Descriptor& file) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || status.st_size != sizeof(Spool)) return nullptr;
  return adopt(mmap(nullptr, sizeof(Spool), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0));
}

std::unique_ptr<SpoolReader> SpoolReader::map_segment(int segment, int32_t creator) {
  shmid_ds status{};
  if (shmctl(segment, IPC_STAT, &status) != 0 || status.shm_segsz != sizeof(Spool) || status.shm_cpid != creator)
    return nullptr;
  void* memory = shmat(segment, nullptr, 0);
  shmctl(segment, IPC_RMID, nullptr);  // it now goes when both sides have
  return adopt(memory);
}

SpoolReader::~SpoolReader() { munmap(spool_, sizeof(Spool)); }

void SpoolReader::find_pieces() {
  // A lane seals one chunk before it numbers the next, so no chunk up to this number lacks its predecessors.
  const uint64_t last_sequence = spool_->next_sequence;
  const uint32_t touched = std::min<uint32_t>(spool_->chunks_touched, spool::kChunkCount);
  pieces_.clear();
  for (uint32_t index = 0; index < touched; ++index) {
    const spool::Chunk& chunk = spool_->chunks[index];
    const ChunkState state = chunk.state.load(std::memory_order_acquire);
    if ((state != ChunkState::kOpen && state != ChunkState::kSealed) || chunk.sequence > last_sequence) continue;
    const uint32_t published =
        std::min<uint32_t>(chunk.published_bytes.load(std::memory_order_acquire), spool::kChunkBytes);
    if (state == ChunkState::kOpen && published == read_bytes_[index]) continue;
    pieces_.push_back({chunk.lane, chunk.sequence, index, published, state == ChunkState::kSealed});
  }
  std::sort(pieces_.begin(), pieces_.end(),
            [](const Piece& a, const Piece& b) { return std::tie(a.lane, a.sequence) < std::tie(b.lane, b.sequence); });
}

[[gnu::always_inline]] inline bool SpoolReader::peek(Cursor& cursor) {
  for (; cursor.piece < cursor.end_piece; ++cursor.piece) {
    const Piece& piece = pieces_[cursor.piece];
    uint32_t& offset = read_bytes_[piece.chunk];
    if (offset + sizeof(EventHeader) <= piece.published) {
      std::memcpy(&cursor.header, &spool_->data[piece.chunk][offset], sizeof(EventHeader));
      if (offset + size_of(cursor.header) <= piece.published && cursor.header.time >= 0) return true;
      ++corrupt_chunks_;
      offset = piece.published;
    }
    if (!piece.sealed) continue;
    offset = 0;
    spool_->chunks[piece.chunk].state.store(ChunkState::kFree, std::memory_order_release);
    ++spool_->chunks_freed;
  }
  return false;
}

[[gnu::always_inline]] inline void SpoolReader::consume(const Cursor& cursor,
                                                        const std::function<void(const SpoolEvent&)>& handle) {
  const Piece& piece = pieces_[cursor.piece];
  const EventHeader& header = cursor.header;
  const char* body = &spool_->data[piece.chunk][read_bytes_[piece.chunk]] + sizeof header;
  read_bytes_[piece.chunk] += size_of(header);
  SpoolEvent event{header.type,
                   header.time,
                   spool_->chunks[piece.chunk].thread,
                   {body, header.body_size},
                   {body + spool::padded(header.body_size), header.text_size}};

  if (header.type == spool::kTypeOf<spool::TextPart>) {
    auto& [time, text] = long_texts_[piece.lane];
    if (!event.body.starts_with('\0') || text.size() >= spool::kMaxText) text.clear();
    time = event.time;
    text += event.text;
    return;
  }
  // A backlog's delay can come between the parts, and carries a later time.
  const auto front = long_texts_.empty() ? long_texts_.end() : long_texts_.find(piece.lane);
  if (front == long_texts_.end() || front->second.first != event.time) return handle(event);
  event.text = front->second.second += event.text;
  handle(event);
  long_texts_.erase(front);
}

bool SpoolReader::read(int64_t cut, size_t limit, const std::function<void(const SpoolEvent&)>& handle) {
  find_pieces();
  std::vector<Cursor> heap;
  for (size_t first = 0, next = 0; first < pieces_.size(); first = next) {
    while (next < pieces_.size() && pieces_[next].lane == pieces_[first].lane) ++next;
    Cursor cursor{first, next, {}};
    if (peek(cursor)) heap.push_back(cursor);
  }
  const auto later = [](const Cursor& a, const Cursor& b) { return a.header.time > b.header.time; };
  std::make_heap(heap.begin(), heap.end(), later);
  while (!heap.empty() && heap.front().header.time < cut) {
    std::pop_heap(heap.begin(), heap.end(), later);
    Cursor& cursor = heap.back();
    const int64_t latest = heap.size() == 1 ? cut - 1 : std::min(cut - 1, heap.front().header.time);
    bool more = true;
    for (; more && cursor.header.time <= latest; more = peek(cursor)) {
      if (limit-- == 0) return false;
      consume(cursor, handle);
    }
    if (more) {
      std::push_heap(heap.begin(), heap.end(), later);
    } else {
      heap.pop_back();
    }
  }
  return true;
}

}  // namespace warpglass::record
