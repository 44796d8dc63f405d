#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

namespace warpglass::collect::cuda {

// The zeroed buffers that CUPTI writes its records to.
//
// One unfinished kernel holds back its whole buffer, and a crash loses what is held. So buffers are as small as the
// rate at which work finishes allows: large ones only save time when many fill each second.
class BufferPool {
 public:
  std::span<uint8_t> lend();
  bool is_lent(uint8_t* buffer);
  void take_back(uint8_t* buffer, size_t used_bytes);

  // Call at even intervals, over which the rate is measured.
  void next_period();

  // When the longest-held buffer was lent. Every record made before then has come back.
  std::optional<int64_t> oldest_loan();

 private:
  struct Loan {
    size_t size;
    int64_t time;
  };

  std::mutex mutex_;  // never held while calling CUPTI, which calls us under its own locks
  std::unordered_map<uint8_t*, Loan> loans_;
  std::map<size_t, std::vector<uint8_t*>> spare_;  // by size
  size_t lent_bytes_ = 0;
  size_t spare_bytes_ = 0;
  size_t returned_this_period_ = 0;
  size_t returned_last_period_ = 0;
};

}  // namespace warpglass::collect::cuda
