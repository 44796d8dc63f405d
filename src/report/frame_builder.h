#pragma once

#include <cstdint>
#include <vector>

#include "report/frame.h"
#include "report/interner.h"

namespace warpglass::report {

// Gathers rows of one table into a frame.
class FrameBuilder {
 public:
  explicit FrameBuilder(const Table& table);

  // `row` points to the table's Row. Its text is copied, and cut at the format's limit.
  void add(const void* row);
  // For a row with the shape of an earlier one in this frame.
  void add_with_shape(const void* row, uint32_t shape);
  uint32_t latest_shape() const { return shapes_.back(); }

  size_t rows() const { return shapes_.size(); }
  bool full() const;

  // Sorts the rows, numbers those that lack a serial number from `next_id`, and leaves the builder empty.
  Frame take(int64_t& next_id);

 private:
  struct Source {
    uint32_t offset;
    bool text;
    uint32_t last_text = 0;  // most rows repeat the text of the row before
  };
  int64_t value_of(Source& source, const char* row);

  const Table* table_;
  std::vector<Source> row_sources_;
  std::vector<Source> shape_sources_;
  std::vector<int64_t> row_values_;  // row after row
  std::vector<uint32_t> shapes_;
  Interner shape_values_;
  Interner strings_;
};

}  // namespace warpglass::report
