// A frame to bytes and back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/format.h"
#include "report/frame.h"

namespace warpglass::report {

// What a frame says of itself without its body being read.
struct FrameHead {
  FramePrefix prefix{};
  size_t rows = 0;
  size_t shape_count = 0;
  std::vector<Bounds> bounds;  // by column

  size_t head_size() const { return sizeof(FramePrefix) + prefix.directory_size; }
  size_t frame_size() const { return head_size() + prefix.body_size; }
};

std::string file_header(uint32_t version = kFormatVersion);
std::string encode_frame(const Frame& frame);
std::string encode_end_frame();

// The head at the front of `bytes`; nothing unless it is all there with the right checksum. Throws Malformed.
std::optional<FrameHead> decode_head(std::string_view bytes);

// Throws Malformed, also for a wrong checksum.
void verify_body(const FrameHead& head, std::string_view body);
Frame decode_frame(const Table& table, const FrameHead& head, std::string_view body, ColumnSet wanted);

}  // namespace warpglass::report
