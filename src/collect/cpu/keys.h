// The hashes by which code and stacks are known.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace warpglass::collect::cpu {

// Never 0.
inline uint64_t mix(uint64_t key, uint64_t value) {
  const auto product = static_cast<unsigned __int128>(key ^ 0x9e37'79b9'7f4a'7c15) * (value ^ 0xd6e8'feb8'6659'fd93);
  return (static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64)) | uint64_t{1} << 63;
}

inline uint64_t mix(uint64_t key, std::string_view text) {
  for (size_t done = 0; done < text.size(); done += sizeof(uint64_t)) {
    uint64_t word = 0;
    text.copy(reinterpret_cast<char*>(&word), sizeof word, done);
    key = mix(key, word);
  }
  return mix(key, text.size());
}

// Forgets all when it is full. Zeroed memory is an empty set.
class KeySet {
 public:
  bool contains(uint64_t key) { return slot_of(key) == key; }

  void insert(uint64_t key) {
    if (++size_ > slots_.size() / 2) {
      slots_.fill(0);
      size_ = 1;
    }
    slot_of(key) = key;
  }

 private:
  uint64_t& slot_of(uint64_t key) {
    size_t index = key % slots_.size();
    while (slots_[index] != 0 && slots_[index] != key) index = (index + 1) % slots_.size();
    return slots_[index];
  }

  std::array<uint64_t, size_t{1} << 15> slots_;
  size_t size_;
};

}  // namespace warpglass::collect::cpu
