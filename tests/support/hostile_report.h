// What the fuzzer and the mutation test share: sample files, checksum repair, and the reader's promises.
#pragma once

#include <cstring>
#include <stdexcept>
#include <string>

#include "base/hash.h"
#include "support/any_table.h"

namespace warpglass::testing {

// A small file with the definitions that merging reads, and two frames of `table`.
inline std::string sample_file(Random& random, const report::Table& table) {
  const auto frame = [&](const report::Table& of, size_t rows) {
    return encode_frame(make_frame(of, small_rows(random, of, rows, static_cast<int64_t>(random() % 100))));
  };
  return file_of({frame(report::Recordings::kTable, 1), frame(report::Devices::kTable, 2), frame(table, 3),
                  frame(table, 1 + random() % 40)});
}

// Makes the checksums of every frame right, so that changed bytes reach the decoder.
inline void repair_checksums(std::string& bytes) {
  const std::string_view magic(reinterpret_cast<const char*>(&report::kFrameMagic), sizeof report::kFrameMagic);
  const std::string_view all = bytes;
  report::FramePrefix prefix{};
  for (size_t at = all.find(magic); at != std::string::npos; at = all.find(magic, at + 1)) {
    if (all.size() - at < sizeof prefix) return;
    std::memcpy(&prefix, &bytes[at], sizeof prefix);
    const std::string_view head = all.substr(at, sizeof prefix + prefix.directory_size);
    prefix.body_checksum = static_cast<uint32_t>(hash_bytes(all.substr(at + head.size(), prefix.body_size)));
    std::memcpy(&bytes[at], &prefix, sizeof prefix);
    prefix.head_checksum = static_cast<uint32_t>(hash_bytes(head.substr(report::kHeadChecksumEnd)));
    std::memcpy(&bytes[at], &prefix, sizeof prefix);
  }
}

inline void insist(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("broken promise: ") + promise);
}

inline void check_column(const report::Frame& frame, size_t position, const report::Bounds& bounds) {
  const report::Type type = frame.table->columns[position].type;
  for (size_t row = 0; row < frame.rows; ++row) {
    const int64_t value = frame.column(position)[row];
    if (value == report::kNull) continue;
    if (report::is_text(type)) {
      // Its bounds mean nothing: leaving rows out numbers the strings anew.
      insist(value >= 0 && value < std::ssize(frame.string_ends), "text is among the frame's strings");
      insist(frame.text(value).size() <= report::kMaxTextBytes, "text is within its limit");
    } else {
      insist(value >= bounds.min && value <= bounds.max, "values lie within the frame's bounds");
    }
  }
}

inline void check_times(const report::Frame& frame) {
  const size_t start = frame.table->find("start_ns");
  const size_t end = frame.table->find("end_ns");
  if (frame.table->key_columns > 0 || start == report::Table::kNoColumn) return;
  int64_t previous = report::kNull + 1;
  for (size_t row = 0; row < frame.rows; ++row) {
    insist(frame.column(start)[row] >= previous, "starts are in order and never NULL");
    previous = frame.column(start)[row];
    if (end != report::Table::kNoColumn) insist(frame.column(end)[row] >= previous, "no event ends before it starts");
  }
}

// Reads all that can be read, throws std::logic_error if frame.h's promises do not hold, and counts the rows.
inline size_t check_promises(const report::Report& report) {
  size_t rows = 0;
  for (const report::Table* table : report::all_tables()) {
    for (const report::FrameInfo& info : report.frames(*table)) {
      const auto frame = report.read(info);
      if (!frame) continue;
      insist(frame->rows == info.rows, "a frame has the rows that it announces");
      for (size_t i = 0; i < table->columns.size(); ++i) check_column(*frame, i, info.bounds[i]);
      check_times(*frame);
      rows += frame->rows;
    }
  }
  report.warnings();
  return rows;
}

}  // namespace warpglass::testing
