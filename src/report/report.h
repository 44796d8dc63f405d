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
#include "report/run_files.h"
#include "report/tables.h"
#include "report/warnings.h"

namespace warpglass::report {

// What is known of a frame before it is read. Times and ids are the run's, as in the decoded frame.
struct FrameInfo {
  const Table* table = nullptr;
  size_t rows = 0;
  std::vector<Bounds> bounds;  // for each of the table's columns

  // Where it is: in a file, or in memory if it is of a definition table or joins rows of several files.
  size_t file = 0;
  size_t index_in_file = 0;
  std::shared_ptr<const Frame> merged;
  std::shared_ptr<const std::string> packed;  // or encoded in memory, if it holds some of very many matched messages
  std::vector<uint32_t> left_out;  // stored rows that are in such a frame instead, in order; not counted in `rows`
};

class FrameBuilder;
// Takes the builder's rows.
FrameInfo frame_in_memory(FrameBuilder& builder);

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
  // Those of them that come from reading these files, and not from their rows.
  std::vector<Warning> file_warnings() const;

  // In the order that FrameInfo::file counts.
  std::span<const RunFile> files() const { return files_; }
  std::vector<std::string> paths() const;

 private:
  void index_frames();
  void merge_definitions(const Table& table);

  std::vector<RunFile> files_;
  std::map<uint16_t, std::vector<FrameInfo>> frames_;
  std::vector<Warning> message_warnings_;
  mutable std::mutex damage_mutex_;
  mutable std::map<size_t, std::map<uint64_t, std::string>> damage_;  // by file, then offset
};

}  // namespace warpglass::report
