#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "report/format.h"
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
  void add_with_shape(const void* row, uint32_t shape) {
    if (rows_ == capacity_) [[unlikely]]
      reserve(2 * capacity_ + 64);
    int64_t* value = &values_[rows_++ * stride_];
    *value = shape;
    for (Source& source : row_sources_) *++value = value_of(source, static_cast<const char*>(row));
  }
  uint32_t latest_shape() const { return static_cast<uint32_t>(values_[(rows_ - 1) * stride_]); }

  size_t rows() const { return rows_; }
  bool full() const { return rows_ >= kMaxFrameRows / 2 || strings_.bytes().size() >= kMaxFrameBytes / 4; }
  const Table& table() const { return *table_; }

  // Moves the rows to a builder of their own.
  FrameBuilder split_off();

  // Sorts the rows, numbers those that lack a serial number from `next_id`, and leaves the builder empty.
  Frame take(int64_t& next_id);

 private:
  struct Source {
    uint32_t offset;
    bool text;
    uint32_t last_text = 0;  // most rows repeat the text of the row before
  };
  int64_t value_of(Source& source, const char* row) {
    if (!source.text) return *reinterpret_cast<const int64_t*>(row + source.offset);
    const auto& text = *reinterpret_cast<const std::string_view*>(row + source.offset);
    return is_null(text) ? kNull : number_of(source, text);
  }
  int64_t number_of(Source& source, std::string_view text);
  void reserve(size_t rows);
  std::vector<uint32_t> order_by_start() const;

  const Table* table_;
  std::vector<Source> row_sources_;
  std::vector<Source> shape_sources_;
  std::unique_ptr<int64_t[]> values_;  // row after row: its shape, then a value for each of row_sources_
  size_t stride_;
  size_t rows_ = 0;
  size_t capacity_ = 0;
  Interner shape_values_;
  Interner strings_;
};

}  // namespace warpglass::report
