#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace warpglass::report {

// Numbers distinct byte strings from 0, and keeps them end to end as a frame does.
class Interner {
 public:
  uint32_t intern(std::string_view key);
  std::string_view at(uint32_t index) const {
    const size_t begin = index == 0 ? 0 : ends_[index - 1];
    return {bytes_.data() + begin, ends_[index] - begin};
  }

  size_t size() const { return ends_.size(); }
  const std::vector<char>& bytes() const { return bytes_; }
  const std::vector<uint32_t>& ends() const { return ends_; }
  void clear();

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t index_plus_one = 0;
  };
  void grow();

  std::vector<Slot> slots_;  // open addressing, at most half full
  std::vector<char> bytes_;
  std::vector<uint32_t> ends_;
};

}  // namespace warpglass::report
