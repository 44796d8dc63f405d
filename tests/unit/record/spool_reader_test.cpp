#include "record/drain/spool_reader.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstring>
#include <random>

namespace warpglass::record {
namespace {

using spool::ChunkState;

constexpr int64_t kEndOfTime = INT64_MAX;

struct Seen {
  int64_t time;
  int32_t thread;
  std::string text;
  bool operator==(const Seen&) const = default;
};

// Writes a spool by the rules of spool/layout.h, but takes its chunks in any order.
class SpoolReaderTest : public ::testing::TestWithParam<int> {
 protected:
  static constexpr uint32_t kChunksUsed = 256;
  struct Lane {
    spool::Chunk* chunk = nullptr;
    uint64_t id = 0;
  };

  void SetUp() override {
    ASSERT_EQ(ftruncate(file_.get(), sizeof(spool::Spool)), 0);
    ASSERT_EQ(SpoolReader::map_file(file_), nullptr) << "it has no protocol number yet";
    ASSERT_EQ(pwrite(file_.get(), &spool::kProtocol, sizeof spool::kProtocol, 0), sizeof spool::kProtocol);
    reader_ = SpoolReader::map_file(file_);
    ASSERT_NE(reader_, nullptr);
    shared().chunks_touched = kChunksUsed;
  }

  spool::Spool& shared() { return reader_->shared(); }
  char* data_of(const spool::Chunk& chunk) { return shared().data[&chunk - shared().chunks.data()].data(); }

  static void seal(Lane& lane) {
    if (lane.chunk != nullptr) std::exchange(lane.chunk, nullptr)->state = ChunkState::kSealed;
  }

  void take_chunk(int32_t thread) {
    Lane& lane = lanes_[thread];
    seal(lane);
    while (lane.chunk == nullptr || lane.chunk->state != ChunkState::kFree) {
      lane.chunk = &shared().chunks[random_() % kChunksUsed];
    }
    lane.chunk->published_bytes = 0;
    lane.chunk->sequence = ++shared().next_sequence;
    if (lane.id == 0) lane.id = lane.chunk->sequence;
    lane.chunk->lane = lane.id;
    lane.chunk->thread = thread;
    lane.chunk->state = ChunkState::kOpen;
  }

  template <class Event>
  void append(int32_t thread, const Event& event, std::string_view text) {
    const spool::EventHeader header{spool::kTypeOf<Event>, sizeof event, static_cast<uint32_t>(text.size()), time_};
    const size_t size = sizeof header + spool::padded(sizeof event) + spool::padded(text.size());
    spool::Chunk*& chunk = lanes_[thread].chunk;
    if (chunk == nullptr || chunk->published_bytes + size > spool::kChunkBytes) take_chunk(thread);
    char* at = data_of(*chunk) + chunk->published_bytes;
    std::memcpy(at, &header, sizeof header);
    std::memcpy(at + sizeof header, &event, sizeof event);
    text.copy(at + sizeof header + spool::padded(sizeof event), text.size());
    chunk->published_bytes += size;
  }

  void write_some(size_t count) {
    for (; count > 0; --count) {
      const auto thread = static_cast<int32_t>(random_() % lanes_.size());
      std::string text(random_() % (random_() % 40 == 0 ? 20'000 : 50), ' ');
      for (char& c : text) c = static_cast<char>(random_());
      written_.push_back({++time_, thread, text});
      for (bool first = true; text.size() > spool::kMaxEventText; first = false) {
        append(thread, spool::TextPart{first}, text.substr(0, spool::kMaxEventText));
        text.erase(0, spool::kMaxEventText);
      }
      append(thread, spool::Mark{}, text);
      if (random_() % 50 == 0) seal(lanes_[thread]);
    }
  }

  bool read(int64_t cut, size_t limit) {
    return reader_->read(cut, limit, [&](EventRun& run) {
      for (SpoolEvent event{}; run.next(event);) {
        EXPECT_LT(event.time, cut);
        seen_.push_back({event.time, event.thread, std::string(event.text)});
      }
    });
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  Descriptor file_{static_cast<int>(syscall(SYS_memfd_create, "spool", 0))};  // glibc 2.17 has no wrapper
  std::unique_ptr<SpoolReader> reader_;
  std::array<Lane, 5> lanes_;
  int64_t time_ = 0;
  std::vector<Seen> written_;
  std::vector<Seen> seen_;
};

TEST_P(SpoolReaderTest, GivesEveryEventOnceInOrderOfTimeAndFreesItsChunks) {
  for (int round = 0; round < 200; ++round) {
    write_some(random_() % 40);
    const int64_t cut = time_ + 1 - static_cast<int64_t>(random_() % 10);
    if (read(cut, random_() % 100)) {
      ASSERT_GE(static_cast<int64_t>(seen_.size()), cut - 1);
    }
  }
  for (Lane& lane : lanes_) seal(lane);
  ASSERT_TRUE(read(kEndOfTime, SIZE_MAX));
  EXPECT_TRUE(seen_ == written_);
  EXPECT_EQ(shared().chunks_freed, shared().next_sequence);
  EXPECT_EQ(reader_->take_corrupt_chunks(), 0);
}

TEST_P(SpoolReaderTest, SkipsAChunkOfGarbageAndReadsTheRest) {
  write_some(500);
  take_chunk(0);
  std::memset(data_of(*lanes_[0].chunk), 0xff, spool::kChunkBytes);
  lanes_[0].chunk->published_bytes = 1000;
  seal(lanes_[0]);
  write_some(500);
  ASSERT_TRUE(read(kEndOfTime, SIZE_MAX));
  EXPECT_TRUE(seen_ == written_);
  EXPECT_EQ(reader_->take_corrupt_chunks(), 1);
}

TEST_P(SpoolReaderTest, StaysInsideTheSpoolWhateverIsWrittenThere) {
  write_some(3000);
  const auto scribble = [&](void* start, size_t size, int count) {
    for (; count > 0; --count) static_cast<char*>(start)[random_() % size] = static_cast<char>(random_());
  };
  for (int round = 0; round < 20; ++round) {
    scribble(&shared(), sizeof(spool::Chunk) * (kChunksUsed + 1), 300);
    scribble(shared().data.data(), spool::kChunkBytes * kChunksUsed, 5000);
    reader_->read(kEndOfTime, 200, [&](EventRun& run) {
      for (SpoolEvent event{}; run.next(event);) {
        ASSERT_LE(event.body.size(), spool::kChunkBytes);
        ASSERT_LE(event.text.size(), spool::kMaxText + 2 * spool::kChunkBytes);
        seen_.push_back({event.time, event.thread, std::string(event.body) + std::string(event.text)});
      }
    });
  }
  EXPECT_TRUE(read(kEndOfTime, spool::kChunkCount * spool::kChunkBytes));
}

INSTANTIATE_TEST_SUITE_P(Seeds, SpoolReaderTest, ::testing::Range(0, 10));

}  // namespace
}  // namespace warpglass::record
