// Some thousand rows of one table, decoded.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/schema.h"

namespace warpglass::report {

// The least and greatest value in a column, NULLs aside. Means nothing for text and reals.
struct Bounds {
  int64_t min = kNull;  // kNull if every value is
  int64_t max = kNull;
};

Bounds bounds_of(std::span<const int64_t> values);

// One column of a frame, by row.
class ColumnView {
 public:
  ColumnView(const int64_t* values, const uint32_t* shapes) : values_(values), shapes_(shapes) {}
  int64_t operator[](size_t row) const { return values_[shapes_ == nullptr ? row : shapes_[row]]; }

 private:
  const int64_t* values_;
  const uint32_t* shapes_;
};

// Rows are sorted by `start_ns` where the table has it; in an event table it is never NULL, nor is `end_ns` NULL or
// before it. Only the columns that were asked for may be read. One that the file lacks is all NULL.
struct Frame {
  const Table* table = nullptr;
  size_t rows = 0;
  size_t shape_count = 0;
  std::vector<uint32_t> shapes;              // each row's shape, below shape_count
  std::vector<std::vector<int64_t>> values;  // by column, then by row or by shape as the column's Storage says
  std::vector<char> string_bytes;
  std::vector<uint32_t> string_ends;

  ColumnView column(size_t position) const {
    return {values[position].data(), table->columns[position].storage == Storage::kShape ? shapes.data() : nullptr};
  }

  // What a value of a text column stands for: see is_null().
  std::string_view text(int64_t value) const {
    if (value == kNull) return {};
    const size_t begin = value == 0 ? 0 : string_ends[value - 1];
    const size_t size = string_ends[value] - begin;
    return size == 0 ? std::string_view("") : std::string_view(string_bytes.data() + begin, size);
  }

  // One row as a struct, with NULL for the columns not decoded. Handy, but slow for millions of rows.
  template <class T>
  typename T::Row row(size_t index) const {
    typename T::Row result;
    copy_row(index, &result);
    return result;
  }
  void copy_row(size_t index, void* row) const;

  size_t memory_bytes() const;
};

}  // namespace warpglass::report
