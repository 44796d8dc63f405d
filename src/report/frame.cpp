#include "report/frame.h"

#include <algorithm>

namespace warpglass::report {

Bounds bounds_of(std::span<const int64_t> values) {
  Bounds bounds;
  for (const int64_t value : values) {
    if (value == kNull) continue;
    bounds.min = bounds.min == kNull ? value : std::min(bounds.min, value);
    bounds.max = std::max(bounds.max, value);
  }
  return bounds;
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
