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

bool SpoolReader::peek(Cursor& cursor) {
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

size_t SpoolReader::consume_long_text(const Cursor& cursor, const Handler& handle) {
  const Piece& piece = pieces_[cursor.piece];
  EventHeader header = cursor.header;
  const char* body = &spool_->data[piece.chunk][read_bytes_[piece.chunk]] + sizeof header;
  read_bytes_[piece.chunk] += size_of(header);
  const std::string_view own_text(body + spool::padded(header.body_size), header.text_size);

  auto& [time, text] = long_texts_[piece.lane];
  if (header.type == spool::kTypeOf<spool::TextPart>) {
    if (header.body_size == 0 || *body != 0 || text.size() >= spool::kMaxText) text.clear();
    time = header.time;
    text += own_text;
    return 1;
  }
  header.text_size = (text += own_text).size();
  std::string whole(reinterpret_cast<const char*>(&header), sizeof header);
  whole.append(body, own_text.data()).append(text).resize(size_of(header));
  long_texts_.erase(piece.lane);
  EventRun run(whole, spool_->chunks[piece.chunk].thread, header.time, 1);
  handle(run);
  return 1;
}

size_t SpoolReader::consume(const Cursor& cursor, int64_t latest, size_t limit, const Handler& handle) {
  const Piece& piece = pieces_[cursor.piece];
  if (cursor.header.type == spool::kTypeOf<spool::TextPart>) return consume_long_text(cursor, handle);
  // A backlog's delay can come between the parts, and carries a later time.
  if (const auto front = long_texts_.find(piece.lane); front != long_texts_.end()) {
    if (front->second.first == cursor.header.time) return consume_long_text(cursor, handle);
    limit = 1;
  }
  uint32_t& offset = read_bytes_[piece.chunk];
  const char* data = spool_->data[piece.chunk].data();
  EventRun run({data + offset, data + piece.published}, spool_->chunks[piece.chunk].thread, latest, limit);
  handle(run);
  offset = run.at_ - data;
  return std::max<size_t>(limit - run.left_, 1);  // none only if the program is writing over it
}

bool SpoolReader::read(int64_t cut, size_t limit, const Handler& handle) {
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
      if (limit == 0) return false;
      limit -= consume(cursor, latest, limit, handle);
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
