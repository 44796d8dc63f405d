#include "report/interner.h"

#include <algorithm>

#include "base/hash.h"

namespace warpglass::report {

uint32_t Interner::intern(std::string_view key) {
  if (2 * size() >= slots_.size()) grow();
  const auto hash = static_cast<uint32_t>(hash_bytes(key));
  for (size_t i = hash;; ++i) {
    Slot& slot = slots_[i & (slots_.size() - 1)];
    if (slot.index_plus_one == 0) {
      bytes_.insert(bytes_.end(), key.begin(), key.end());
      ends_.push_back(static_cast<uint32_t>(bytes_.size()));
      slot = {hash, static_cast<uint32_t>(size())};
      return slot.index_plus_one - 1;
    }
    if (slot.hash == hash && at(slot.index_plus_one - 1) == key) return slot.index_plus_one - 1;
  }
}

void Interner::grow() {
  std::vector<Slot> larger(std::max<size_t>(16, 2 * slots_.size()));
  for (const Slot& slot : slots_) {
    if (slot.index_plus_one == 0) continue;
    size_t i = slot.hash;
    while (larger[i & (larger.size() - 1)].index_plus_one != 0) ++i;
    larger[i & (larger.size() - 1)] = slot;
  }
  slots_ = std::move(larger);
}

void Interner::clear() {
  std::fill(slots_.begin(), slots_.end(), Slot{});
  bytes_.clear();
  ends_.clear();
}

}  // namespace warpglass::report
