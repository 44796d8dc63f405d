#pragma once

#include <fmt/core.h>

#include <string>

#include "report/frame.h"

namespace warpglass::report {

// The key of a row of a definition table, as text that sorts as the key does.
inline std::string definition_key(const Frame& frame, size_t row) {
  std::string key;
  for (size_t position = 0; position < frame.table->key_columns; ++position) {
    const int64_t value = frame.column(position)[row];
    if (is_text(frame.table->columns[position].type)) {
      if (value != kNull) (key += '"') += frame.text(value);
      key += '\0';
    } else {
      // Fixed width and offset, so that keys sort as numbers do.
      key += fmt::format("{:016x}", static_cast<uint64_t>(value) ^ static_cast<uint64_t>(kNull));
    }
  }
  return key;
}

}  // namespace warpglass::report
