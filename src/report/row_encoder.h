#pragma once

#include <string>

#include "report/frame_builder.h"
#include "report/frame_codec.h"

namespace warpglass::report {

// Makes stored frames of a few rows, which must be of one process.
class RowEncoder {
 public:
  explicit RowEncoder(const Table& table) : builder_(table) {}

  void add(const void* row) {
    builder_.add(row);
    if (builder_.full()) encode();
  }
  std::string take() {
    if (builder_.rows() > 0) encode();
    return std::move(bytes_);
  }

 private:
  void encode() {
    int64_t unused_id = 0;
    bytes_ += encode_frame(builder_.take(unused_id));
  }

  FrameBuilder builder_;
  std::string bytes_;
};

template <class Row>
std::string frame_of(const Row& row) {
  RowEncoder encoder(Row::Owner::kTable);
  encoder.add(&row);
  return encoder.take();
}

}  // namespace warpglass::report
