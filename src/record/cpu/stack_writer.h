#pragma once

#include <unordered_map>

#include "record/cpu/code.h"
#include "record/output/recording.h"

namespace warpglass::record {

// Writes stacks into one report, each once, as its events come to need them. Their native locations get names only
// when the report is finished, beside the drain: reading a large library's symbols would hold the program up.
class StackWriter {
 public:
  // Ids count on from `last_id`.
  StackWriter(Recording& recording, int64_t& last_id);

  // The stack's id; kNull if it is empty.
  int64_t write(const Stack& stack);

 private:
  struct PairHash {
    size_t operator()(const std::pair<uint64_t, uint64_t>& pair) const {
      return (pair.first * 0x9e37'79b9'7f4a'7c15 >> 16) ^ pair.second;
    }
  };
  using Ids = std::unordered_map<std::pair<uint64_t, uint64_t>, int64_t, PairHash>;
  struct Unnamed;

  int64_t location_of(const StackFrame& frame);
  int64_t write_location(const Code& code, uint64_t offset);

  Recording& recording_;
  int64_t& last_id_;
  Ids locations_;  // by code and offset
  Ids stacks_;     // by parent and location
  std::shared_ptr<Unnamed> unnamed_;
};

}  // namespace warpglass::record
