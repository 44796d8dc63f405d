#include "report/frame.h"

#include <algorithm>

#include "report/format.h"

namespace warpglass::report {

Bounds bounds_of(std::span<const int64_t> values) {
  // NULL is the least of all values, and less one it wraps to the greatest.
  int64_t below_min = INT64_MAX;
  int64_t max = kNull;
  for (const int64_t value : values) {
    below_min = std::min(below_min, wrapping_subtract(value, 1));
    max = std::max(max, value);
  }
  return {wrapping_add(below_min, 1), max};
}

void Frame::copy_row(size_t index, void* row) const {
  for (size_t position = 0; position < values.size(); ++position) {
    if (values[position].empty()) continue;
    const Column& described = table->columns[position];
    const int64_t value = column(position)[index];
    void* field = static_cast<char*>(row) + described.offset;
    if (is_text(described.type)) {
      *static_cast<std::string_view*>(field) = text(value);
    } else {
      *static_cast<int64_t*>(field) = value;
    }
  }
}

size_t Frame::memory_bytes() const {
  size_t bytes = sizeof(Frame) + string_bytes.size() + (shapes.size() + string_ends.size()) * sizeof(uint32_t);
  for (const auto& stored : values) bytes += sizeof(std::vector<int64_t>) + stored.size() * sizeof(int64_t);
  return bytes;
}

}  // namespace warpglass::report
