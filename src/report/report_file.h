// One .wgr file: finds its intact frames and reads them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/frame_codec.h"

namespace warpglass::report {

struct StoredFrame {
  uint64_t offset;
  FrameHead head;
};

struct Damage {
  uint64_t offset;
  std::string cause;
};

struct FileContents {
  std::vector<StoredFrame> frames;
  std::vector<Damage> damage;
  bool finished = false;
};

// Walks the frames' heads, searching for the next intact one after damage. Throws Error if `path` is not a report.
FileContents list_frames(const std::string& path);

// The file is opened for each read, so that a run of thousands of files holds none open.
std::string read_body(const std::string& path, uint64_t offset, const FrameHead& head);

// Throws Malformed.
Frame read_frame(const std::string& path, const StoredFrame& stored, const Table& table, ColumnSet wanted);

}  // namespace warpglass::report
