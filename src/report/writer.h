#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "base/file.h"
#include "report/frame_builder.h"
#include "report/tables.h"

namespace warpglass::report {

// Sorts rows into frames: by table, by process, and with long events apart so that frames stay short in time.
class Writer {
 public:
  using FrameSink = std::function<void(Frame)>;
  // The writers of one run's files share `next_id`, so that its kernels' ids are unique.
  explicit Writer(FrameSink sink, std::shared_ptr<int64_t> next_id = std::make_shared<int64_t>(1))
      : sink_(std::move(sink)), next_id_(std::move(next_id)) {}

  // An event needs a `start_ns`, and an `end_ns` no earlier, where its table has them.
  template <class Row>
  void add(const Row& row) {
    constexpr const Table& kTable = Row::Owner::kTable;
    Key key{kTable.id, kNull, false};
    if constexpr (kTable.key_columns == 0) {
      if constexpr (requires { row.process; }) std::get<1>(key) = row.process;
      if constexpr (requires { row.end_ns; }) std::get<2>(key) = row.end_ns - row.start_ns > kLongEventNs;
    }
    add(kTable, key, &row);
  }

  // Where a row went, so that another with the same shape can follow at once. The caller resets it if that changes.
  struct Hint {
    uint64_t generation = 0;
    FrameBuilder* builder = nullptr;
    uint32_t shape = 0;
  };
  template <class Row>
  void add(const Row& row, Hint& hint) {
    if (row.end_ns - row.start_ns > kLongEventNs) return add(row);
    if (hint.generation == generation_) [[likely]] {
      hint.builder->add_with_shape(&row, hint.shape);
    } else {
      FrameBuilder& builder = builder_of(Row::Owner::kTable, {Row::Owner::kTable.id, row.process, false});
      builder.add(&row);
      hint = {generation_, &builder, builder.latest_shape()};
    }
    if (hint.builder->full()) [[unlikely]]
      hand_over(*hint.builder);
  }

  // `row` points to the definition table's Row.
  void add_definition(const Table& table, const void* row) { add(table, {table.id, kNull, false}, row); }

  // A number for a row that others must refer to before it is written.
  int64_t take_id() { return (*next_id_)++; }

  // Full frames then go here instead, still unsorted, so that another thread can make them.
  using FullSink = std::function<void(FrameBuilder)>;
  void send_full_frames_to(FullSink sink) { full_sink_ = std::move(sink); }

  // Hands over every unfinished frame.
  void flush();

 private:
  using Key = std::tuple<uint16_t, int64_t, bool>;
  static constexpr int64_t kLongEventNs = 2'000'000'000;

  void add(const Table& table, const Key& key, const void* row);
  FrameBuilder& builder_of(const Table& table, const Key& key);
  void hand_over(FrameBuilder& builder);
  static uint64_t next_generation();

  uint64_t generation_ = next_generation();  // unique among writers; a new one makes all hints stale
  FrameSink sink_;
  FullSink full_sink_;
  std::map<Key, FrameBuilder> builders_;
  std::array<std::pair<Key, FrameBuilder*>, 8> recent_{};  // by table
  std::shared_ptr<int64_t> next_id_;
};

// A report written straight to a file, which it replaces. Throws Error.
class FileWriter : public Writer {
 public:
  explicit FileWriter(std::string path);
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  // Without this the file reads as cut short.
  void finish();

 private:
  void write(std::string_view bytes);

  std::string path_;
  Descriptor file_;
};

}  // namespace warpglass::report
