// Finds the program or library that holds an address. It takes none of the loader's locks, and so is safe in a signal
// handler, which `dl_iterate_phdr` and `dladdr` are not.
#pragma once

#include <array>
#include <utility>

#include "collect/cpu/definitions.h"

namespace warpglass::collect::cpu {

struct Binary {
  uint64_t key;
  uintptr_t bias;  // what was added to its addresses when it was loaded
  uintptr_t start;
  uintptr_t end;
  uintptr_t frame_index;  // its .eh_frame_hdr, or 0
  uintptr_t segments;
  size_t segment_count;
  uint64_t segments_hash;  // tells it from a later one at the same place
};

// Zeroed memory is a valid one.
class Binaries {
 public:
  // Null if the address is in none. It lasts until the next call.
  const Binary* find(uintptr_t address, Definitions& definitions);

  // Whether one has been found unloaded, since the last call.
  bool take_unloaded() { return std::exchange(unloaded_, false); }

 private:
  std::array<Binary, 256> known_;
  size_t count_;
  bool unloaded_;
};

}  // namespace warpglass::collect::cpu
