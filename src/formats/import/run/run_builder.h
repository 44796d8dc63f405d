#pragma once

#include <memory>
#include <unordered_map>

#include "formats/import/import.h"
#include "formats/import/run/catalogue.h"
#include "formats/import/run/launch_join.h"
#include "formats/import/run/row_pool.h"

namespace warpglass::importer {

// Turns the events of one or more files, in any order and with their own times, into a report's frames. It fills in
// ids, ranges and all else that follows from how the events lie, so that an importer gives only what its file says.
class RunBuilder : public Catalogue {
 public:
  RunBuilder(report::Writer::FrameSink sink, const formats::ImportOptions& options);

  bool only_gpu_work() const { return options_.only_gpu_work; }

  // An event without a `process` gets that of its call, or else the main one. One without a valid time is counted.
  template <class Row>
  void add(Row row) {
    Event event{.type = type_of<Row>()};
    if constexpr (std::is_same_v<Row, report::Kernels::Row>) complete(row);
    if constexpr (std::is_same_v<Row, report::Ranges::Row>) complete(row, event);
    if constexpr (std::is_same_v<Row, report::Collectives::Row>) input().collectives_on_gpu |= row.device != kNull;
    for_event_columns(row, event, [](int64_t& column, int64_t& field) { field = std::exchange(column, kNull); });
    if constexpr (!requires { row.end_ns; } && !requires { row.receive_ns; }) event.end = event.start;
    if (!accept(event) || (only_gpu_work() && !kIsGpuWork<Row>)) return;

    int64_t process = kNull;
    if constexpr (requires { row.process; }) process = std::exchange(row.process, kNull);
    if constexpr (requires { row.thread; }) event.thread = row.thread;
    event.row = rows_.add(row);
    stage(event, process);
  }

  // Makes the file's time reach over this span, if it is valid.
  bool cover(int64_t start, int64_t end);

  // Sets `class`, and demangles a symbol. The name lasts until the next kernel.
  void complete(report::Kernels::Row& kernel);

  // For rows that need nothing filled in.
  report::Writer& writer() { return writer_; }
  void write(report::FrameBuilder& builder) { sink_(builder.take(*next_kernel_)); }
  int64_t next_kernel_id() const { return *next_kernel_; }
  int64_t new_measurement() { return next_measurement_++; }

  void finish();

 private:
  static void complete(report::Ranges::Row& range, Event& event);
  bool accept(const Event& event);
  void stage(Event event, int64_t process);
  void tick();

  formats::ImportOptions options_;
  report::Writer::FrameSink sink_;
  std::shared_ptr<int64_t> next_kernel_ = std::make_shared<int64_t>(1);
  int64_t next_measurement_ = 1;
  report::Writer writer_;
  RowPool rows_;
  std::unique_ptr<LaunchJoin> join_;
  Sorter<Event> events_;
  std::unordered_map<std::string, std::string> demangled_;
  uint64_t ticks_ = 0;
};

}  // namespace warpglass::importer
