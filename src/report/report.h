// A run, read from one or more files.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "report/frame.h"
#include "report/report_file.h"
#include "report/tables.h"
#include "report/warnings.h"

namespace warpglass::report {

// What is known of a frame before it is read. Times and ids are the run's, as in the decoded frame.
struct FrameInfo {
  const Table* table = nullptr;
  size_t rows = 0;
  std::vector<Bounds> bounds;  // for each of the table's columns

  // Where it is: in a file, or for a definition table in memory.
  size_t file = 0;
  size_t index_in_file = 0;
  std::shared_ptr<const Frame> merged;
};

// Every method may be called from several threads at once.
class Report {
 public:
  // Each path is a report or a folder of reports. Throws Error for anything else; damage only gives warnings.
  explicit Report(std::span<const std::string> paths);

  // In file order, which is only roughly the order of time. Frames of an event table hold one process each.
  std::span<const FrameInfo> frames(const Table& table) const;

  // Null, with a warning added, if the frame turns out damaged.
  std::shared_ptr<const Frame> read(const FrameInfo& info, ColumnSet wanted = kAllColumns) const;

  // All rows of a definition table, whose text lives as long as the report.
  template <class T>
    requires(T::kTable.key_columns > 0)
  std::vector<typename T::Row> rows() const {
    std::vector<typename T::Row> result;
    for (const FrameInfo& info : frames(T::kTable)) {
      for (size_t i = 0; i < info.rows; ++i) result.push_back(info.merged->template row<T>(i));
    }
    return result;
  }

  // Ask after reading: a large file's damage is found only then.
  std::vector<Warning> warnings() const;

  std::vector<std::string> paths() const;

 private:
  struct File {
    std::string path;
    FileContents contents;
    // From the file's numbering to the run's.
    int64_t time_offset = 0;
    int64_t process_offset = 0;
    int64_t id_offset = 0;
    std::map<int64_t, int64_t> devices;

    int64_t to_run(Type type, int64_t value) const;
  };

  void drop_impossible_frames(size_t file);
  void align_files();
  void index_frames();
  int64_t complete_until(size_t file) const;
  void merge_definitions(const Table& table);
  std::vector<Frame> read_stored(size_t file, const Table& table) const;
  std::optional<Frame> read_stored(size_t file, const StoredFrame& stored, const Table& table, ColumnSet wanted) const;

  std::vector<File> files_;
  std::map<uint16_t, std::vector<FrameInfo>> frames_;
  mutable std::mutex damage_mutex_;
  mutable std::map<size_t, std::map<uint64_t, std::string>> damage_;  // by file, then offset
};

}  // namespace warpglass::report
