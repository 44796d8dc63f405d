#include "collect/cuda/buffer_pool.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "spool/layout.h"

namespace warpglass::collect::cuda {
namespace {

constexpr size_t kSmallest = size_t{16} << 10;  // about 75 kernels
constexpr size_t kLargest = size_t{256} << 10;  // larger ones are no faster
constexpr size_t kGrowth = 4;
constexpr size_t kMaxSpareBytes = size_t{12} << 20;
constexpr size_t kManyLentBytes = size_t{16} << 20;  // each launching thread holds a buffer

}  // namespace

std::span<uint8_t> BufferPool::lend() {
  const std::lock_guard lock(mutex_);
  const size_t rate = std::max(returned_this_period_, returned_last_period_);
  size_t size = kSmallest;
  while (size < kLargest && size * kGrowth <= rate / 2 && lent_bytes_ + size * kGrowth <= kManyLentBytes)
    size *= kGrowth;

  uint8_t* buffer = nullptr;
  if (std::vector<uint8_t*>& spare = spare_[size]; !spare.empty()) {
    buffer = spare.back();
    spare.pop_back();
    spare_bytes_ -= size;
  } else {
    // From malloc, since a CUPTI client that displaces us is handed our buffers and will free them.
    buffer = static_cast<uint8_t*>(std::calloc(size, 1));
    if (buffer == nullptr) return {};
  }
  loans_[buffer] = {size, spool::now()};
  lent_bytes_ += size;
  return {buffer, size};
}

bool BufferPool::is_lent(uint8_t* buffer) {
  const std::lock_guard lock(mutex_);
  return loans_.contains(buffer);
}

void BufferPool::take_back(uint8_t* buffer, size_t used_bytes) {
  std::unique_lock lock(mutex_);
  const auto loan = loans_.extract(buffer);
  if (loan.empty()) return;
  const size_t size = loan.mapped().size;
  lent_bytes_ -= size;
  returned_this_period_ += used_bytes;
  const bool keep = spare_bytes_ + size <= kMaxSpareBytes;
  if (keep) spare_bytes_ += size;
  lock.unlock();

  if (!keep) return std::free(buffer);
  std::memset(buffer, 0, size);
  lock.lock();
  spare_[size].push_back(buffer);
}

void BufferPool::next_period() {
  const std::lock_guard lock(mutex_);
  returned_last_period_ = std::exchange(returned_this_period_, 0);
}

std::optional<int64_t> BufferPool::oldest_loan() {
  const std::lock_guard lock(mutex_);
  std::optional<int64_t> oldest;
  for (const auto& [buffer, loan] : loans_) oldest = std::min(oldest.value_or(loan.time), loan.time);
  return oldest;
}

}  // namespace warpglass::collect::cuda
