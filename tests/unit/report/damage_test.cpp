#include <sys/stat.h>

#include "support/hostile_report.h"
#include "unit/report/report_fixture.h"

namespace warpglass::report {
namespace {

// A file of a few frames, and where each lies.
class Damaged : public ReportTest {
 protected:
  struct Part {
    const Table* table;
    Rows rows;
    size_t begin;
    size_t end;
  };

  Damaged() {
    Random random(1);
    for (const Table* table : {&Tags::kTable, &Kernels::kTable, &Ranges::kTable, &Kernels::kTable, &Marks::kTable}) {
      Part part{table, small_rows(random, *table, 6), bytes_.size(), 0};
      bytes_ += encode_frame(make_frame(*table, part.rows));
      part.end = bytes_.size();
      parts_.push_back(std::move(part));
    }
    bytes_ += encode_end_frame();
  }

  // Whether `bytes` give a warning and exactly the frames that have no byte from `begin` to `end`.
  ::testing::AssertionResult loses_only(std::string_view bytes, size_t begin, size_t end) {
    const Report& report = open_bytes(bytes);
    for (const Table* table : all_tables()) {
      Rows intact;
      for (const Part& part : parts_) {
        if (part.table != table || (part.begin < end && part.end > begin)) continue;
        intact.insert(intact.end(), part.rows.begin(), part.rows.end());
      }
      if (read_rows(report, *table) != intact) return ::testing::AssertionFailure() << table->name << " at " << begin;
    }
    const std::vector<Warning> found = report.warnings();
    if (found.empty() || !found[0].incomplete) return ::testing::AssertionFailure() << "no warning at " << begin;
    return ::testing::AssertionSuccess();
  }

  std::string bytes_ = file_header();
  std::vector<Part> parts_;
};

TEST_F(Damaged, AWholeFileGivesNoWarning) {
  EXPECT_EQ(check_promises(open_bytes(bytes_)), 30);
  EXPECT_EQ(warnings(), "");
}

TEST_F(Damaged, ACutAtAnyByteKeepsTheFramesBeforeIt) {
  for (size_t size = 1; size < bytes_.size(); ++size) {
    ASSERT_TRUE(loses_only(bytes_.substr(0, size), size, bytes_.size()));
    ASSERT_THAT(warnings(), AllOf(HasSubstr("run.wgr is cut short"), ::testing::Not(HasSubstr("damaged"))));
  }
}

TEST_F(Damaged, AnyChangedByteLosesOnlyItsFrame) {
  for (size_t at = 0; at < bytes_.size(); ++at) {
    for (const int flip : {1 << at % 8, 0xff}) {
      std::string changed = bytes_;
      changed[at] = static_cast<char>(changed[at] ^ flip);
      ASSERT_TRUE(loses_only(changed, at, at + 1));
    }
  }
}

TEST_F(Damaged, AZeroedFrameLosesOnlyItself) {
  for (const Part& part : parts_) {
    const size_t size = part.end - part.begin;
    EXPECT_TRUE(loses_only(std::string(bytes_).replace(part.begin, size, size, '\0'), part.begin, part.end));
    EXPECT_THAT(warnings(), HasSubstr("damaged in 1 place, first in the frame at byte " + std::to_string(part.begin)));
  }
}

TEST_F(Damaged, BytesMissingFromAFrameLoseOnlyIt) {
  for (const Part& part : parts_) {
    for (size_t from = part.begin + 1; from + 1 < part.end; from += 7) {
      ASSERT_TRUE(loses_only(std::string(bytes_).erase(from, part.end - from), from, part.end));
    }
  }
}

TEST_F(Damaged, FramesAreFoundAfterAnyLengthOfJunk) {
  const size_t at = parts_[2].begin;
  for (size_t length = 65530; length < 65545; ++length) {
    ASSERT_TRUE(loses_only(std::string(bytes_).insert(at, length, 'W'), at, at));
  }
}

TEST_F(Damaged, DamageAfterOpeningIsFoundOnReading) {
  const Report& report = open_bytes(bytes_);
  folder_.write("run.wgr", bytes_.substr(0, parts_[3].end - 1));
  EXPECT_EQ(read_rows(report, Kernels::kTable), parts_[1].rows);
  EXPECT_THAT(warnings(), HasSubstr("checksum"));
}

TEST_F(Damaged, MutantsWithRightChecksumsKeepTheReadersPromises) {
  Random random(1);
  size_t undecodable = 0;
  for (const Table* table : all_tables()) {
    const std::string original = sample_file(random, *table);
    const std::string other = folder_.write("other.wgr", sample_file(random, *table));
    for (int round = 0; round < 100; ++round) {
      std::string mutant = original;
      for (uint64_t left = 1 + random() % 3; left > 0; --left) {
        mutant[kFileHeaderSize + random() % (mutant.size() - kFileHeaderSize)] = static_cast<char>(random());
      }
      repair_checksums(mutant);
      if (refusal({folder_.write("run.wgr", mutant), other}) != "(no error)") continue;
      ASSERT_NO_THROW(check_promises(*report_));
      undecodable += warnings().find("outside its column's bounds") != std::string::npos ? 1 : 0;
    }
  }
  EXPECT_GT(undecodable, 100) << "mutants must get past the checksums";
}

using OtherFiles = ReportTest;

TEST_F(OtherFiles, AreRefusedByName) {
  for (const char* content : {"x", "{\"traceEvents\": []}", "SQLite format 3", "\x89PNG\r\n\x1a\n and so on", ""}) {
    const std::string path = folder_.write("other.wgr", content);
    EXPECT_THAT(refusal({path}), AllOf(HasSubstr(path), HasSubstr("not a Warpglass report")));
  }
}

TEST_F(OtherFiles, MissingFilesEmptyFoldersAndPipesAreRefusedByName) {
  EXPECT_THAT(refusal({folder_.path("gone.wgr")}), AllOf(HasSubstr("gone.wgr"), HasSubstr("No such file")));
  EXPECT_THAT(refusal({folder_.root()}), HasSubstr(folder_.root() + " holds no .wgr file"));
  ASSERT_EQ(mkfifo(folder_.path("pipe").c_str(), 0600), 0);
  EXPECT_THAT(refusal({folder_.path("pipe")}), HasSubstr("pipe is not a regular file"));
}

TEST_F(OtherFiles, AnUnfinishedFileStandsInForItsFinalName) {
  const std::string partial = folder_.write("run.wgr.partial", file_header());
  EXPECT_THAT(open_paths({folder_.path("run.wgr")}).paths(), ElementsAre(partial));
  EXPECT_THAT(warnings(), HasSubstr("cut_short"));
}

}  // namespace
}  // namespace warpglass::report
